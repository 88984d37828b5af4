"""A map's decisions and their actions, numbered for the kernels.

From each feeder the decisions form a tree, told apart by the nodes passed since that feeder. A
decision's actions are consecutive, and it goes by the number of its first.
"""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from cogmaze.arrays import Ints, boundaries, ranges
from cogmaze.task.barriers import Shut, open_routes
from cogmaze.task.maze import Maze, Route
from cogmaze.task.representation import Places
from cogmaze.task.task import Task
from cogmaze.task.views import Action

NONE = -1

ACTION = np.dtype(
    [
        ("identity", np.int64),  # the same under every map that has this action
        ("decision", np.int64),
        ("n_options", np.int64),  # of its decision, open or not
        ("parent", np.int64),  # the action that leads to its decision; NONE at a feeder
        ("depth", np.int64),  # how many actions of the route come before it
        ("onward", np.int64),  # the decision that follows; NONE if it ends at a feeder
        ("route", np.int64),  # the first route that it may complete, or NONE
        ("n_routes", np.int64),  # more than one where the world picks the way on
        ("first_edge", np.int64),  # how many edges of the route come before it
        ("n_edges", np.int64),  # the world's step too
        ("first_node", np.int64),  # where, in `nodes`, those that it reaches begin
        ("n_nodes", np.int64),
        ("end", np.int64),  # the node of `Action.end`
    ]
)
OFFER = np.dtype(
    [
        ("n_options", np.int32),  # how many of its decision's actions are open
        ("rank", np.int32),  # its own among those
        ("action", np.int32),  # in a decision's slot k, its open action of rank k
    ]
)


@dataclass(frozen=True, eq=False)
class Decisions:
    """The actions of one map, as arrays."""

    actions: np.ndarray
    """(actions,) of ACTION."""
    nodes: Ints
    """The nodes that each action enters, concatenated."""
    at_feeder: Ints
    """(feeders + 1,): the offsets of the feeders' trees of actions."""
    route_actions: Ints
    """(routes, depth): each route's actions, padded with NONE."""
    named: tuple[tuple[Route, Action], ...]
    """For each action: the nodes passed when it is chosen, and itself as features see it."""

    @cached_property
    def most_options(self) -> int:
        return int(self.actions["n_options"].max())


class _Prefixes(NamedTuple):
    """Every prefix of every route, numbered in order of first appearance.

    A map picks some of these as decisions, so a search lists them once for all its maps.
    """

    passed: list[Route]
    last_node: Ints
    of_routes: Ints
    """(routes, length): each route's prefix of each length, padded with NONE."""


@lru_cache(maxsize=8)
def _list_prefixes(maze: Maze) -> _Prefixes:
    routes = list(map(maze.intended, maze.routes))
    numbers = dict[Route, int]()
    of_routes = np.full((len(routes), max(map(len, routes)) + 1), NONE)
    for row, route in zip(of_routes, routes, strict=True):
        ends = range(1, len(route) + 1)
        row[: len(route)] = [numbers.setdefault(route[:end], len(numbers)) for end in ends]
    return _Prefixes(list(numbers), np.array([maze.index[n[-1]] for n in numbers]), of_routes)


@lru_cache(maxsize=256)
def list_decisions(task: Task, places: Places) -> Decisions:
    """Cut each route at the map's places of decision, and number the distinct stretches."""
    maze = task.maze
    passed, last_node, of_routes = _list_prefixes(maze)
    decides = np.array([len(nodes) == 1 or nodes[-2:] in places for nodes in passed])
    here = of_routes[:, :-1]
    goes_on = of_routes[:, 1:] != NONE
    # Each route is cut into parts, which are listed route by route.
    is_start = goes_on & decides[here]
    is_last = ~goes_on & (here != NONE)
    is_stop = (is_start | is_last) & (np.arange(here.shape[1]) > 0)
    route, start = np.nonzero(is_start)
    stop = np.nonzero(is_stop)[1]
    depth = is_start.cumsum(axis=1)[route, start] - 1
    completes = is_last[route, stop]
    # Parts with the same two ends are one action. `first` is each action's first part.
    ends = here[route, start] * len(passed) + here[route, stop]
    ends, first, action = np.unique(ends, return_index=True, return_inverse=True)
    before, after = np.divmod(ends, len(passed))
    n_nodes = (stop - start)[first]
    # A one-step trial's route returns to the start, so its choice is the last node but one.
    last = -2 if task.is_one_step else -1

    starting_at, leading_to = np.full((2, len(passed)), NONE)
    starting_at[before] = np.searchsorted(before, before)
    leading_to[after] = np.arange(len(ends))
    is_chance = np.array([node in maze.chance for node in maze.index])
    columns = {
        "identity": ends,
        "decision": starting_at[before],
        "n_options": np.bincount(before)[before],
        "parent": leading_to[before],
        "depth": depth[first],
        "onward": starting_at[after],
        "route": np.where(completes, route, NONE)[first],
        "n_routes": np.bincount(action[completes], minlength=len(ends)),
        "first_edge": start[first],
        "n_edges": n_nodes + is_chance[last_node[after]],
        "first_node": boundaries(n_nodes)[:-1],
        "n_nodes": n_nodes,
        "end": last_node[here[route, stop + 1 + last][first]],
    }
    actions = np.empty(len(ends), ACTION)
    for name, column in columns.items():
        actions[name] = column
    # A goal may have no decision, and so an empty tree.
    at_feeder = np.full(len(maze.feeders) + 1, len(ends))
    at_feeder[last_node[here[:, 0]]] = starting_at[here[:, 0]]
    route_actions = np.full((len(here), depth.max() + 1), NONE)
    route_actions[route, depth] = action
    reached = ranges((route * here.shape[1] + start + 1)[first], n_nodes)
    return Decisions(
        actions=actions,
        nodes=last_node[here.ravel()[reached]],
        at_feeder=np.minimum.accumulate(at_feeder[::-1])[::-1].copy(),
        route_actions=route_actions,
        named=tuple(
            (passed[a], Action(nodes, nodes[0], nodes[last]))
            for a, b in zip(before.tolist(), after.tolist(), strict=True)
            for nodes in [passed[b][len(passed[a]) - 1 :]]
        ),
    )


@lru_cache(maxsize=256)
def list_offers(task: Task, places: Places, layouts: tuple[Shut, ...]) -> np.ndarray:
    """Return (layouts, actions) of OFFER. An action is open if any of its routes is."""
    decisions = list_decisions(task, places)
    decision = decisions.actions["decision"]
    taken = decisions.route_actions
    offers = np.zeros((len(layouts), len(decision)), OFFER)
    for row, routes in zip(offers, open_routes(task.maze, layouts), strict=True):
        actions = np.setdiff1d(taken[routes], [NONE])
        rank = np.arange(len(actions)) - np.searchsorted(actions, decision[actions])
        row["n_options"] = np.bincount(decision[actions], minlength=len(row))[decision]
        row["rank"][actions] = rank
        row["action"][decision[actions] + rank] = actions
    return offers
