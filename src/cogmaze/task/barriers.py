"""Which routes and choices remain when some of a maze's nodes are shut."""

from functools import lru_cache

import numpy as np

from cogmaze.arrays import Bools, Ints, boundaries
from cogmaze.task.maze import Maze, Route

Shut = tuple[int, ...]
"""A layout: the indices of the nodes that are shut."""

MAX_LAYOUTS = 2_000


def shut_nodes(maze: Maze, layouts: tuple[Shut, ...]) -> Bools:
    """Return which nodes are shut in each layout, as (layouts, nodes)."""
    is_shut = np.zeros((len(layouts), len(maze.nodes)), np.bool_)
    for row, shut in zip(is_shut, layouts, strict=True):
        row[list(shut)] = True
    return is_shut


@lru_cache(maxsize=64)
def open_routes(maze: Maze, layouts: tuple[Shut, ...]) -> Bools:
    """Return which routes are open in each layout, as (layouts, routes).

    A route is open if it enters no shut node. It may start from one.
    """
    entered = [maze.index[node] for route in maze.routes for node in route[1:]]
    firsts = boundaries([len(route) - 1 for route in maze.routes])[:-1]
    return ~np.logical_or.reduceat(shut_nodes(maze, layouts)[:, entered], firsts, axis=1)


@lru_cache(maxsize=64)
def first_of_choice(maze: Maze) -> Ints:
    """Return, for each route, the index of the first route that is the same choice.

    Routes are the same choice if they differ only in where a chance node leads.
    """
    firsts: dict[Route, int] = {}
    return np.array([firsts.setdefault(maze.intended(r), i) for i, r in enumerate(maze.routes)])


@lru_cache(maxsize=64)
def count_options(maze: Maze, layouts: tuple[Shut, ...]) -> Ints:
    """Return how many open routes an animal can choose among, as (layouts, feeders)."""
    firsts = np.unique(first_of_choice(maze))
    is_open = np.logical_or.reduceat(open_routes(maze, layouts), firsts, axis=1)
    counts = np.zeros((len(layouts), len(maze.feeders)), np.int64)
    np.add.at(counts.T, [maze.index[maze.routes[first][0]] for first in firsts], is_open.T)
    return counts
