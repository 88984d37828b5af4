"""Where a column says so, all that was learnt starts afresh: in replay, simulation and on disk."""

import math

import numpy as np
import pandas as pd
import pytest
from engine.cases import RULES, SIX_ARM, Case, Term, exactly, trial_task
from helpers import task_from

import cogmaze
from cogmaze.checksum import seed_for
from cogmaze.engine.experiment import copy_experiment
from cogmaze.rules import Number, Parameter, Rule, Step

TMAZE = cogmaze.load_task("tmaze")
VALUES = {"alpha": 0.5, "inverse_temperature": 2}


def read(task="bandit", said=None, **columns):
    return cogmaze.read_visits(pd.DataFrame(columns), task, columns=said)


def score(data, model="Paths.DRL", values=VALUES, rules=()):
    return cogmaze.score(data, model, values, rules)["log_likelihood"][0]


def log_sigmoid(x):
    return -math.log1p(math.exp(-x))


@pytest.mark.parametrize("kind", [*RULES, "SR", "Plan"])
def test_every_rule_starts_afresh_as_the_plain_version_does(kind):
    first = Term(kind, ("place",) if kind in ("SR", "Plan") else (2,))
    for task, map_name in [(TMAZE, "Hybrid3"), (SIX_ARM, "Paths")]:
        terms = [first, Term("habit", ("turn",)), Term("trend"), Term("bias", ("place",))]
        Case(task, task.maps[map_name], terms).check(seed_for(kind), block=17)
    terms = [Term(kind, ("place",)), Term("trend")]
    Case(trial_task("session"), frozenset(), terms).check(seed_for(kind), block=6)


def test_a_block_is_scored_as_by_hand():
    trials = {"choice": ["left"] * 5, "reward": 1, "block": ["a", None, None, "b", None]}
    # The value of left is 0, 0.5 and 0.75, and then 0 and 0.5 again.
    expected = sum(map(log_sigmoid, [0, 1, 1.5, 0, 1]))
    assert score(read(said={"fresh": "Block"}, **trials)) == exactly(expected)
    task = task_from('base = "bandit"\nfresh = "block"')
    assert score(read(task, **trials)) == exactly(expected)
    carried_on = sum(map(log_sigmoid, [0, 1, 1.5, 1.75, 1.875]))
    assert score(read(task, {"fresh": ""}, **trials)) == exactly(carried_on)


def test_the_trend_counts_routes_across_fresh_starts():
    data = read(said={"fresh": "block"}, choice="left", reward=1, block=[1, 1, 2, 2])
    expected = sum(map(log_sigmoid, [0, 1.01**2, 0, 1.03**2]))
    assert score(data, "Paths.DRL+trend", VALUES | {"trend": 2}) == exactly(expected)


class Fading(Rule):
    alpha = Parameter(0, 1, default=0.5)
    bonus = Number()

    def after_choice(self, step: Step) -> None:
        self.value[step.action] += self.alpha + self.bonus
        self.alpha *= 0.5
        self.bonus += 1


def test_a_parameter_that_a_rule_changes_starts_afresh_too():
    data = read(said={"fresh": "session"}, choice="left", reward=1, session=[1, 1, 1, 2, 2, 2])
    expected = 2 * sum(map(log_sigmoid, [0, 1, 3.5]))
    assert score(data, "Paths.Fading", VALUES, [Fading]) == exactly(expected)


def test_a_block_runs_on_from_one_file_into_the_next():
    days = [{"session": 1, "pair": ["x", "x"]}, {"session": 2, "pair": ["x", "y"]}]
    tables = [pd.DataFrame(day).assign(subject="a", choice="left", reward=1) for day in days]
    data = cogmaze.read_visits(tables, "bandit", columns={"fresh": "pair"})
    assert data["a"].fresh.tolist() == [0, 0, 0, 1]


def test_trials_of_another_length_start_afresh_once():
    task = task_from(
        'grid = [2, 3]\ngoals = [6]\ncarried = "trial"\nrewards.pay = [{ feeders = [6] }]'
    )
    nodes = [3, 6, 1, 2, 5, 6, 3, 6, 3, 6, 1, 2, 3, 6]
    trial = np.repeat([1, 2, 3, 4, 5], [2, 4, 2, 2, 4])
    columns = {"node": nodes, "reward": np.equal(nodes, 6), "trial": trial, "room": trial // 3}
    (rat,) = read(task, {"fresh": "room"}, **columns)
    case, lengths = Case(task, frozenset(), [Term("Q"), Term("habit", ("place",))]), set()
    for seed in range(10):
        values = case.values_for(rat, np.random.default_rng(seed))
        copy = case.check_simulation(copy_experiment(task, rat), values, seed)
        assert copy.fresh.tolist() == (copy.episode >= 2).tolist()
        lengths.add(int((copy.episode == 2).sum()))
    assert max(lengths) > 1


def test_a_planned_experiment_has_a_block_to_a_session():
    task = task_from('base = "bandit"\nfresh = "block"')
    values = {"alpha": 1, "inverse_temperature": 100}
    trials = cogmaze.simulate("Paths.DRL", task, values=values, sessions=400, routes=5)
    assert trials["block"].tolist() == trials["session"].astype(int).tolist()
    # Carried over, values would make it begin most blocks as it ended the last.
    first, last = (trials["choice"][k::5].to_numpy() for k in (0, 4))
    assert (first[1:] == last[:-1]).mean() == pytest.approx(0.5, abs=0.08)


def test_fresh_starts_are_kept_by_copies_and_by_saved_results(tmp_path):
    trials = cogmaze.simulate("Paths.DRL", "bandit", sessions=1, routes=60)
    trials["game"] = trials.index // 20
    data = cogmaze.read_visits(trials, "bandit", columns={"fresh": "game"})
    blocks = [0] * 20 + [1] * 20 + [2] * 20
    (copy,) = cogmaze.read_visits(cogmaze.simulate("Paths.DRL", like=data), "bandit")
    assert copy.fresh.tolist() == blocks

    cogmaze.fit(data, models=["Paths.DRL"], quick=True, jobs=1).save(tmp_path / "results")
    results = cogmaze.load_results(tmp_path / "results")
    assert results.data["sim1"].fresh.tolist() == blocks
    assert results.by_choice("sim1")["probability"][::20].tolist() == [0.5] * 3
