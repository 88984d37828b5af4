"""The built-in features. Each gives an option's level, from the history and the action."""

import math
from functools import cache

from cogmaze.errors import CogmazeError
from cogmaze.task.maze import Route
from cogmaze.task.names import fold
from cogmaze.task.schema import MAX_MEMORY
from cogmaze.task.task import Task
from cogmaze.task.views import Action, Feature, History, feature

# An angle this near to a boundary lies on it, and counts as a turn to one side.
_ANGLE_TOLERANCE = 1e-9


@cache
def remembering(memory: int) -> Feature:
    """Return the feature that is an option's (state, action), with this many feeders in mind."""

    def since_the_last_node(history: History, action: Action) -> Route:
        return history.passed[-2:] + action.nodes[1:]

    def since_those_feeders(history: History, action: Action) -> Route:
        return history.feeders[:-1] + history.passed + action.nodes[1:]

    declare = feature(name=str(memory), memory=memory)
    return declare(since_those_feeders if memory else since_the_last_node)


@cache
def from_column(name: str) -> Feature:
    """Return the feature that is a column's cell."""

    def cell(history: History, action: Action) -> str:
        # Only where the task spells the words out can two that look alike be meant to differ.
        text = history.columns[name]
        return (text if name in history.task.columns else fold(text)) or "blank"

    return feature(name=name, memory=0, columns=[name])(cell)


@feature
def place(history: History, action: Action) -> str:
    return action.end


@feature
def segment(history: History, action: Action) -> Route:
    return action.nodes


@feature
def mirror(history: History, action: Action) -> tuple[Route, Route]:
    task = history.task
    if not task.mirror:
        raise CogmazeError(
            f'The view "mirror" needs the task "{task.name}" to pair its opposite nodes, as in '
            'mirror = [["LF", "RF"]].'
        )
    own = history.passed, action.nodes[1:]
    state, rest = (tuple(task.mirror.get(node, node) for node in nodes) for nodes in own)
    return min(own, (state, rest), key=lambda both: [task.maze.index[n] for n in sum(both, ())])


@feature
def turn(history: History, action: Action) -> str:
    degrees = _angle_between(history.task, history.previous, action) if history.previous else None
    if degrees is None:
        return "none"
    if abs(degrees) < 45 - _ANGLE_TOLERANCE:
        return "ahead"
    if abs(degrees) > 135 + _ANGLE_TOLERANCE:
        return "back"
    return "left" if degrees > 0 else "right"


@feature
def distance(history: History, action: Action) -> float:
    return float(f"{math.hypot(*_displacement(history.task, action)):.3g}")


@feature
def angle(history: History, action: Action) -> int | str:
    """How far the action bends, in degrees anticlockwise: which arm, counting from this one."""
    first, last = (Action(edge, *edge) for edge in (action.nodes[:2], action.nodes[-2:]))
    degrees = _angle_between(history.task, first, last)
    return "none" if degrees is None else round(degrees) % 360


@feature
def back(history: History, action: Action) -> bool:
    return history.previous is not None and action.end == history.previous.start


@feature
def visited(history: History, action: Action) -> bool:
    return history.visited


@feature(memory=1)
def won(history: History, action: Action) -> bool | str:
    return history.outcomes[-1] if history.outcomes else "none"


def _angle_between(task: Task, first: Action, second: Action) -> float | None:
    (u, v), (x, y) = _displacement(task, first), _displacement(task, second)
    if (x or y) and (u or v):
        return math.degrees(math.atan2(u * y - v * x, u * x + v * y))
    return None


def _displacement(task: Task, action: Action) -> tuple[float, float]:
    if not task.positions.keys() >= {action.start, action.end}:
        raise CogmazeError(
            f'The views "turn", "distance" and "angle" need the place of every node of the task '
            f'"{task.name}". Give them under [positions].'
        )
    (x, y), (u, v) = task.positions[action.start], task.positions[action.end]
    return u - x, v - y


FEATURES = {
    each.name: each
    for each in (
        *map(remembering, range(MAX_MEMORY + 1)),
        *(place, segment, mirror, turn, distance, back, visited, won, angle),
    )
}
