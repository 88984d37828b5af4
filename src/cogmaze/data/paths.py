"""The usual measures of a path through an arena. Times are (points,), and places (points, 2)."""

import numpy as np

from cogmaze.arrays import Floats
from cogmaze.task.task import Task
from cogmaze.task.zones import Zone

QUADRANTS = tuple(
    f"quadrant_{name}" for name in ("target", "clockwise", "opposite", "anticlockwise")
)
CROSSING_MARGIN = 0.25
"""As a share of the goal's radius: how far the animal must leave it to cross it anew."""


def measure_path(task: Task, time: Floats, xy: Floats) -> dict[str, float]:
    """Return the length of a path, its mean speed, and the share of its time near the wall."""
    assert task.arena
    length, duration = float(np.hypot(*np.diff(xy, axis=0).T).sum()), time[-1] - time[0]
    found = {"path_length": length, "speed": length / duration if duration > 0 else np.nan}
    if not task.arena.has_holes:
        found["near_wall"] = _share_of_time(time, task.arena.depth(xy) < task.arena.wall)
    return found


def measure_probe(task: Task, goal: Zone, time: Floats, xy: Floats) -> dict[str, float]:
    """Return the share of time in each quadrant, and how often the goal's place was crossed.

    The target quadrant is centred on the direction of the goal from the arena's centre.
    """
    assert task.arena
    x, y = (np.vstack([goal.middle, xy]) - task.arena.centre).T
    clockwise = np.arctan2(x, -y if task.file.y_down else y)
    quadrant = np.round((clockwise[1:] - clockwise[0]) / (np.pi / 2)) % 4
    shares = {name: _share_of_time(time, quadrant == i) for i, name in enumerate(QUADRANTS)}
    return shares | {"crossings": _count_crossings(goal, xy)}


def _share_of_time(time: Floats, holds: np.ndarray) -> float:
    """Give each point the time from halfway after the last to halfway before the next."""
    duration = time[-1] - time[0]
    return float(np.trapezoid(holds.astype(float), time) / duration) if duration > 0 else np.nan


def _count_crossings(goal: Zone, xy: Floats) -> int:
    depth = goal.depth(xy)
    is_clear = depth < -CROSSING_MARGIN * goal.depth(np.array([goal.middle]))[0]
    is_inside = (depth >= 0)[is_clear | (depth >= 0)]
    return int((np.diff(is_inside.astype(int), prepend=0) == 1).sum())
