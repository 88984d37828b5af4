"""Any sum of parts equals the plain version, in replay and in simulation."""

import itertools

import numpy as np
import oracle
import pandas as pd
import pytest
from engine.cases import (
    EPISODES,
    FEATURES,
    RULES,
    SIX_ARM,
    Case,
    Term,
    exactly,
    random_log,
    trial_task,
)
from helpers import subject_from, task_from
from hypothesis import assume, given, reject, settings
from hypothesis import strategies as st

import cogmaze
from cogmaze.checksum import seed_for
from cogmaze.engine.experiment import copy_experiment, plan_experiment
from cogmaze.engine.levels import FIRST_CAPACITY

TMAZE = cogmaze.load_task("tmaze")
# A feature that all the options of a decision share changes no choice unless it is joined.
VIEWS = [*((feature,) for feature in FEATURES), ("odour",), ("place", "odour"), ("mirror", "won")]


def alone(kind, view, cued=False):
    term = Term(kind, view, cued)
    return [Term("None"), term] if kind == "bias" else [term]


@pytest.mark.parametrize("view", VIEWS, ids=lambda view: ",".join(map(str, view)))
@pytest.mark.parametrize("kind", [*RULES, "bias"])
def test_every_rule_on_every_feature(kind, view):
    for task, map_name, cued in [
        (TMAZE, "Hybrid3", False),
        (SIX_ARM, "Paths", False),
        (SIX_ARM, "Turns", False),
        (trial_task(), "Paths", False),
        (trial_task("session"), "Paths", True),
    ]:
        if not (task.file.trials and view[0] in range(2, 6)):
            case = Case(task, task.maps[map_name], alone(kind, view, cued))
            case.check(seed_for(case.model.name))


@pytest.mark.parametrize("term", ["lapse", "forget", "carry", "trend"])
@pytest.mark.parametrize("kind", [*RULES, "None"])
def test_every_rule_with_every_plain_term(kind, term):
    for task in (TMAZE, trial_task()):
        Case(task, task.maps["Turns"], [Term(kind), Term(term)]).check(seed_for(kind, term))


IMAGE = {"L": "R", "R": "L", "a": "b", "b": "a"}
POSITIONS = "L = [-2, 0], R = [2, 0], M = [0, 2], a = [-1, 1], b = [1, 1], c = [0, 0]"


@st.composite
def mazes(draw):
    """Symmetrical mazes, some with one-way edges, where many angles lie on a boundary."""
    pairs = st.sampled_from(list(itertools.combinations("LRMabc", 2)))
    edges = draw(st.sets(pairs, min_size=1, max_size=4)) | {draw(st.sampled_from(["La", "Lc"]))}
    edges |= {("M", draw(st.sampled_from("abc")))}
    one_way = draw(st.sets(st.sampled_from(list(itertools.permutations("LMabc", 2))), max_size=1))
    edges, one_way = (
        {tuple(edge) for edge in some} | {tuple(IMAGE.get(n, n) for n in edge) for edge in some}
        for some in (edges, one_way)
    )
    edges = {tuple(sorted(edge)) for edge in edges}
    one_way = {edge for edge in one_way if tuple(sorted(edge)) not in edges}
    nodes = {node for edge in edges | one_way for node in edge}
    positions = [item for item in POSITIONS.replace("], ", "];").split(";") if item[0] in nodes]
    try:
        return task_from(f"""
            feeders = ["L", "R", "M"]
            edges = {sorted(map(list, edges))}
            one_way = {sorted(map(list, one_way))}
            episode = "{draw(st.sampled_from(EPISODES))}"
            mirror = {[list(pair) for pair in ("LR", "ab") if pair[0] in nodes]}
            positions = {{ {", ".join(positions)} }}
            rewards.pay = [{{ feeders = ["M"], probability = 0.6 }}, {{ feeders = ["L", "R"] }}]
        """)
    except cogmaze.CogmazeError:
        reject()


@st.composite
def sums(draw):
    task = draw(st.one_of(mazes(), mazes(), st.sampled_from(EPISODES).map(trial_task)))
    approaches = task.maze.approaches
    places = frozenset(place for place in approaches if draw(st.booleans()))
    features = [f for f in (*FEATURES, "odour") if not (task.file.trials and f in range(2, 6))]
    views = st.lists(st.sampled_from(features), max_size=3, unique=True).map(tuple)
    cues = st.booleans() if task.cues else st.just(False)
    first = draw(st.builds(Term, st.sampled_from([*RULES, "None"]), views, cues))
    kinds, numbers = st.sampled_from([*RULES, "bias", "bias"]), st.sampled_from(["", "2"])
    plain = st.sampled_from(["lapse", "forget", "carry", "trend"]).map(Term)
    others = st.lists(st.builds(Term, kinds, views, cues, numbers) | plain, max_size=5, unique=True)
    return Case(task, places, [first, *draw(others)])


@settings(max_examples=150)
@given(
    sums(),
    st.lists(st.integers(0, 20), min_size=1, max_size=3),
    st.none() | st.integers(3, 30),
    st.integers(0, 2**32),
)
def test_random_sums_in_random_mazes(case, lengths, block, seed):
    rng = np.random.default_rng(seed)
    sessions = random_log(case.task, rng, lengths, durations=(0, 0.1, 1, 2.5, 300), block=block)
    subject = subject_from(case.task, sessions)
    assume(subject.n_routes)
    case.check_replay(sessions, case.values_for(subject, rng, extremes=True))
    case.check_simulation(copy_experiment(case.task, subject), case.values_for(subject, rng), seed)


@pytest.mark.parametrize("map_name", ["Paths", "Turns"])
def test_tables_that_outgrow_their_room_in_mid_run(map_name):
    terms = [Term("DRL", (3,)), Term("Q", (2, "won")), Term("bias", (2,)), Term("forget")]
    case, rng = Case(SIX_ARM, SIX_ARM.maps[map_name], terms), np.random.default_rng(0)
    experiment = plan_experiment(SIX_ARM, sessions=3, routes=80)
    wanderer = case.model.simulator({"inverse_temperature": 0}, experiment).subject(0)
    values = case.values_for(wanderer, rng)
    case.check_simulation(experiment, values, seed=1)
    animal = case.check_replay(random_log(SIX_ARM, rng, lengths=(150, 150)), values)
    assert len(animal.parts[0].value) > 4 * FIRST_CAPACITY
    assert sum(name.startswith("bias") for name in values) > FIRST_CAPACITY


@pytest.mark.parametrize("task", [SIX_ARM, trial_task()], ids=["maze", "trials"])
def test_a_table_that_is_read_scores_as_its_rows_do(task):
    """The other tests make their subjects directly, so this one holds the reader to the same."""
    rng = np.random.default_rng(3)
    terms = [Term("Q", ("place", "odour"), bool(task.cues)), Term("habit", ("turn", "won"))]
    case = Case(task, frozenset(), [*terms, Term("DRL", ("visited",))])
    node, time = ("choice", "reaction_time") if task.file.trials else ("node", "duration")
    sessions = [
        [
            (where, t, float(pay > 0 and where in (*task.maze.feeders, "left", "up")), cells)
            for where, t, pay, cells in rows
        ]
        for rows in random_log(task, rng, lengths=(40, 40), durations=(1, 2.5))
    ]
    table = pd.DataFrame(
        {"subject": "a", "session": number, node: where, time: t, "reward": pay, **cells}
        for number, rows in enumerate(sessions)
        for where, t, pay, cells in rows
    )
    data = cogmaze.read_visits(table, task)
    values = case.values_for(data["a"], rng)
    assert not all(piece.is_route for piece in oracle.cut_session(task, sessions[0]))
    found = cogmaze.score(data, case.model.name, values)["log_likelihood"][0]
    assert found == exactly(case.animal(values).log_likelihood(sessions))
