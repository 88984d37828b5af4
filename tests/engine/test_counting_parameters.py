"""k counts only what the data can identify."""

import numpy as np
import pytest
from engine.cases import SIX_ARM, Case, Term, log_of
from helpers import model_of, simulated

from cogmaze.inference.objective import Objective

T = "inverse_temperature"


def free(name, task, sessions=3, **options):
    subject = simulated("Paths.WSLS", task, values={T: 0.5}, sessions=sessions, routes=80)["sim1"]
    return set(Objective(model_of(name, task, **options).likelihood(subject)).identifiable().free)


@pytest.mark.parametrize(
    ("name", "task", "expected"),
    [
        ("Paths.Q", "tmaze", {"alpha", "discount", "decay", T}),
        ("Paths.Q", "bandit", {"alpha", "decay", T}),
        ("Paths.GainLoss", "bandit", {"alpha_gain", "alpha_loss", "decay", T}),
        ("Paths.CoACA+lapse", "tmaze", {"alpha", "gamma", "lapse"}),
        ("Paths.None", "tmaze", set()),
        ("Paths.None+lapse", "tmaze", set()),
        ("Paths.None+bias@back+lapse", "tmaze", {"bias@back_yes", "lapse"}),
        ("Paths.WSLS+Q@won+bias@won", "tmaze", {T}),
        (
            "Paths.None+habit+habit2",
            "tmaze",
            {f"habit{n}_{p}" for n in ("", 2) for p in ("rate", "weight")},
        ),
        ("Paths.None+bias@place+bias+bias@segment", "bandit", {"bias@place_right"}),
        ("Paths.None+bias@back", "six-arm", {"bias@back_yes"}),
        ("Paths.None+bias@place", "six-arm", {f"bias@place_{arm}" for arm in range(1, 6)}),
        ("Paths.None+bias@distance", "six-arm", {f"bias@distance_{d}" for d in range(2, 6)}),
        # Along a row of wells, each way is ahead or back; with no last action, all are "none".
        ("Paths.None+bias@turn", "six-arm", {"bias@turn_back"}),
    ],
)
def test_which_parameters_are_free(name, task, expected):
    assert free(name, task) == expected


def test_what_acts_between_sessions_needs_two():
    assert free("Paths.CoACA", "tmaze", sessions=1) == {"alpha"}
    assert free("Paths.WSLS+forget", "tmaze", sessions=1) == {T}
    assert free("Paths.WSLS+forget", "tmaze", sessions=2) == {T, "forget_factor"}


@pytest.mark.parametrize(
    ("task", "map_name", "features"),
    [
        ("six-arm", "Paths", ["place", "distance", "turn", "back"]),
        (SIX_ARM, "Paths", ["distance", "mirror", 1, "place"]),
        ("tmaze", "Turns", ["place", "turn", "mirror", 0, "visited"]),
        ("wtrack", "Paths", ["back", "turn", 2]),
    ],
)
def test_each_bias_counts_for_the_rank_that_it_adds(task, map_name, features):
    data = simulated("Paths.None", task, sessions=2, routes=60)
    task, subject = data.task, data["sim1"]
    case = Case(task, task.maps[map_name], [Term("None"), *(Term("bias", (f,)) for f in features)])
    names, animal = Objective(case.model.likelihood(subject)).identifiable().free, case.animal({})
    animal.log_likelihood(log_of(task, subject))
    differences, rank = [], 0
    for feature in features:
        levels = [
            [animal.world.level(feature, step.moment, a) for a in (option, step.action)]
            for step in animal.steps
            for option in step.probabilities
        ]
        every = {level for pair in levels for level in pair}
        differences += [[(a == level) - (b == level) for a, b in levels] for level in every]
        rank, before = np.linalg.matrix_rank(differences), rank
        assert sum(name.startswith(f"bias@{feature}_") for name in names) == rank - before
    assert rank == len(names) > 0
