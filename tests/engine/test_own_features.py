"""Features that users write, and columns of the data as features."""

import os
import subprocess
import sys
from functools import cache, partial

import cloudpickle
import numpy as np
import oracle
import pandas as pd
import pytest
from engine.cases import RULES, Case, Term, exactly, random_log, total, trial_task
from helpers import model_of, simulated, subject_from

import cogmaze
from cogmaze import feature
from cogmaze.task.views import spell_level

TMAZE = cogmaze.load_task("tmaze")

FILE = """
from cogmaze.rules import Column, Parameter, Rule, Table, feature

def side(node):
    return node[0]

@feature(memory=1)
def stay(history, action):
    return bool(history.routes) and history.routes[-1] == action.end

@feature(columns=["light"], name="lit")
def follows_the_light(history, action):
    return side(history.columns["light"]) == side(action.end)

class Gradient(Rule):
    alpha = Parameter(0, 1, default=0.3)
    inverse_temperature = Parameter(0, 9, default=1, fixed=True)
    by_light = Table(follows_the_light)
    on_the_left = Column("light", equals="left")

    def preference(self, option):
        return self.by_light[option] + 0.1 * self.on_the_left * self.value[option]

    def after_choice(self, step):
        for option in step.offered:
            change = self.alpha * (step.reward - 0.5) * (option.chosen - option.probability)
            self.by_light[option] += change
            self.value[option] += change
        return step.reward - 0.5
"""


@pytest.fixture
def own_file(tmp_path):
    (tmp_path / "mine.py").write_text(FILE)
    return tmp_path / "mine.py"


@feature(memory=2, columns="odour")
def intricate(history, action):
    began = history.previous and history.previous.start
    return action.end, history.feeders[0], began, history.visited, history.columns["odour"]


def plain_intricate(moment, action):
    end = action[1] if action[0] == "start" else action[-1]
    began = moment.previous and moment.previous[0]
    return end, moment.feeders[-2:][0], began, end in moment.visited, moment.cells["odour"]


@pytest.mark.parametrize("kind", RULES)
@pytest.mark.parametrize("task", [TMAZE, trial_task("reward")], ids=["maze", "trials"])
def test_a_function_equals_its_plain_version(task, kind):
    plain = {"intricate": plain_intricate}
    Case(task, task.maps["Turns"], [Term(kind, ("intricate",))], (intricate,), {}, plain).check(0)


@feature
def feeder(history, action):
    return action.end if action.end in history.task.maze.feeders else None


class _NoEntry(dict):
    """Values among which an option with no entry is worth 0, whatever is learnt of it."""

    def __init__(self, part):
        self.part = part

    def __missing__(self, entry):
        return 0.0 if None in entry else self.part.unmet

    def __setitem__(self, entry, value):
        if None not in entry:
            super().__setitem__(entry, value)


@pytest.mark.parametrize("kind", RULES)
def test_an_option_with_no_level_is_worth_nothing_and_teaches_its_entry_nothing(kind):
    def plain_rule(*arguments, **values):
        part = getattr(oracle, "Habit" if kind == "habit" else kind)(*arguments, **values)
        part.value = _NoEntry(part)
        return part

    plain = {"feeder": lambda moment, action: action[-1] if "F" in action[-1] else None}
    terms = [Term(kind, ("feeder", "won")), Term("bias", ("feeder",)), Term("forget")]
    Case(TMAZE, TMAZE.maps["Turns"], terms, (feeder,), {kind: plain_rule}, plain).check(0)


def test_a_feature_is_shown_the_last_routes_and_outcomes():
    shown = set()

    def spy(history, action):
        shown.add((history.feeders, history.routes, history.outcomes))
        return 0

    model = model_of("Paths.habit+Q@spy", rules=[feature(memory=2)(spy)])
    nodes = ["LF", "A", "B", "RF", "?", "LF", "B", "RF", "B", "LF"]
    total(model, subject_from(TMAZE, [[(node, 1, i == 3) for i, node in enumerate(nodes)]]))
    assert shown == {
        (("LF",), (), ()),
        (("LF", "RF"), ("Good.LF",), (True,)),
        (("RF", "LF"), ("Good.LF", None), (True, False)),
        (("LF", "RF"), (None, "Straight.LF"), (False, False)),
    }


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("return history.routes[-1]", "mine.py, line 4: the feature odd failed .*IndexError"),
        ("return [action.end]", "the feature odd failed .*unhashable"),
        ("return history.outcome", "mine.py, line 4: .*outcome"),
        ("return history.columns['dose']", r"line 4: .*columns=\[\"dose\"\]"),
        ("return float('nan')", "the feature odd .*NaN"),
        ("return len(history.outcomes) and history.outcomes[-1]", '@odd .* both "0" and "no"'),
    ],
)
def test_a_mistake_in_a_feature_is_named(tmp_path, body, message):
    text = f"import cogmaze\n@cogmaze.feature\ndef odd(history, action):\n    {body}"
    (tmp_path / "mine.py").write_text(text)
    data, rules = simulated("Paths.DRL", sessions=1, routes=30), [tmp_path / "mine.py"]
    with pytest.raises(cogmaze.CogmazeError, match=message):
        cogmaze.fit(data, "Paths@odd.Q", rules=rules, quick=True)
    with pytest.raises(cogmaze.CogmazeError, match=message):
        cogmaze.simulate("Paths.Q+bias@odd", rules=rules)


def test_numpy_s_values_are_the_levels_that_python_s_would_be():
    @feature(level_phrase="long routes")
    def far(history, action):
        return np.int64(len(action.nodes)) > 3

    @feature
    def size(history, action):
        return np.float64(len(action.nodes) / 2), np.float32(0.1)

    rules = [far, size]
    table = cogmaze.simulate("Paths.None+bias@far", rules=rules, values={"bias@far_yes": 2})
    by_far, by_size = (
        cogmaze.fit(cogmaze.read_visits(table), f"Paths.None+bias@{name}", rules=rules, quick=True)
        for name in ("far", "size")
    )
    assert by_far.estimates("sim1") == pytest.approx({"bias@far_no": 0, "bias@far_yes": 2}, abs=0.3)
    assert "favours long routes" in by_far.describe("sim1")
    assert list(by_size.estimates("sim1")) == ["bias@size_1.5-0.1", "bias@size_2-0.1"]


def test_what_is_no_feature_is_refused():
    def side(history, action):
        return action.end

    with pytest.raises(cogmaze.CogmazeError, match=r"side is not a rule or a feature.*@cogmaze"):
        model_of("Paths@side.Q", rules=[side])
    with pytest.raises(cogmaze.CogmazeError, match="made with def or lambda"):
        feature(partial(side))


def test_a_feature_that_is_edited_is_not_taken_for_the_old_one():
    def ends_at(node):
        return feature(name="goal")(lambda history, action: action.end == node)

    subject = subject_from(TMAZE, random_log(TMAZE, np.random.default_rng(0)))
    left, right = (model_of("Paths.None+bias@goal", rules=[ends_at(n)]) for n in ("LF", "RF"))
    assert left != right
    assert total(left, subject, {"bias@goal_yes": 1}) == exactly(
        total(right, subject, {"bias@goal_yes": -1})
    )


def test_rules_and_features_in_a_file_work_everywhere(own_file):
    name, options = "Paths.Gradient+bias@stay", {"rules": [own_file]}
    data = simulated(
        name, "ymaze", values={"bias@stay_yes": 1, "alpha": 0.03}, sessions=4, routes=150, **options
    )
    models = [name, "Paths@lit.Q"]
    results = cogmaze.fit(data, models, quick=True, **options)
    assert results.best_model("sim1") == name
    estimates = results.estimates("sim1")
    assert estimates["bias@stay_yes"] == pytest.approx(1, abs=0.5)

    scored = cogmaze.score(data, name, estimates, **options)["log_likelihood"][0]
    choices = results.by_choice("sim1")
    assert np.log(choices["probability"]).sum() == exactly(scored)
    assert (choices["prediction_error"] == choices["reward"] - 0.5).all()

    recovery = cogmaze.recover(data, models=models, simulations=3, **options)
    assert recovery.run["models"] == models
    assert not recovery.run["failures"]
    assert (recovery.tables["confusion"]["simulated"].value_counts() == 2).all()


def test_a_column_works_everywhere():
    trials = cogmaze.simulate("Paths.DRL", "bandit", sessions=2, routes=150)
    trials["odour"] = np.resize(["mint", "rose", "rose", "mint", "mint"], len(trials))
    name = "Paths.Q+bias@place,odour"
    values = {"bias@place,odour_right,rose": 3, "bias@place,odour_right,mint": -1}
    values |= {"inverse_temperature": 1}
    table = cogmaze.simulate(name, like=cogmaze.read_visits(trials, "bandit"), values=values)
    assert table["odour"].tolist() == trials["odour"].tolist()
    data = cogmaze.read_visits(table, "bandit")
    results = cogmaze.fit(data, [name, "Paths.Q"], quick=True)
    (subject,) = results.best["subject"]
    assert results.best_model(subject) == name
    scored = cogmaze.score(data, name, results.estimates(subject))["log_likelihood"][0]
    assert np.log(results.by_choice(subject)["probability"]).sum() == exactly(scored)
    assert not cogmaze.recover(data, models=[name, "Paths.Q"], simulations=2).run["failures"]


def test_a_column_that_never_changes_for_a_subject_is_still_a_feature():
    trials = cogmaze.simulate("Paths.DRL", "bandit", subjects=2, sessions=1, routes=40)
    data = cogmaze.read_visits(trials.assign(drug=trials["subject"] + "mg"), "bandit")
    found, expected = (
        cogmaze.score(data, f"Paths@{view}.habit", {"rate": 0.3}) for view in ("1,drug", "1")
    )
    pd.testing.assert_frame_equal(found, expected)


def test_they_survive_being_sent_to_another_process(own_file, tmp_path):
    local = feature(name="side")(lambda history, action: action.end[0])
    model = model_of("Paths.Gradient+Q@stay+habit@side", "ymaze", rules=[own_file, local])
    subject = simulated("Paths:cue.DRL", "ymaze", sessions=2)["sim1"]
    own_file.unlink()
    expected = [model.digest, str(total(model, subject))]
    script = (
        "import pickle, sys; model, subject = pickle.load(sys.stdin.buffer);"
        "fresh = __import__('dataclasses').replace(model); each = fresh.likelihood(subject);"
        "print(fresh.digest, each.total(each.row({}))[0])"
    )
    done = subprocess.run(
        [sys.executable, "-c", script],
        input=cloudpickle.dumps((model, subject)),
        cwd=tmp_path,
        env=os.environ | {"PYTHONHASHSEED": "7"},
        capture_output=True,
        check=True,
    )
    assert done.stdout.decode().split() == expected


def test_features_that_differ_only_in_what_they_were_given_are_told_apart():
    def by_keyword(node):
        return feature(name="at")(lambda history, action, *, node=node: action.end == node)

    def by_partial(node):
        is_there = partial(str.__eq__, node)
        return feature(name="at")(lambda history, action: is_there(action.end))

    def by_cache(node):
        is_there = cache(lambda end: end == node)
        return feature(name="at")(lambda history, action: is_there(action.end))

    for make in (by_keyword, by_partial, by_cache):
        assert make("LF").digest == make("LF").digest != make("RF").digest


def test_a_feature_with_a_set_has_one_digest_in_every_process():
    code = (
        "from cogmaze import feature; "
        "print(feature(name='f')(lambda history, action: action.end in {'a', 'b', 'c'}).digest)"
    )
    printed = {
        subprocess.check_output(
            [sys.executable, "-c", code], env=os.environ | {"PYTHONHASHSEED": s}
        )
        for s in "12"
    }
    assert len(printed) == 1


def test_a_level_of_minus_zero_is_named_as_zero_is():
    assert spell_level(TMAZE, (-0.0, (-0.0, -1.0))) == "0,0--1"
