"""Following a path from cell to neighbouring cell, in an arena or on a grid."""

import math

import numpy as np

from cogmaze.data.pieces import LOST
from cogmaze.task.task import Task
from cogmaze.tracking.cleaning import Path
from cogmaze.tracking.handling import SHORTEST_HANDLING
from cogmaze.tracking.stays import Stays

REACH = 0.75
"""In spacings. An animal is in its cell until it is this far from the centre, and so one that runs
along a border does not flicker across it."""
LONGEST_BRIDGE = 2.0
"""In spacings. If it turns up further off than this after a gap, its way there is unknown."""


class Cells:
    """The cells of a task, in the tracker's coordinates.

    Attributes
    ----------
    span
        The diagonal of the box round them all.
    """

    def __init__(self, task: Task) -> None:
        maze = task.maze
        self._centres = [task.zones[node].middle for node in maze.nodes]
        self._neighbours: list[list[int]] = [[] for _ in maze.nodes]
        lengths = []
        for a, b in ((maze.index[a], maze.index[b]) for a, b in maze.edges):
            self._neighbours[a].append(b)
            self._neighbours[b].append(a)
            lengths.append(math.dist(self._centres[a], self._centres[b]))
        # The lower quartile is a side of a cell, even on a grid with diagonals.
        self._spacing = float(np.quantile(lengths, 0.25))
        self.span = float(np.hypot(*np.ptp(self._centres, axis=0) + self._spacing))

    def stays_on(self, path: Path) -> Stays:
        """Start in the nearest cell, and move to the nearest neighbour while that is nearer."""
        if not len(path.time):
            return Stays(np.zeros(0, np.int64), path.time, path.time)
        times, points = path.time.tolist(), path.xy.tolist()
        cell = self._nearest(points[0])
        arrivals = [(cell, times[0])]
        for i in range(1, len(times)):
            before, now, point = times[i - 1], times[i], points[i]
            way = self._walk(cell, point)
            is_lost = path.broken[i - 1] and (
                now - before >= SHORTEST_HANDLING or not self._is_near(cell, point)
            )
            # A wall may stand between the cell and the point.
            end = way[-1] if way else cell
            if is_lost or (not self._is_near(end, point) and self._nearest(point) != end):
                cell = self._nearest(point)
                arrivals += [(LOST, before), (cell, now)]
            else:
                cell, step = end, (now - before) / max(len(way), 1)
                arrivals += [(each, before + k * step) for k, each in enumerate(way, 1)]
        node, arrival = np.array(arrivals).T
        # Cells adjoin, so the time in one is the travel to the next. Only a gap has a length.
        departure = np.where(np.roll(node, -1) == LOST, np.roll(arrival, -1), arrival)
        departure = np.where(node == LOST, np.roll(arrival, -1), departure)
        return Stays(node.astype(np.int64), arrival, departure)

    def _walk(self, cell: int, point: list[float]) -> list[int]:
        way = []
        while (distance := math.dist(self._centres[cell], point)) > REACH * self._spacing:
            options = ((math.dist(self._centres[n], point), n) for n in self._neighbours[cell])
            least, cell = min(options, default=(distance, cell))
            if least >= distance:
                break
            way.append(cell)
        return way

    def _is_near(self, cell: int, point: list[float]) -> bool:
        return math.dist(self._centres[cell], point) <= LONGEST_BRIDGE * self._spacing

    def _nearest(self, point: list[float]) -> int:
        return int(np.hypot(*np.subtract(self._centres, point).T).argmin())


def has_cells(task: Task) -> bool:
    """Say whether all of a task's nodes are cells whose zones it has worked out itself."""
    if task.arena:
        return not task.arena.has_holes
    file = task.file
    return bool(file.grid and file.grid.corners and not (file.edges or file.one_way or file.zones))
