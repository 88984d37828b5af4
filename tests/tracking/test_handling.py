"""The time in the hand becomes the start of a trial."""

import numpy as np
import pandas as pd
import pytest
from helpers import simulated, task_from

import cogmaze


def with_zones(base):
    places = {n: xy for n, xy in cogmaze.load_task(base).positions.items() if n != "start"}
    zones = (
        f"{n} = {{ centre = [{100 * x}, {100 * y}], radius = 20 }}" for n, (x, y) in places.items()
    )
    return task_from("\n".join([f'base = "{base}"', "[zones]", *zones]))


def track(task, places):
    """Take 2 s from each node to the next. A dash is 8 s out of sight."""
    corners = [
        (np.nan,) * 2 if p == "-" else task.positions[p]
        for p in places.replace("-", "- - -").split()
    ]
    time = np.arange(50 * (len(corners) - 1) + 1) / 25
    x, y = (
        100 * np.interp(time, 2 * np.arange(len(corners)), axis) for axis in np.transpose(corners)
    )
    return pd.DataFrame({"time": time, "x": x, "y": y})


@pytest.mark.parametrize(
    ("base", "places", "trials"),
    [
        ("plus", "S C E E - N N C W W - S S C W", ["S C E", "N C W", "S C W"]),
        ("plus", "S C E C N C W C S C W", ["S C E", "N C W", "S C W"]),
        ("plus", "S C N N - S S C E", ["S C N", "S C E"]),
        (
            "radial",
            "centre 1 centre 4 4 - centre centre 2",
            ["start centre 1 centre 4", "start centre 2"],
        ),
    ],
    ids=["hidden by the hand", "seen over the maze", "timed out", "put on the platform"],
)
def test_trials_are_found(base, places, trials):
    task = with_zones(base)
    visits = cogmaze.extract_visits(track(task, places), task).visits
    assert visits.groupby("trial")["node"].agg(" ".join).tolist() == trials
    assert visits.groupby("trial")["duration"].nth(0).isna().all()
    (rat,) = cogmaze.read_visits(visits, task)
    assert rat.n_routes == len(rat.route)


def test_simulated_tracks_give_back_their_trials():
    task = with_zones("plus")
    data = simulated("Turns@place.Q", task, sessions=1, routes=15)
    (made,) = cogmaze.simulate_tracks(data)
    (seen,) = cogmaze.read_visits(cogmaze.extract_visits(made.frames, task).visits, task)
    assert seen.route.tolist() == data["sim1"].route.tolist()
