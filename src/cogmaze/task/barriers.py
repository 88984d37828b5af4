"""What is left of a maze when some of its nodes are shut."""

from functools import lru_cache

import numpy as np

from cogmaze.arrays import Bools, Ints, boundaries
from cogmaze.task.maze import Maze, Route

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
def first_of_choice(maze: Maze) -> Ints:
    """Return, for each route, the first of those from which only the world tells it apart."""
    firsts: dict[Route, int] = {}
    return np.array([firsts.setdefault(maze.intended(r), i) for i, r in enumerate(maze.routes)])


@lru_cache(maxsize=64)
def count_options(maze: Maze, layouts: tuple[Shut, ...]) -> Ints:
    """Return, for each layout and feeder, how many whole routes an animal can choose among."""
    firsts = np.unique(first_of_choice(maze))
    is_open = np.logical_or.reduceat(open_routes(maze, layouts), firsts, axis=1)
    counts = np.zeros((len(layouts), len(maze.feeders)), np.int64)
    np.add.at(counts.T, [maze.index[maze.routes[first][0]] for first in firsts], is_open.T)
    return counts
