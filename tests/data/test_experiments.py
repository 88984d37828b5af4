"""Reading logs in which the animal is carried, forced or shut out, and their task files."""

import numpy as np
import pandas as pd
import pytest
import trained
from helpers import task_from

import cogmaze

PLAIN_PLUS = 'feeders = ["N", "E", "S", "W"]\nedges = [["N", "C", "S"], ["E", "C", "W"]]\n'
FIELD = 'grid = [3, 3]\ngoals = [9]\ncarried = "trial"\n'


def read(task, nodes, **columns):
    task = task_from(task) if "=" in task else task
    table = pd.DataFrame(
        {"subject": "a", "session": 1, "node": nodes.split(), "reward": 0} | columns
    )
    return cogmaze.read_visits(table, task)


def routes(data):
    return [data.task.route_names[r] if r >= 0 else None for r in data["a"].route]


def chance(data):
    return np.exp(cogmaze.score(data, "Paths.None", {})["log_likelihood"][0])


def test_being_carried_is_no_route():
    data = read("plus", "S C E E N W S S N", trial=[1, 1, 1, 1, 2, 2, 3, 4, 4])
    assert routes(data) == ["S-C-E", "N-C-W", "S-C-N"]
    assert data["a"].ends_episode.all()
    assert data["a"].merged_repeats == 1


def test_a_trial_may_be_named_on_its_first_row_alone():
    data = read("plus", "S N S E", trial=[1, None, 2, None], reward=[None, 0, None, 1])
    assert routes(data) == ["S-C-N", "S-C-E"]


def test_the_time_in_the_hand_is_no_duration():
    data = read("plus", "S E N W", time=[0, 2, 60, 64])
    assert data["a"].edge_duration.tolist() == [1, 1, 2, 2]


def test_a_barrier_holds_until_the_next_cell_or_the_end_of_the_session():
    closed = ["N", None, None, None, "none", None, "n, w", None, None, None]
    data = read("plus", "S E " * 5, closed=closed, session=[1] * 8 + [2] * 2)
    assert chance(data) == pytest.approx(1 / 2 * 1 / 2 * 1 / 3 * 1 * 1 / 3)


def test_options_of_a_trial_may_be_closed_and_forced():
    task = task_from('trials.options = ["left arm", "right arm", "up"]')
    columns = {"closed": ["left arm up", "up", None, "none"], "forced": ["no", 0, "forced", None]}
    data = cogmaze.read_visits(pd.DataFrame({"choice": "right arm", "reward": 0} | columns), task)
    assert chance(data) == pytest.approx(1 * 1 / 2 * 1 / 3)
    assert data["1"].is_scored.tolist() == [False, True, False, True]


def test_a_forced_lap_does_not_force_the_next():
    data = read("tmaze", "LF A B RF A B LF", forced=[0, 1, 1, 1, 0, 0, 0])
    assert data["a"].is_scored.tolist() == [False, True]


@pytest.mark.parametrize(
    ("task", "nodes", "columns", "message"),
    [
        (
            "plus",
            "S E S N",
            {"closed": ["N", None, None, None]},
            'row 3.*enters "N", which is closed',
        ),
        ("plus", "S E", {"closed": ["North", None]}, 'row 0.*"North", which is not in the task'),
        ("plus", "S E", {"forced": [0, "maybe"]}, 'row 1.*"maybe" is neither 1 nor 0'),
        ("plus", "S E", {"forced": [1, 1]}, "all of its routes are forced"),
        (FIELD, "1 2", {"closed": ["6 8", None], "trial": 1}, "row 0.*no goal can be reached"),
        (FIELD, "1 2 7 8 9", {}, 'no column "trial"'),
    ],
)
def test_slips_in_a_log(task, nodes, columns, message):
    with pytest.raises(cogmaze.CogmazeError, match=message):
        read(task, nodes, **columns)


@pytest.mark.parametrize("dropped", [[], ["trial"]])
def test_a_carried_animal_is_asked_about(dropped):
    visits = trained.cohort(trained.plus, 1, "rat", learns="place")
    visits = visits.drop(columns=["simulated", "closed", *dropped])
    with pytest.raises(
        cogmaze.CogmazeError, match=r"E or W.*back to N or S.*Was the animal carried"
    ):
        cogmaze.read_visits(visits, task_from(PLAIN_PLUS))
    for line, n_routes in (("carried = false", 390), ('goals = ["E", "W"]', 200)):
        (rat,) = cogmaze.read_visits(visits, task_from(PLAIN_PLUS + line))
        assert rat.n_routes == n_routes


def test_a_jump_after_each_reward_is_asked_about():
    with pytest.raises(cogmaze.CogmazeError, match=r"jumps.*Was the animal carried"):
        read("grid = [3, 3]", "1 2 5 8 9 " * 20, reward=[0, 0, 0, 0, 1] * 20)


def test_a_rat_that_walks_is_not_asked_about():
    for task in ("tmaze", "wtrack", "six-arm"):
        visits = cogmaze.simulate("Paths@2.Q", task, sessions=4).drop(columns="simulated")
        assert len(cogmaze.read_visits(visits.assign(trial=visits.index // 6), task)) == 1


def steps(*rows):
    table = pd.DataFrame(rows, columns=["choice1", "state2", "choice2", "reward"])
    return cogmaze.read_visits(table.assign(subject="a"), "two-step")


def test_a_half_finished_trial_is_dropped_whole():
    first, last = (1, "B", 2, 1), (2, "b", 1, 0)
    data = steps(first, (2, "C", None, None), (None,) * 4, last)
    assert routes(data) == ["start-1-B", "B-B2", "start-2-B", "B-B1"]
    model, values = "Paths.None+bias@place,won", {"bias@place,won_2,yes": np.log(3)}
    found = cogmaze.score(data, model, values)["log_likelihood"][0]
    assert np.exp(found) == pytest.approx(3 / 4 / 8)


def test_slips_in_steps():
    with pytest.raises(cogmaze.CogmazeError, match=r'row 1.*state2 "D" is not in the task'):
        steps((1, "B", 2, 1), (1, "D", 2, 1))
    with pytest.raises(cogmaze.CogmazeError, match="finished no trial"):
        steps((1, "B", None, 0))


def test_a_plus_maze_with_a_row_for_each_trial():
    task = task_from('base = "plus"\ntrials.steps = ["{from}", "{to}"]')
    table = pd.DataFrame({"subject": "a", "from": ["S", "N"], "to": "E", "reward": 1})
    table["closed"] = ["N", "S"]
    assert chance(cogmaze.read_visits(table, task)) == pytest.approx(1 / 4)


def test_a_grid_is_its_list_of_edges():
    task = task_from("grid = { rows = 2, columns = 3, without = [6] }")
    assert {"".join(sorted(edge)) for edge in task.maze.edges} == {"12", "23", "14", "25", "45"}
    assert (task.positions["1"], task.positions["5"]) == ((0, 1), (1, 0))
    assert len(task_from("grid = { rows = 2, columns = 2, diagonals = true }").maze.edges) == 6


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("grid = [1000000, 1000000]", "the limit is 1,000"),
        ("grid = [2, 2]\ngoals = [5]", 'no feeder for the goal "5"'),
        (
            'feeders = ["a", "b", "g"]\none_way = [["g", "a", "b", "a"]]\ngoals = "g"',
            "cannot be reached",
        ),
        (FIELD + "simulation.closed = { 1 = [2, 4] }", 'no goal can be reached from "1"'),
        (PLAIN_PLUS + "carried = true", "name the column"),
        (PLAIN_PLUS + 'chance = ["N"]', 'no junction for the chance node "N"'),
        ('base = "tmaze"\nchance = ["A"]', "must lead straight to feeders"),
        ('base = "two-step"\ntrials.steps = ["start", "{a}"]', "last step is a chance node"),
        ('base = "two-step"\ntrials.steps = ["start", "{a}", "B"]', r"does not fit.*\(B, C\)"),
    ],
)
def test_slips_in_a_task_file(text, message):
    with pytest.raises(cogmaze.CogmazeError, match=message):
        task_from(text)
