"""Simulated experiments in which the animal is carried from trial to trial."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import trained
from helpers import model_of, task_from

import cogmaze
from cogmaze.checksum import seed_for
from cogmaze.engine.experiment import copy_experiment, plan_experiment
from cogmaze.task.drift import draw_chances

CORRIDOR = task_from(
    'grid = [1, 6]\ngoals = [6]\ncarried = "trial"\nrewards.pay = [{ feeders = [6] }]'
)
FIELD = task_from("""
    grid = [3, 3]
    goals = [9]
    starts = [1, 3]
    rewards.pay = [{ feeders = [9] }]
    simulation = { limit = 6, closed = { 1 = [5] } }
""")


@pytest.mark.parametrize("task", ["plus", "radial", "delayed-alternation", "two-step", FIELD])
def test_a_simulated_table_reads_back_as_the_same_record(task):
    model, length = model_of("Paths.Q", task), {"sessions": 2, "routes": 12}
    made = model.simulator({}, plan_experiment(model.task, **length)).subject(
        seed_for(0, "Paths.Q", "sim1")
    )
    data = cogmaze.read_visits(cogmaze.simulate("Paths.Q", task, **length), task)
    copy = cogmaze.read_visits(cogmaze.simulate("Paths.Q", like=data), task)["sim1-sim1"]
    read = data["sim1"]
    for field in ("session", "start", "route", "reward", "ends_episode", "unscored"):
        np.testing.assert_array_equal(getattr(made, field), getattr(read, field))

    def trials(subject):
        firsts = np.flatnonzero(np.roll(subject.ends_episode, 1))
        return [(subject.start[i], subject.layouts[subject.layout[i]]) for i in firsts]

    assert trials(made) == trials(read) == trials(copy)
    assert len(trials(copy)) == 24


def corridor(*walks):
    rows = [(i, node, int(node == "6")) for i, walk in enumerate(walks) for node in walk]
    return cogmaze.read_visits(pd.DataFrame(rows, columns=["trial", "node", "reward"]), CORRIDOR)


@pytest.mark.parametrize(
    ("walks", "lengths"),
    [
        (["123456", "12121212", "1212121212", "12121212"], [7, 7, 9, 7]),
        # One trial that was broken off early says little about the others.
        (["123456", "12", "123456", "12123456"], [35, 1, 35, 35]),
    ],
)
def test_an_animal_that_never_finds_the_goal_is_taken_out(walks, lengths):
    values = {"bias@place_3": -8, "bias@place_4": -8, "bias@place_2": 8}
    table = cogmaze.simulate("Paths.None+bias@place", like=corridor(*walks), values=values)
    assert (table.groupby("trial").size() - 1).tolist() == lengths


def test_chance_nodes_lead_where_they_did():
    trials = trained.cohort(trained.two_step, 1, "planner", planning=1)
    # The pairing is the reverse of the task file's.
    trials["state2"] = trials["state2"].map({"B": "C", "C": "B"})
    copies = cogmaze.simulate(
        "Paths.None", like=cogmaze.read_visits(trials, "two-step"), subjects=20
    )
    ours, theirs = ((t["state2"] == "B").groupby(t["choice1"]).mean() for t in (copies, trials))
    np.testing.assert_allclose(ours, theirs, atol=0.035)


def test_forced_runs_are_copied():
    trials = trained.cohort(trained.delayed_alternation, 1, "rat", uses_sample=True)
    copy = cogmaze.simulate("Paths.None", like=cogmaze.read_visits(trials, "delayed-alternation"))
    assert copy["sample"].tolist() == trials["sample"].tolist()
    assert (copy["reward"] == (copy["sample"] != copy["choice"])).all()


def test_each_arm_pays_once_and_the_trial_ends_with_the_last():
    visits = cogmaze.simulate("Paths.None", "radial", sessions=60).query(
        "node not in ('start', 'centre')"
    )
    assert (visits["reward"] == ~visits.duplicated(["session", "node"])).all()
    trials = visits.groupby("session")["reward"].agg(["sum", "size", "last"])
    assert set((trials["sum"] == 8) & (trials["last"] == 1) | (trials["size"] == 16)) == {True}
    assert trials["size"].min() < trials["size"].max() == 16


def test_what_chance_and_the_best_policy_earn():
    # After its first arm, a rat in the radial maze collects seven coupons, out of seven.
    patient = task_from('base = "radial"\nsimulation = { sessions = 1, routes = 1, limit = 300 }')
    collector = 2 + sum(7 / k for k in range(1, 7))
    for task, expected in [
        (patient, (8 / collector, 1)),
        (cogmaze.load_task("plus"), (0.5, 1)),
        (cogmaze.load_task("delayed-alternation"), (0.5, 1)),
    ]:
        for found, value in zip(plan_experiment(task).earnings(), expected, strict=True):
            np.testing.assert_allclose(found, value)
    (rat,) = corridor("123456", "456")
    np.testing.assert_allclose(
        copy_experiment(CORRIDOR, rat).earnings()[1], [1 / 5] * 5 + [1 / 2] * 2
    )


def test_drawn_chances_follow_the_rewards():
    drift, rng = cogmaze.load_task("two-step").file.rewards.drift, np.random.default_rng(0)
    paid = rng.random(600) < np.repeat([0.75, 0.25], 300)
    walk = draw_chances(drift, 600, np.arange(600), paid, rng)
    assert walk[:280].mean() > 0.6 > 0.4 > walk[320:].mean()
    free = draw_chances(drift, 3000, np.arange(0), paid[:0], rng)
    assert np.diff(free).std() == pytest.approx(0.025, rel=0.1)


def test_models_are_recovered_in_a_planned_experiment():
    models = ["Turns@place.Q", "Turns@turn.Q"]
    assert cogmaze.recover(task="plus", models=models, simulations=4).recovered.tolist() == [1, 1]


def test_a_plan_that_could_run_too_long_is_refused():
    with pytest.raises(cogmaze.CogmazeError, match="too many to simulate"):
        cogmaze.simulate("Paths.None", CORRIDOR, sessions=1000, routes=1000)


@pytest.mark.parametrize(
    "name", ["Paths.Plan", "Paths@turn.SR", "Paths.Q+Plan", "Paths@place.Q+SR@2"]
)
def test_planners_are_refused_on_other_views(name):
    with pytest.raises(cogmaze.CogmazeError, match="works on the view place alone"):
        model_of(name)


def test_a_log_with_no_times_gives_the_runs_that_foreseeing_each_route_would():
    visits = cogmaze.simulate("Paths.None", "six-arm", sessions=2)[["session", "node", "reward"]]
    data = cogmaze.read_visits(visits, "six-arm")
    untimed = copy_experiment(data.task, data.subjects[0])
    assert not untimed.world.is_timed
    foreseeing = replace(untimed, world=untimed.world._replace(is_timed=True))
    model = model_of("Turns.DRL+habit@place", "six-arm")
    quick, careful = (model.simulator({}, each).run(0) for each in (untimed, foreseeing))
    assert len(set(quick.route)) > 10
    np.testing.assert_array_equal(quick.route, careful.route)
    np.testing.assert_array_equal(quick.durations, careful.durations)
