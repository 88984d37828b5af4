"""What is left of a maze when some of its nodes are shut."""

from functools import lru_cache

import numpy as np

from cogmaze.arrays import Bools, Ints, boundaries
from cogmaze.task.maze import Maze

Shut = tuple[int, ...]
"""A layout: the indices of the nodes that are shut."""

MAX_LAYOUTS = 2_000


def shut_nodes(maze: Maze, layouts: tuple[Shut, ...]) -> Bools:
    """Say, for each layout (rows), which nodes are shut."""
    is_shut = np.zeros((len(layouts), len(maze.nodes)), np.bool_)
    for row, shut in zip(is_shut, layouts, strict=True):
        row[list(shut)] = True
    return is_shut


@lru_cache(maxsize=64)
def open_routes(maze: Maze, layouts: tuple[Shut, ...]) -> Bools:
    """Say, for each layout (rows), which routes are open. An animal may leave a shut node."""
    entered = [maze.index[node] for route in maze.routes for node in route[1:]]
    firsts = boundaries([len(route) - 1 for route in maze.routes])[:-1]
    return ~np.logical_or.reduceat(shut_nodes(maze, layouts)[:, entered], firsts, axis=1)


@lru_cache(maxsize=64)
def open_choices(maze: Maze, layouts: tuple[Shut, ...]) -> tuple[Ints, Bools]:
    """Return the first route of each set that only the world tells apart, and which are open."""
    intended = list(map(maze.intended, maze.routes))
    firsts = np.flatnonzero([i == 0 or each != intended[i - 1] for i, each in enumerate(intended)])
    return firsts, np.logical_or.reduceat(open_routes(maze, layouts), firsts, axis=1)


def count_options(maze: Maze, layouts: tuple[Shut, ...]) -> Ints:
    """Return, for each layout and feeder, how many whole routes an animal can choose among."""
    firsts, is_open = open_choices(maze, layouts)
    counts = np.zeros((len(maze.feeders), len(layouts)), np.int64)
    np.add.at(counts, [maze.index[maze.routes[first][0]] for first in firsts], is_open.T)
    return counts.T
