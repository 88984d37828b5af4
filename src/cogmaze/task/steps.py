"""The steps of a trial, where a table has a row for each trial and a column for each step."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from cogmaze.errors import CogmazeError, listing
from cogmaze.task.maze import Maze

_COLUMN = re.compile(r"\{([^{}]+)\}")


@dataclass(frozen=True)
class TrialStep:
    """A feeder or a chance node that every trial comes to, named as in ``"{state2}{choice2}"``.

    Attributes
    ----------
    column
        The column that no earlier step has read, if there is one.
    words
        For each node that it can be, what that column then says.
    """

    pattern: str
    column: str | None
    words: dict[str, str]

    def node(self, cells: Mapping[str, str]) -> str:
        """Return the node that a row's cells name at this step."""
        return _COLUMN.sub(lambda found: cells[found[1]], self.pattern)


def next_stops(maze: Maze) -> dict[str, set[str]]:
    """Return the feeders and chance nodes that can come straight after each."""
    stops: dict[str, set[str]] = defaultdict(set)
    for route in maze.routes:
        stop = maze.intended(route)[-1]
        stops[route[0]].add(stop)
        if stop in maze.chance:
            stops[stop].add(route[-1])
    return stops


def list_steps(maze: Maze, patterns: Sequence[str], starts: Iterable[str]) -> tuple[TrialStep, ...]:
    """Return a trial's steps, after checking each pattern against the nodes that can come."""
    steps: list[TrialStep] = []
    known: dict[str, list[str]] = {}
    stops = next_stops(maze)
    possible = set(starts)
    for pattern in patterns:
        new = [column for column in _COLUMN.findall(pattern) if column not in known]
        if len(new) > 1:
            raise CogmazeError(f'"{pattern}" reads two new columns. Give each a step of its own.')
        nodes = sorted(possible, key=maze.index.__getitem__)
        shape = _shape(pattern, known)
        matches = {node: re.fullmatch(shape, node) for node in nodes}
        words = {node: found[1] if new else "" for node, found in matches.items() if found}
        if not words or (steps and len(words) < len(nodes)):
            raise CogmazeError(
                f'"{pattern}" does not fit all that can come at that step ({listing(nodes)}). '
                'List the start, then each chance node and feeder, as in ["start", "{choice}"].'
            )
        known |= {column: list(words.values()) for column in new}
        if steps:
            _check_ways(maze, steps[-1].words)
        steps.append(TrialStep(pattern, new[0] if new else None, words))
        possible = set().union(*(stops[node] for node in words if node not in maze.goals))
    if maze.chance & steps[-1].words.keys():
        raise CogmazeError("the last step is a chance node. Add one for where it leads.")
    return tuple(steps)


def _check_ways(maze: Maze, origins: Iterable[str]) -> None:
    """Check that the junctions after each origin follow from the stops on either side.

    A row of a trial table names only the stops.
    """
    for origin in filter(maze.is_feeder, origins):
        for way in (maze.intended(maze.routes[i]) for i in maze.routes_from[maze.index[origin]]):
            if maze.junctions_between(origin, way[-1]) != way[1:-1]:
                raise CogmazeError(
                    f'a row could not show that the way from "{origin}" to "{way[-1]}" was '
                    f"{' '.join(way)}. Make one of its junctions a feeder, and a step."
                )


def _shape(pattern: str, known: Mapping[str, Sequence[str]]) -> str:
    """Return a regular expression for a step's nodes, which captures its new column."""
    parts = _COLUMN.split(pattern)
    parts[::2] = map(re.escape, parts[::2])
    parts[1::2] = (
        f"(?:{'|'.join(map(re.escape, known[column]))})" if column in known else "(.+)"
        for column in parts[1::2]
    )
    return "".join(parts)
