"""Hidden states equal a sum over all paths of states, each scored by the plain version."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
from engine.cases import SIX_ARM, Case, Term, catalogue_of, random_log, trial_task
from helpers import subject_from, task_from
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import cogmaze
from cogmaze.analysis.states import StateCourse
from cogmaze.data.pooling import pool
from cogmaze.engine.experiment import copy_experiment, plan_experiment
from cogmaze.inference.differences import by_differences
from cogmaze.inference.objective import Objective
from cogmaze.models.states.catalogue import copies
from cogmaze.models.states.chains import Markov
from cogmaze.models.states.model import HiddenState, StateModel

TMAZE = cogmaze.load_task("tmaze")
SUMS = [
    [Term("Q"), Term("habit", (1,)), Term("bias", ("turn",))],
    [Term("DRL", (2,)), Term("lapse"), Term("trend")],
    [Term("CoACA"), Term("WSLS", ("place",))],
    [Term("None"), Term("bias", ("place",)), Term("lapse")],
]


def sum_over_paths(emissions, start, moves, restarts):
    """Return the likelihood, and each state's probability at each step."""
    total, by_state = 0.0, np.zeros(emissions.shape)
    steps = range(len(emissions))
    for path in itertools.product(range(len(start)), repeat=len(emissions)):
        weight = 1.0
        for t, state in enumerate(path):
            weight *= start[state] if restarts[t] else moves[path[t - 1], state]
            weight *= emissions[t, state]
        total += weight
        by_state[steps, path] += weight
    return total, by_state / total


@settings(max_examples=40)
@given(
    task=st.sampled_from([TMAZE, trial_task()]),
    kinds=st.lists(st.tuples(st.integers(0, 5), st.sampled_from(SUMS)), min_size=2, max_size=3),
    restart=st.sampled_from(["session", "never"]),
    seed=st.integers(0, 2**32),
)
def test_likelihood_and_probabilities_equal_a_sum_over_paths(task, kinds, restart, seed):
    rng, maps, n = np.random.default_rng(seed), list(task.maps.values()), len(kinds)
    lengths = (2, 0, 2) if task.is_one_step else (4, 0, 3)
    sessions = random_log(task, rng, lengths)
    subject = subject_from(task, sessions)
    assume(subject is not None and subject.n_routes and len(subject.route) <= 8)
    is_forced = rng.random(subject.n_routes) < 0.25
    subject = subject.leaving_unscored(is_forced)
    plain = [
        terms if task is TMAZE else [replace(terms[0], view=()), *terms[1:]] for _, terms in kinds
    ]
    cases = [
        Case(task, maps[i % len(maps)], terms) for (i, _), terms in zip(kinds, plain, strict=True)
    ]
    states = tuple(HiddenState(name, case.model) for name, case in zip("abc", cases, strict=False))
    model = StateModel("test", states, Markov.free("abc"[:n], restart))

    start, moves = rng.dirichlet(np.ones(n)), rng.dirichlet(np.ones(n), n)
    of_chain = model.chain.values_of(np.array([moves, [start] * n]))
    values, emissions = dict(zip(model.chain.parameters, of_chain, strict=True)), []
    for state, case in zip(states, cases, strict=True):
        animal = case.animal(own := case.values_for(subject, rng))
        animal.log_likelihood(sessions)
        values |= {f"{state.name}_{name}": value for name, value in own.items()}
        emissions.append(np.ones(len(subject.route)))
        emissions[-1][subject.regular] = np.where(is_forced, 1, np.exp(animal.by_route))
    emissions = np.column_stack(emissions)
    restarts = np.diff(subject.session * (restart == "session"), prepend=-1) != 0
    total, probabilities = sum_over_paths(emissions, start, moves, restarts)

    close = {"rtol": 1e-8, "atol": 1e-9}
    likelihood, course = model.likelihood(subject), StateCourse(model, values, subject)
    row = likelihood.row(values)
    np.testing.assert_allclose(likelihood.total(row), np.log(total), **close)
    np.testing.assert_allclose(course.probabilities, probabilities[subject.regular], **close)
    last = subject.regular[-1]
    so_far = [sum_over_paths(emissions[:t], start, moves, restarts)[0] for t in (last, last + 1)]
    np.testing.assert_allclose(likelihood.by_route(row)[0, -1], np.diff(np.log(so_far)), **close)
    nothing = np.zeros(0, np.int64)
    in_lanes = likelihood.reweigh_at(values).derivatives(row, row[:, nothing], nothing)[0]
    np.testing.assert_allclose(in_lanes, np.log(total), **close)


@pytest.mark.parametrize(
    "name",
    ["Turns.Q+habit@1+bias@turn+slope@length+lapse", "Paths.CoACA+trend", "Paths.ActorCritic"],
)
def test_gradients_equal_differences_and_the_order_of_copies_changes_nothing(name):
    rng = np.random.default_rng(0)
    record = pool([subject_from(SIX_ARM, random_log(SIX_ARM, rng)) for _ in range(2)])
    likelihood = copies(catalogue_of(SIX_ARM).model(name), 3).likelihood(record)
    objective = Objective(likelihood)
    point = objective.point({}) * 0.8 + rng.uniform(0.05, 0.15, len(objective.free))
    gradient, values = by_differences(objective, point[None])[1][0], objective.values(point)
    np.testing.assert_allclose(objective.expand(point[None])[1][0], gradient, 1e-3, 1e-3)
    if (quick := likelihood.reweigh_at(values)).is_exact:
        is_linear = np.isin(objective.free, likelihood.linear)
        found = objective.expand_by(quick.derivatives, point[None])[1][0]
        np.testing.assert_allclose(found[is_linear], gradient[is_linear], 1e-3, 1e-3)
    ordered = likelihood.in_order(values)
    assert likelihood.total(likelihood.row(ordered)) == pytest.approx(objective(point[None]))
    assert likelihood.in_order(ordered) == pytest.approx(ordered)


def test_choices_multiply_to_their_route_and_options_sum_to_one():
    model = copies(catalogue_of(TMAZE).model("Turns.Q+habit@1"), 2)
    subject = model.simulator({}, plan_experiment(TMAZE, 2, 30)).subject(0)
    course = StateCourse(model, {}, subject)
    choices = course.choices
    by_route = choices.groupby("route_number")["probability"].prod()
    np.testing.assert_allclose(by_route, course.routes["probability"])
    np.testing.assert_allclose(choices.filter(regex="option_._probability").sum(axis=1), 1)


def test_a_simulation_chooses_by_its_hidden_state_with_all_that_either_state_has_learnt():
    """The uniform number of each route's first choice must fall in the option that was taken."""
    cases = [
        Case(TMAZE, TMAZE.maps[name], [Term("Q"), Term("habit")]) for name in ("Turns", "Paths")
    ]
    states = tuple(HiddenState(name, case.model) for name, case in zip("ab", cases, strict=True))
    model = StateModel("test", states, Markov.free("ab", "session"))
    values = {"a_stay": 0.9, "b_stay": 0.7, "a_start": 1, "a_habit_weight": 1, "b_alpha": 0.5}
    simulator = model.simulator(values, plan_experiment(TMAZE, 30, 60))
    run = simulator.run(0)
    subject, hidden = simulator.record(run), run.hidden.reshape(30, 60)
    assert not hidden[:, 0].any()
    stays = [np.mean(hidden[:, 1:][hidden[:, :-1] == s] == s) for s in (0, 1)]
    assert stays == pytest.approx([0.9, 0.7], abs=0.04)
    for s, course in enumerate(StateCourse(model, values, subject)._courses):
        first = course.choices.groupby("route_number").head(1)[run.hidden == s]
        bounds = first.filter(regex="option_._probability").cumsum(axis=1).to_numpy()
        drawn = (bounds < run.draws[run.hidden == s, 2:3]).sum(axis=1)
        options = first.filter(regex=r"option_\d$").to_numpy()
        assert list(options[np.arange(len(first)), drawn]) == list(first["action"])


def test_a_chain_may_start_afresh_with_each_trial():
    task = task_from('base = "radial"\nrestart_states = "trial"')
    model = copies(catalogue_of(task).model("Paths.None+bias@visited"), 2)
    values = {"state1_start": 1, "state1_stay": 0.5, "state2_stay": 1}
    real = model.simulator(values, plan_experiment(task, 2, 10)).subject(0)
    simulator = model.simulator(values, copy_experiment(task, real))
    run = simulator.run(1)
    subject = simulator.record(run)
    is_first = np.diff(subject.episode, prepend=-1) != 0
    assert not run.hidden[is_first].any()
    assert (np.diff(run.hidden)[~is_first[1:]] >= 0).all()
    assert StateCourse(model, values, subject).probabilities[is_first, 0] == pytest.approx(1)
