import math

import numpy as np
import pandas as pd
import pytest
from helpers import ARL, model_of, subject_from, task_from
from hypothesis import assume, example, given, settings
from hypothesis import strategies as st
from oracle import Agent

import cogmaze
from cogmaze.analysis.timecourse import Timecourse
from cogmaze.engine.model import Model
from cogmaze.engine.replay import Replay, as_row
from cogmaze.rules.definition import gather_rules
from cogmaze.task.representation import represent

GRAPHS = (
    'feeders = ["L", "R"]\nedges = [["L", "B", "R"], ["L", "A", "R"], ["A", "B"]]',
    'feeders = ["a", "b", "c"]\nedges = [["a", "J", "K", "c"], ["b", "J"], '
    '["K", "M", "J"], ["a", "b"]]',
    'feeders = ["s", "g"]\nedges = [["s", "X", "g"]]\none_way = [["X", "Y", "g"], ["Y", "s"]]',
)
TASKS = [
    task_from(f'episode = "{episode}"\n{graph}')
    for graph in GRAPHS
    for episode in ("return", "route", "reward", "session")
]
RULES = gather_rules([ARL])


@st.composite
def walks(draw, task):
    """Sessions of routes, with U-turns, lost tracks and loose ends among them."""
    maze, sessions = task.maze, []
    for _ in range(draw(st.integers(1, 3))):
        nodes = [draw(st.sampled_from(maze.nodes))]
        for _ in range(draw(st.integers(0, 25))):
            routes = [route for route in maze.routes if route[0] == nodes[-1]]
            if routes and draw(st.integers(0, 7)):
                nodes += draw(st.sampled_from(routes))[1:]
            else:
                near = [
                    n for n in maze.nodes if nodes[-1] == "?" or maze.are_neighbours(n, nodes[-1])
                ]
                nodes.append(draw(st.sampled_from(near if nodes[-1] == "?" else [*near, "?"])))
        durations, rewards = (
            st.sampled_from([0, 0.1, 1, 2.5, 300]),
            st.sampled_from([0, 0, 1, 3, -1]),
        )
        sessions.append([(node, draw(durations), draw(rewards)) for node in nodes])
    return sessions


@st.composite
def cases(draw, rules=("CoACA", "DRL", "ARL")):
    task = draw(st.sampled_from(TASKS))
    places = draw(st.frozensets(st.sampled_from(task.maze.approaches)))
    representation = represent(task, places, draw(st.integers(0, 3)))
    terms = draw(st.sets(st.sampled_from(["bias", "habit", "forget", "carry"])))
    model = Model(task, representation, RULES[draw(st.sampled_from(rules))], tuple(terms))
    values = {
        name: draw(st.sampled_from([p.low, p.high, p.default]) | st.floats(p.low, p.high))
        for name, p in model.parameters.items()
    }
    sessions = draw(walks(task))
    subject = subject_from(task, sessions)
    assume(subject.n_routes)
    oracle = Agent(task, places, representation.memory, model.rule.name, values, "carry" in terms)
    return model, values, subject, oracle, oracle.log_likelihood(sessions)


@settings(max_examples=400)
@given(cases())
def test_the_kernel_equals_the_plain_version(case):
    model, values, subject, oracle, expected = case
    # Values that have run away differ by rounding alone, once the softmax subtracts them.
    size = values["inverse_temperature"] * max(map(abs, oracle.value.values()))
    found = Replay(model, subject).log_likelihood(as_row(model, values))[0]
    assert found == pytest.approx(expected, rel=1e-9, abs=1e-9 + 1e-12 * size)


@given(cases(rules=["DRL"]))
def test_entropies_and_prediction_errors_equal_the_plain_version(case):
    model, values, subject, oracle, _ = case
    assume(max(map(abs, oracle.value.values())) < 1e4)
    course = Timecourse(model, values, subject)
    np.testing.assert_allclose(course.routes["entropy"], oracle.entropies, atol=1e-7)
    np.testing.assert_allclose(course.choices["prediction_error"], oracle.errors, atol=1e-7)


@given(cases(), st.integers(1, 40))
def test_a_parameter_set_scores_the_same_in_any_lane(case, position):
    model, values, subject, *_ = case
    rows = as_row(model, model.defaults).repeat(41, axis=0)
    rows[0] = rows[position] = as_row(model, values)
    found = Replay(model, subject).log_likelihood(rows)
    assert found[0] == found[position]


def test_a_case_worked_by_hand():
    """Two episodes of Good.LF, Good.RF under Paths.CoACA: the first pays each route alpha."""
    lap = [("A", 1, 0), ("B", 1, 0), ("RF", 1, 1), ("A", 1, 0), ("B", 1, 0), ("LF", 1, 1)]
    model = model_of("Paths.CoACA")
    subject = subject_from(model.task, [[("LF", 0, 0), *lap, *lap]])
    found = Replay(model, subject).log_likelihood(as_row(model, model.defaults | {"alpha": 0.5}))
    second = math.exp(0.5) / (math.exp(0.5) + 5)
    assert found[0] == pytest.approx(2 * math.log(1 / 6) + 2 * math.log(second))


@given(st.integers(1, 5000))
@example(5000)
def test_a_long_session_does_not_overflow_the_product_of_denominators(n_laps):
    model = model_of("Paths.DRL")
    subject = subject_from(
        model.task, [[("LF", 1, 0), ("B", 1, 0), ("RF", 1, 0), ("B", 1, 0)] * n_laps]
    )
    found = Replay(model, subject).log_likelihood(as_row(model, model.defaults))[0]
    assert found == pytest.approx(subject.n_routes * math.log(1 / 6))


def test_divergent_values_make_an_impossible_fit_and_spare_the_other_lanes():
    model = model_of("Turns.ARL", rules=[ARL])
    lap = [
        ("A", 300, 0),
        ("B", 300, 0),
        ("RF", 300, 1),
        ("A", 300, 0),
        ("B", 300, 0),
        ("LF", 300, 1),
    ]
    subject = subject_from(model.task, [[("LF", 0, 0), *lap * 100]])
    rows = np.vstack([as_row(model, model.defaults | {"eta": eta}) for eta in (1, 0)])
    wild, tame = Replay(model, subject).log_likelihood(rows)
    assert wild == -np.inf
    assert -np.inf < tame < 0


def test_a_cue_splits_a_subject_into_one_learner_for_each_cue():
    trials = cogmaze.simulate("Paths:cue.DRL", "ymaze", sessions=1, routes=200)

    def score(table, model):
        data = cogmaze.read_visits(table, "ymaze")
        return cogmaze.score(data, model, {"alpha": 0.3})["log_likelihood"].sum()

    apart = trials.assign(subject=trials["light"]).sort_values("subject", kind="stable")
    assert score(trials, "Paths:cue.DRL") == pytest.approx(score(apart, "Paths.DRL"))


def test_the_bandit_model_is_the_textbook_learner():
    trials = cogmaze.simulate("Paths.DRL", "bandit", sessions=2, routes=100)
    value, expected = {"left": 0.5, "right": 0.5}, 0.0
    for choice, reward in zip(trials["choice"], trials["reward"], strict=True):
        expected += 3 * value[choice] - math.log(sum(math.exp(3 * v) for v in value.values()))
        value[choice] += 0.2 * (reward - value[choice])
    values = {"alpha": 0.2, "inverse_temperature": 3, "initial_value": 0.5}
    found = cogmaze.score(cogmaze.read_visits(trials, "bandit"), "Paths.DRL", values)
    assert found["log_likelihood"][0] == pytest.approx(expected)


def test_the_reference_likelihoods(shared, paper_rats):
    reference = pd.read_csv(shared / "reference/likelihoods.csv")
    assert len(reference) == 24
    for _, row in reference.iterrows():
        values = row[["alpha", "gamma", "beta", "lambda"]].dropna().to_dict()
        found = cogmaze.score(paper_rats.select([row["subject"]]), row["model"], values)
        assert found["log_likelihood"][0] == pytest.approx(row["log_likelihood"], abs=1e-5)
