"""A map's decisions and their actions, numbered for the kernels.

From each feeder the decisions form a tree, told apart by the nodes passed since that feeder. A
decision's actions are consecutive, and it goes by the number of its first.
"""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from cogmaze.arrays import Ints, boundaries
from cogmaze.task.barriers import Shut, open_routes
from cogmaze.task.maze import Route
from cogmaze.task.representation import Places, cut
from cogmaze.task.task import Task
from cogmaze.task.views import Action

NONE = -1

ACTION = np.dtype(
    [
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
        ("action", np.int32),  # the open one whose rank is this one's place in the decision
    ]
)


@dataclass(frozen=True, eq=False)
class Decisions:
    actions: np.ndarray
    nodes: Ints
    at_feeder: Ints
    """Each feeder's decision, which its whole tree follows; and then the number of actions."""
    route_actions: Ints
    """Each route's actions (rows), padded with NONE."""
    named: tuple[tuple[Route, Action], ...]
    """For each action: the nodes passed when it is chosen, and itself as features see it."""

    @cached_property
    def most_options(self) -> int:
        return int(self.actions["n_options"].max())


@lru_cache(maxsize=256)
def list_decisions(task: Task, places: Places) -> Decisions:
    maze = task.maze
    completes: dict[Route, list[int]] = defaultdict(list)
    for i, route in enumerate(maze.routes):
        completes[maze.intended(route)].append(i)
    cut_routes = [cut(maze.intended(route), places) for route in maze.routes]
    options: dict[Route, dict[Route, None]] = defaultdict(dict)
    for passed, nodes in (part for parts in cut_routes for part in parts):
        options[passed][nodes] = None
    pairs = [(passed, nodes) for passed in options for nodes in options[passed]]
    number = {pair: i for i, pair in enumerate(pairs)}
    decision = {passed: number[passed, next(iter(ways))] for passed, ways in options.items()}
    leading_to = {passed + nodes[1:]: i for (passed, nodes), i in number.items()}
    depth = {number[part]: i for parts in cut_routes for i, part in enumerate(parts)}
    first_node = boundaries([len(nodes) - 1 for _, nodes in pairs])
    last = -2 if task.is_one_step else -1
    rows = [
        (
            *(decision[passed], len(options[passed]), leading_to.get(passed, NONE), depth[i]),
            decision.get(passed + nodes[1:], NONE),
            *(min(routes, default=NONE), len(routes)),
            *(len(passed) - 1, len(nodes) - 1 + (nodes[-1] in maze.chance)),
            *(first_node[i], len(nodes) - 1, maze.index[nodes[last]]),
        )
        for i, (passed, nodes) in enumerate(pairs)
        for routes in [completes.get(passed + nodes[1:], [])]
    ]
    # A goal may have no decision, and so an empty tree.
    at_feeder = [*(decision.get((feeder,), len(pairs)) for feeder in maze.feeders), len(pairs)]
    route_actions = np.full((len(cut_routes), max(map(len, cut_routes))), NONE)
    for row, parts in zip(route_actions, cut_routes, strict=True):
        row[: len(parts)] = [number[part] for part in parts]
    return Decisions(
        actions=np.array(rows, dtype=ACTION),
        nodes=np.array([maze.index[node] for _, nodes in pairs for node in nodes[1:]]),
        at_feeder=np.minimum.accumulate(at_feeder[::-1])[::-1].copy(),
        route_actions=route_actions,
        named=tuple((passed, Action(nodes, nodes[0], nodes[last])) for passed, nodes in pairs),
    )


@lru_cache(maxsize=256)
def list_offers(task: Task, places: Places, layouts: tuple[Shut, ...]) -> np.ndarray:
    """Return an OFFER for each layout and action. An action is open if any of its routes is."""
    decisions = list_decisions(task, places)
    decision, taken = decisions.actions["decision"], decisions.route_actions
    offers = np.zeros((len(layouts), len(decision)), OFFER)
    for row, routes in zip(offers, open_routes(task.maze, layouts), strict=True):
        actions = np.setdiff1d(taken[routes], [NONE])
        rank = np.arange(len(actions)) - np.searchsorted(actions, decision[actions])
        row["n_options"] = np.bincount(decision[actions], minlength=len(row))[decision]
        row["rank"][actions], row["action"][decision[actions] + rank] = rank, actions
    return offers
