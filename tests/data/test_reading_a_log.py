"""What the rows of a log mean: repeats, missing junctions, times, trials and real data."""

import itertools

import numpy as np
import pandas as pd
import pytest
from helpers import task_from
from hypothesis import given
from hypothesis import strategies as st

from cogmaze import CogmazeError, load_task, read_visits
from cogmaze.data.subject import IRREGULAR


def log(nodes, **columns):
    return pd.DataFrame({"subject": "r", "session": 1, "node": nodes.split(), **columns})


def test_repeats_are_one_visit_and_the_time_between_is_dropped():
    dataset = read_visits(log("1 0 0 1", time=[0, 4, 9, 15], reward=[0, 1, 1, 2]), "wtrack")
    (rat,) = dataset
    assert rat.edge_duration.tolist() == [2, 2, 3, 3]
    assert rat.edge_reward.tolist() == [0, 1, 0, 1]
    assert (rat.timing, rat.merged_repeats, rat.filled_junctions) == ("arrivals", 1, 2)
    assert any("dwell time" in note for note in dataset.notes)


@pytest.mark.parametrize("stay", [{}, {"duration": [5, 3, 4]}])
def test_departures_take_dwell_time_out(stay):
    arrival, departure = ["9:59:55", "10:00:04", "10:00:09"], ["10:00:00", "10:00:07", "10:00:13"]
    table = log("1 0 1", time=arrival, departure=departure, reward=1, **stay)
    (rat,) = read_visits(table, "wtrack")
    assert (rat.timing, rat.edge_duration.tolist()) == ("departures", [2, 2, 1, 1])


def test_timestamps_may_pass_midnight():
    stamps = pd.to_datetime(["2024-01-31 23:59:59.5", "2024-02-01 00:00:02.5"])
    (rat,) = read_visits(log("1 0", time=stamps, reward=1), "wtrack")
    assert rat.edge_duration.tolist() == [1.5, 1.5]


def test_without_times_each_edge_takes_one_and_one_note_says_so():
    table = pd.concat([log("0 5", reward=1).assign(subject=name) for name in "ab"])
    dataset = read_visits(table, "six-arm")
    assert dataset["b"].edge_duration.tolist() == [1] * 5
    assert sum("no times" in note for note in dataset.notes) == 1


def test_a_few_rewards_on_unpaid_routes_are_flagged_and_most_cost_the_subject_its_place():
    sound = log("LF A B RF A B LF B RF", reward=[0, 0, 0, 1, 0, 0, 1, 0, 1])
    faulty = log("LF B RF", reward=[0, 0, 1]).assign(subject="faulty")
    dataset = read_visits(pd.concat([sound, faulty]))
    assert any("never pays (Straight.LF): 1." in note for note in dataset.notes)
    assert list(dataset.skipped) == ["faulty"]


def test_attributes_are_the_columns_that_hold_one_value():
    one = log("1 0 1", reward=1, Group=["Sham", "", ""], weight=[300, 301, 302])
    two = log("1 0 1", reward=1, Group="sham", simulated="Turns.DRL").assign(subject="s")
    dataset = read_visits([one, two], "wtrack")
    assert dataset["r"].attributes == {"group": "Sham"}
    assert dataset["s"].attributes["group"] == "sham"
    assert dataset.simulated
    assert not read_visits(one, "wtrack").simulated


def test_interleaved_subjects_keep_their_own_rows():
    table = log("1 1 0 2", reward=1).assign(subject=list("abab"))
    assert [rat.end.tolist() for rat in read_visits(table, "wtrack")] == [[0], [2]]


def test_a_trial_is_a_route_and_a_missed_one_is_irregular():
    task = task_from('[trials]\noptions = ["a", "b"]\nmissed = ["late"]')
    trials = {"choice": ["A", "", "late", "b"], "reward": [1, 0, None, 0], "RT": [0.5, None, 9, 2]}
    (subject,) = read_visits(pd.DataFrame(trials), task)
    assert subject.route.tolist() == [0, IRREGULAR, IRREGULAR, 1]
    assert subject.edge_duration.tolist() == [0.5, 0, 2, 0]
    assert subject.edge_reward.tolist() == [0, 1, 0, 0]
    assert subject.first_row.tolist() == subject.last_row.tolist() == [0, 1, 2, 3]
    assert subject.ends_episode.all()


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({}, 'no column "light"'),
        ({"light": ["left", "up"]}, 'row 1: light "up" is not in the task'),
        ({"light": "left", "trial": [2, 1]}, "row 1: the trial number goes down"),
    ],
)
def test_a_faulty_trial_table(columns, message):
    with pytest.raises(CogmazeError, match=message):
        read_visits(pd.DataFrame({"choice": ["left", "right"], "reward": 1, **columns}), "ymaze")


def plain_pieces(maze, rows):
    """Cut one session's (node, duration, reward) rows, by the letter of the method."""
    visits = []
    for node, group in itertools.groupby(rows, key=lambda row: row[0]):
        _, durations, rewards = zip(*group, strict=True)
        between = set()
        if visits and {(visits[-1][0], node), (node, visits[-1][0])}.isdisjoint(maze.edges):
            between = {
                route[i + 1 : j]
                for route in maze.routes
                for i, j in itertools.combinations(range(len(route)), 2)
                if (route[i], route[j]) == (visits[-1][0], node)
            }
        skipped = between.pop() if len(between) == 1 else ()
        share = durations[0] / (len(skipped) + 1)
        visits += [*((junction, share, 0) for junction in skipped), (node, share, sum(rewards))]
    stops = [i for i, visit in enumerate(visits) if visit[0] in maze.feeders]
    for a, b in itertools.pairwise([*stops, len(visits) - 1]):
        if a < b:
            nodes, durations, rewards = zip(*visits[a : b + 1], strict=True)
            yield maze.route_index.get(nodes, IRREGULAR), durations[1:], sum(rewards[1:])


@given(st.data())
def test_cutting_agrees_with_a_slow_plain_version(data):
    task = load_task("six-arm")
    node = st.sampled_from([*task.maze.feeders * 3, *task.maze.junctions, "?"])
    row = st.tuples(node, st.integers(1, 9), st.integers(0, 1))
    sessions = data.draw(st.lists(st.lists(row, min_size=1, max_size=12), max_size=3))
    sessions.append([(well, 1, 1) for well in "01" * 20])
    rows = [("r", i, *row) for i, session in enumerate(sessions) for row in session]
    table = pd.DataFrame(rows, columns=["subject", "session", "node", "duration", "reward"])

    (rat,) = read_visits(table, task)
    pieces = [piece for session in sessions for piece in plain_pieces(task.maze, session)]
    assert rat.route.tolist() == [route for route, _, _ in pieces]
    assert rat.reward.tolist() == [reward for _, _, reward in pieces]
    durations = [d for route, edges, _ in pieces if route != IRREGULAR for d in edges]
    assert rat.edge_duration == pytest.approx(durations)


def test_the_papers_rats(paper_rats):
    counts = paper_rats.summary[["subject", "scored_routes", "irregular_pieces"]]
    assert counts.to_numpy().tolist() == [["rat1", 2778, 84], ["rat5", 2244, 34]]


@pytest.mark.parametrize(
    ("folder", "task", "n_subjects", "n_rows"),
    [
        ("w-track", "wtrack", 1, 1042),
        ("six-arm", "six-arm", 24, 95_822),
        ("six-arm-lesion", "six-arm", 105, 176_123),
        ("labyrinth", "labyrinth", 1, 3516),
    ],
)
def test_every_row_of_other_labs_logs_is_accounted_for(shared, folder, task, n_subjects, n_rows):
    dataset = read_visits(shared / "data" / folder / "visits.csv", task)
    assert len(dataset) == n_subjects
    assert sum(len(s.route) + len(s.sessions) + s.merged_repeats for s in dataset) == n_rows


def test_the_y_maze_trials(shared):
    path = shared / "data/y-maze/trials.csv"
    dataset, table = read_visits(path, "ymaze"), pd.read_csv(path)
    for field, column in (("route", "choice"), ("cue", "light")):
        found = np.concatenate([getattr(rat, field) for rat in dataset])
        assert found.tolist() == (table[column] == "right").tolist()
    assert [rat.contexts[i][0] for rat in dataset for i in rat.context] == table.rule.tolist()
