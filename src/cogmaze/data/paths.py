"""The usual measures of a path through an arena. `time` is (points,), and `xy` (points, 2)."""

import numpy as np

from cogmaze.arrays import Floats
from cogmaze.task.task import Task
from cogmaze.task.zones import Zone

QUADRANTS = tuple(
    f"quadrant_{name}" for name in ("target", "clockwise", "opposite", "anticlockwise")
)
CROSSING_MARGIN = 0.25
"""How far the animal must get from the goal for a crossing to end, as a share of its radius."""


def step_lengths(xy: Floats) -> Floats:
    """Return the distance from each point to the next, as (points - 1,)."""
    return np.hypot(*np.diff(xy, axis=0).T)


def measure_path(task: Task, time: Floats, xy: Floats) -> dict[str, float]:
    """Return the length of a path, its mean speed, and the share of its time near the wall."""
    assert task.arena
    length = float(step_lengths(xy).sum())
    duration = time[-1] - time[0]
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
    # Bearings run clockwise from the top of the picture. The first is the goal's.
    bearing = np.arctan2(x, -y if task.file.y_down else y)
    quadrant = np.round((bearing[1:] - bearing[0]) / (np.pi / 2)) % 4
    shares = {name: _share_of_time(time, quadrant == i) for i, name in enumerate(QUADRANTS)}
    return shares | {"crossings": _count_crossings(goal, xy)}


def _share_of_time(time: Floats, holds: np.ndarray) -> float:
    """Return the share of the time for which `holds` is true, by the trapezoid rule."""
    duration = time[-1] - time[0]
    return float(np.trapezoid(holds.astype(float), time) / duration) if duration > 0 else np.nan


def _count_crossings(goal: Zone, xy: Floats) -> int:
    """Count the entries into the goal, with `CROSSING_MARGIN` as hysteresis."""
    depth = goal.depth(xy)
    radius = goal.depth(np.array([goal.middle]))[0]
    is_inside = depth >= 0
    is_clear = depth < -CROSSING_MARGIN * radius
    # Points within the margin are dropped, so they neither start nor end a crossing.
    state = is_inside[is_inside | is_clear].astype(int)
    return int((np.diff(state, prepend=0) == 1).sum())
