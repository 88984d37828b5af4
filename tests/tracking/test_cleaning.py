"""A tracker's mistakes make no visits, and what was not seen is not invented."""

import numpy as np
import pandas as pd
import pytest
from helpers import task_from
from hypothesis import given, settings
from hypothesis import strategies as st

from cogmaze import CogmazeError, extract_visits, load_task, read_visits, simulate_tracks

GOOD = ("LF", "LF", "A", "B", "RF", "RF")
AT_RF = [700, 500]


def nodes(track, task, **options):
    return " ".join(extract_visits(track, task, **options).visits.node)


def spoil(track, start, stop, xy, confidence=1.0):
    track.loc[track.time.between(start, stop), ["x", "y", "confidence"]] = [*xy, confidence]
    return track


def test_time_at_a_feeder_is_not_travel_time(maze, walk):
    conversion = extract_visits(walk(*GOOD), maze)
    (rat,) = read_visits(conversion.visits, maze)
    # The edges are 500, 400 and 300 long and take 2 s each. A zone's border is 45 from its centre.
    borders = [2 + 2 * 45 / 500, 4 - 2 * 45 / 500, 6 - 2 * 45 / 400, 8 - 2 * 45 / 300]
    assert rat.edge_duration == pytest.approx(np.diff(borders), abs=0.05)
    assert rat.edge_reward.tolist() == [0, 0, 1]
    assert set(conversion.visits.reward_source) == {"rule"}


@pytest.mark.parametrize(
    ("start", "stop", "xy", "confidence"),
    [
        (3.0, 3.0, AT_RF, 1),
        (3.0, 3.3, AT_RF, 1),
        (0.0, 0.6, AT_RF, 1),
        (3.0, 3.3, AT_RF, 0.1),
        (5.0, 5.4, [np.nan] * 2, 1),
        (0.3, 1.8, [np.nan] * 2, 1),
        (3.0, 3.2, [0, 0], 1),
    ],
    ids=["spike", "jump", "false start", "doubt", "short gap", "head in the well", "origin"],
)
def test_a_mistake_changes_nothing(maze, walk, start, stop, xy, confidence):
    assert nodes(spoil(walk(*GOOD), start, stop, xy, confidence), maze) == "LF A B RF"


@pytest.mark.parametrize("xy", [[np.nan] * 2, AT_RF])
def test_a_long_loss_is_not_taken_for_the_straight_route(maze, walk, xy):
    assert nodes(spoil(walk(*GOOD), 3, 5, xy), maze) == "LF ? B RF"


def test_missing_rows_are_a_loss_too(maze, walk):
    assert nodes(walk(*GOOD).query("not 3 < time < 5"), maze) == "LF ? B RF"


def test_a_short_loss_round_a_corner_is_not_cut_across(maze, walk):
    fast = spoil(walk(*GOOD), 3.4, 4.9, [np.nan] * 2).assign(time=lambda t: t.time / 4)
    assert nodes(fast, maze) == "LF ? B RF"


def test_a_loss_at_a_feeder_may_hide_a_loop(maze, walk):
    track = walk("RF", "B", "LF", "LF", "A", "B", "LF", "LF", "B", "RF")
    assert nodes(spoil(track, 6, 12, [np.nan] * 2), maze) == "RF B LF ? LF B RF"


def test_a_frozen_tracker_is_a_loss(maze, walk):
    assert nodes(walk("LF", "A", *["B"] * 20, "RF"), maze) == "LF A B ? B RF"


def test_a_slow_camera_does_not_hop_over_a_zone(maze, walk):
    assert nodes(walk("LF", "LF", "RF", "RF")[::20], maze) == "LF B RF"


def test_flicker_between_adjoining_zones_is_no_visit():
    boxes = (
        f"{x} = {{ polygon = [[{x}, 0], [{x + 1}, 0], [{x + 1}, 1], [{x}, 1]] }}" for x in range(3)
    )
    task = task_from("feeders = [0, 2]\nedges = [[0, 1, 2]]\n[zones]\n" + "\n".join(boxes))
    time = np.arange(0, 12, 0.02)
    x = np.interp(time, [0, 2, 10, 12], [0.2, 1, 1, 2.8]) + 0.1 * np.sin(8 * time)
    assert nodes(pd.DataFrame({"time": time, "x": x, "y": 0.5}), task) == "0 1 2"


def test_leaning_over_to_the_next_well_is_no_route(walk):
    wells = [f"{i} = {{ centre = [{100 * i}, 300], radius = 30 }}" for i in range(3)]
    zones = "\n".join(['base = "wtrack"\n[zones]\nJ = { centre = [100, 0], radius = 30 }', *wells])
    assert nodes(walk((0, 300), (100, 300)), task_from(zones)) == "0 ? 1"
    assert nodes(walk((0, 300), (60, 60), (100, 300)), task_from(zones)) == "0 1"


def test_zones_must_tell_the_routes_apart(maze_text, walk):
    without_a = task_from(maze_text[: maze_text.index("A = ")])
    with pytest.raises(CogmazeError, match=r"no zone for A, so the routes .* look alike"):
        extract_visits(walk(*GOOD), without_a)


def random_routes(n_routes, seed):
    maze, rng = load_task("tmaze").maze, np.random.default_rng(seed)
    visited = ["LF"]
    for _ in range(n_routes):
        visited += maze.routes[rng.choice(maze.routes_from[maze.index[visited[-1]]])][1:]
    return pd.DataFrame({"node": visited, "duration": rng.uniform(1, 3, len(visited)), "reward": 0})


@settings(max_examples=15)
@given(seed=st.integers(0, 999), fps=st.sampled_from([15, 30, 60]))
def test_however_bad_the_tracker_no_route_is_invented(maze, seed, fps):
    truth = read_visits(random_routes(30, seed), maze)
    (clean,) = simulate_tracks(truth, fps=fps, dropouts=0, jumps=0, seed=seed)
    (faulty,) = simulate_tracks(truth, fps=fps, dropouts=0.4, jumps=0.4, seed=seed)
    (run,) = read_visits(extract_visits(clean.frames, maze).visits, maze)
    (seen,) = read_visits(extract_visits(faulty.frames, maze).visits, maze)
    assert run.route.tolist() == truth.subjects[0].route.tolist()
    middle = ((seen.start_time + seen.end_time) / 2)[seen.scored]
    assert (run.route[np.searchsorted(run.end_time, middle)] == seen.route[seen.scored]).all()
