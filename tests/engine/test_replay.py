"""The likelihood in cases that can be worked by hand, and at the edges of arithmetic."""

import math

import numpy as np
import pytest
from engine.cases import Case, Term, random_log, total
from helpers import ARL, model_of, subject_from
from hypothesis import example, given, settings
from hypothesis import strategies as st

import cogmaze


def lap(duration):
    return [(node, duration, "F" in node) for node in ("A", "B", "RF", "A", "B", "LF")]


@pytest.mark.parametrize("terms", [["DRL"], ["Q", "CoACA", "WSLS", "ARL", "bias", "lapse"]])
def test_a_parameter_set_scores_the_same_in_any_lane_and_on_any_call(terms):
    task, rng = cogmaze.load_task("tmaze"), np.random.default_rng(0)
    case = Case(task, task.maps["Turns"], list(map(Term, terms)))
    subject = subject_from(task, random_log(task, rng))
    likelihood = case.model.likelihood(subject)
    rows = np.vstack([likelihood.row(case.values_for(subject, rng)) for _ in range(41)])
    together = likelihood.total(rows)
    assert len(set(together)) == len(rows)
    assert together.tolist() == [likelihood.total(row[None])[0] for row in rows]
    np.testing.assert_allclose(likelihood.by_route(rows).sum(axis=1), together)


def test_a_case_worked_by_hand():
    """Two episodes of Good.LF, Good.RF under Paths.CoACA: the first pays each route alpha."""
    model = model_of("Paths.CoACA")
    subject = subject_from(model.task, [[("LF", 0, 0), *lap(1) * 2]])
    second = math.exp(0.5) / (math.exp(0.5) + 5)
    expected = 2 * math.log(1 / 6) + 2 * math.log(second)
    assert total(model, subject, {"alpha": 0.5}) == pytest.approx(expected)


@settings(max_examples=10)
@given(st.integers(1, 5000))
@example(5000)
def test_a_long_session_does_not_overflow_the_product_of_denominators(n_laps):
    model = model_of("Paths.DRL")
    there_and_back = [(node, 1, 0) for node in ("LF", "B", "RF", "B")]
    subject = subject_from(model.task, [there_and_back * n_laps])
    assert total(model, subject) == pytest.approx(subject.n_routes * math.log(1 / 6))


@pytest.mark.parametrize("name", ["Turns.ARL", "Paths.ARL+habit", "Turns.ARL+lapse"])
def test_divergent_values_make_an_impossible_fit_and_spare_the_other_lanes(name):
    model = model_of(name, rules=[ARL])
    likelihood = model.likelihood(subject_from(model.task, [[("LF", 0, 0), *lap(300) * 100]]))
    wild, tame = likelihood.total(np.vstack([likelihood.row({"eta": eta}) for eta in (1, 0)]))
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
