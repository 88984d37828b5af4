"""A representation's decisions and options, numbered for the kernels.

A *slot* is one option of one decision, told apart by the nodes passed since the last feeder.
A *situation* is a history of feeders together with a cue. Each situation has its own copy of
its feeder's slots: these are the *options*. Each option reads the value of one *pair*, a
(state, action); with memory 0, several options share a pair.
"""

from collections import defaultdict
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from cogmaze.arrays import Ints, boundaries, ranges
from cogmaze.task.maze import Approach, Maze, Route
from cogmaze.task.representation import cut

NONE = -1


class Slots(NamedTuple):
    """For each slot, where it stands among the others. A decision's slots are consecutive."""

    first: Ints
    """The first slot of its decision."""
    stop: Ints
    """The slot after its decision's last."""
    onward: Ints
    """The first slot of the decision that follows; NONE if the action ends at a feeder."""
    route: Ints
    """The route that it completes, or NONE."""
    first_edge: Ints
    """How many edges of the route lie before the action."""
    n_edges: Ints
    parent: Ints
    """The slot that leads to its decision; NONE at a feeder."""


@dataclass(frozen=True, eq=False)
class Chart:
    slots: Slots
    actions: tuple[tuple[Route, Route], ...]
    """For each slot, the nodes passed so far and the action's nodes."""
    feeder_slots: Ints
    """Boundaries of each feeder's slots. The decision at the feeder comes first."""
    shared_pair: Ints
    """Each slot's pair under memory 0."""
    route_slots: Ints
    route_boundaries: Ints
    """Boundaries of each route's actions in `route_slots`."""


@lru_cache(maxsize=256)
def draw_chart(maze: Maze, places: frozenset[Approach]) -> Chart:
    cut_routes = [cut(route, places) for route in maze.routes]
    decisions: dict[Route, dict[Route, None]] = defaultdict(dict)
    for passed, action in (part for parts in cut_routes for part in parts):
        decisions[passed][action] = None
    actions = tuple((passed, action) for passed in decisions for action in decisions[passed])
    slot_of = {key: slot for slot, key in enumerate(actions)}
    first_of = {passed: slot_of[passed, next(iter(ways))] for passed, ways in decisions.items()}
    reached = [passed + action[1:] for passed, action in actions]
    parent_of = {nodes: slot for slot, nodes in enumerate(reached)}
    rows = [
        (
            first_of[passed],
            first_of[passed] + len(decisions[passed]),
            first_of.get(nodes, NONE),
            maze.route_index.get(nodes, NONE),
            len(passed) - 1,
            len(action) - 1,
            parent_of.get(passed, NONE),
        )
        for (passed, action), nodes in zip(actions, reached, strict=True)
    ]
    shared: dict[tuple[Route, Route], int] = {}
    return Chart(
        slots=Slots(*np.array(rows, dtype=np.int64).T.copy()),
        actions=actions,
        feeder_slots=np.array([*(first_of[feeder,] for feeder in maze.feeders), len(actions)]),
        shared_pair=np.array([shared.setdefault((p[-2:], a), len(shared)) for p, a in actions]),
        route_slots=np.array([slot_of[part] for parts in cut_routes for part in parts]),
        route_boundaries=boundaries([len(parts) for parts in cut_routes]),
    )


class Options(NamedTuple):
    """The options of a set of situations. Option = slot + ``shift[situation]``."""

    shift: Ints
    slot: Ints
    pair: Ints
    n_pairs: int


def lay_out_options(chart: Chart, feeder: Ints, cue: Ints, memory: int) -> Options:
    """Number the options of the situations that have these feeders and cues."""
    counts = np.diff(chart.feeder_slots)[feeder]
    slot = ranges(chart.feeder_slots[feeder], counts)
    pair = np.arange(len(slot))
    if memory == 0:
        pair = chart.shared_pair[slot] + np.repeat(cue, counts) * (chart.shared_pair.max() + 1)
    shift = boundaries(counts)[:-1] - chart.feeder_slots[feeder]
    return Options(shift, slot, pair, int(pair.max()) + 1)
