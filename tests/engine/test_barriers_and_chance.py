"""Goals, carrying, barriers, forced routes and chance nodes, against the plain version."""

import itertools
import math

import numpy as np
import oracle
import pytest
from engine.cases import FEATURES, RULES, Case, Term, exactly, trial_task
from helpers import subject_from, task_from
from hypothesis import Phase, assume, given, reject, settings
from hypothesis import strategies as st
from scipy.optimize import minimize_scalar

import cogmaze
from cogmaze.engine.experiment import copy_experiment
from cogmaze.models.baselines import fit_baselines

POSITIONS = {"A": [0, 0], "B": [2, 0], "C": [2, 2], "D": [0, 2], "j": [1, 1], "k": [1, 3]}
POSITIONS |= {"x": [3, 1]}


@st.composite
def mazes(draw):
    """Four feeders, up to two junctions, and perhaps the chance node x and the goal D."""
    pairs = st.sampled_from(list(itertools.combinations("ABCDjk", 2)))
    edges = draw(st.sets(pairs, max_size=4)) | {("A", "j"), ("B", "j"), ("C", "j")}
    edges.add((draw(st.sampled_from("BCj")), "D"))
    one_way, keys = set(), draw(st.sets(st.sampled_from(["goals", "carried", "chance"])))
    if "chance" in keys:
        one_way = {(way_in, "x") for way_in in draw(st.sets(st.sampled_from("ABj"), min_size=1))}
        ways_on = {("x", end) for end in draw(st.sets(st.sampled_from("BCD"), min_size=2))}
        # With two-way edges, the ways on from x depend on the way in.
        (edges if draw(st.booleans()) else one_way).update(ways_on)
    lines = {"goals": 'goals = ["D"]', "carried": 'carried = "trial"', "chance": 'chance = ["x"]'}
    nodes = sorted({node for edge in edges | one_way for node in edge})
    try:
        return task_from(f"""
            feeders = ["A", "B", "C", "D"]
            edges = {sorted(map(list, edges))}
            one_way = {sorted(map(list, one_way))}
            {chr(10).join(lines[key] for key in sorted(keys))}
            positions = {{ {", ".join(f"{node} = {POSITIONS[node]}" for node in nodes)} }}
            rewards.pay = [{{ feeders = ["D"], probability = 0.7 }}, {{ feeders = ["A", "B"] }}]
        """)
    except cogmaze.CogmazeError:
        reject()


def random_log(task, rng, lengths=(25, 1, 20)):
    """Return sessions in which barriers move, and the animal is forced, lost and carried."""
    maze, sessions = task.maze, []

    def pick(items):
        return items[rng.integers(len(items))]

    def barriers():
        closable = task.file.trials.options if task.file.trials else maze.nodes
        return " ".join(node for node in closable if rng.random() < 0.15) or "none"

    def row(node, forced="0"):
        cells = {"trial": str(trial), "closed": closed, "forced": forced}
        cells |= {"light": pick(task.cues)} if task.cues else {}
        return node, pick([0.5, 1, 3]), pick([0, 0, 1, 2, -1]), cells

    starts = [feeder for feeder in maze.feeders if feeder not in task.file.goals]
    for length in lengths:
        trial, closed = 0, barriers()
        rows = [] if task.file.trials else [row(pick(starts))]
        for _ in range(length):
            closed = barriers() if rng.random() < 0.3 else closed
            here = "start" if task.file.trials else rows[-1][0]
            if here in task.file.goals or (task.file.carried and rng.random() < 0.2):
                trial += bool(task.file.carried)
                rows.append(row(here := pick(starts)))
            ways = [r for r in maze.routes if r[0] == here and not {*closed.split()} & {*r[1:]}]
            forced = pick("0001")
            if task.file.trials:
                rows.append(row(pick(ways)[1] if ways else None, forced))
                continue
            rows[-1][3]["closed"] = closed
            nodes = pick(ways)[1:] if ways and rng.random() < 0.9 else ["?", pick(maze.feeders)]
            rows += [row(node, forced) for node in nodes]
        sessions.append(rows)
    return sessions


@st.composite
def sums(draw):
    task = draw(st.one_of(mazes(), mazes(), mazes(), st.just(trial_task())))
    places = frozenset(place for place in task.maze.approaches if draw(st.booleans()))
    features = [
        f for f in FEATURES if f != "mirror" and not (task.file.trials and f in range(2, 6))
    ]
    views = st.lists(st.sampled_from(features), min_size=1, max_size=2, unique=True).map(tuple)
    planners = st.builds(Term, st.sampled_from(["SR", "Plan"]), st.just(("place",)))
    first = draw(planners | st.builds(Term, st.sampled_from(RULES), views))
    others = planners | st.builds(Term, st.sampled_from([*RULES, "bias"]), views)
    plain = st.sampled_from(["lapse", "carry"]).map(Term)
    return Case(task, places, [first, *draw(st.lists(others | plain, max_size=3, unique=True))])


@settings(max_examples=120, phases=[Phase.generate])
@given(sums(), st.integers(0, 2**32))
def test_random_sums_in_random_experiments(case, seed):
    rng, task = np.random.default_rng(seed), case.task
    sessions = random_log(task, rng)
    subject = subject_from(task, sessions)
    assume(subject.n_scored)
    values = case.values_for(subject, rng)
    case.check_replay(sessions, values)
    experiment = copy_experiment(task, subject)
    copy = case.check_simulation(experiment, values, seed)

    # The copy has the real one's forced routes wherever it stands at their start.
    slot = case.model.simulator(values, experiment).run(seed).slot
    real = subject.route[subject.regular][slot]
    could = np.array([task.maze.index[task.maze.routes[r][0]] for r in real]) == copy.start
    assert (copy.unscored == ~subject.is_scored[slot]).all()
    for ours, theirs in np.column_stack([copy.route, real])[could & copy.unscored]:
        assert len({task.maze.intended(task.maze.routes[r]) for r in (ours, theirs)}) == 1


@settings(max_examples=25)
@given(mazes(), st.integers(0, 2**32))
def test_chance_is_the_model_with_no_parts(task, seed):
    sessions = random_log(task, np.random.default_rng(seed))
    subject = subject_from(task, sessions)
    assume(subject.n_scored)
    chance, fixed = fit_baselines(task, subject, np.ones(subject.n_scored, bool), [])
    plain = oracle.Animal(oracle.World(task, frozenset()), []).log_likelihood(sessions)
    assert chance.log_likelihood == exactly(plain)
    assert chance.log_likelihood - 1e-9 <= fixed.log_likelihood <= 0


def test_fixed_preferences_are_fitted_among_the_open_options():
    # Left and right are alike by symmetry, so one number is free: the weight of up.
    trials = [("left", "up"), ("right", "up")] * 3 + [("up", "left"), ("up", "right")] * 2
    trials += [("left", "right"), ("right", "left"), ("up", "none")]
    rows = [(choice, 1, 0, {"light": "on", "closed": closed}) for choice, closed in trials]
    subject = subject_from(trial_task(), [rows])
    _, fixed = fit_baselines(trial_task(), subject, np.ones(len(rows), bool), [])

    def loss(w):
        return -math.log(0.5**6 * (w / (1 + w)) ** 4 * (1 + w) ** -2 * w / (2 + w))

    assert fixed.log_likelihood == pytest.approx(-minimize_scalar(loss, bounds=(0.1, 50)).fun)


@settings(max_examples=15)
@given(mazes(), st.integers(0, 2**32))
def test_chance_earns_what_random_copies_do(task, seed):
    subject = subject_from(task, random_log(task, np.random.default_rng(seed), (8,)))
    assume(subject.n_scored and task.is_carried)
    experiment = copy_experiment(task, subject)
    chance, best = experiment.earnings()
    by_slot = np.zeros(subject.n_routes)
    by_slot[subject.is_scored] = chance
    simulator, gains = Case(task, frozenset(), [Term("None")]).model.simulator({}, experiment), []
    for run in map(simulator.run, range(400)):
        gains.append((run.reward - by_slot[run.slot])[subject.is_scored[run.slot]].sum())
    assert abs(np.mean(gains)) <= 4 * np.std(gains) / 20 + 1e-9
    assert np.isfinite(best).all()
