"""Representations: where an animal decides and what it remembers, and their names."""

import re
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

from cogmaze.errors import CogmazeError, look_up
from cogmaze.task.maze import Approach, Maze, Route
from cogmaze.task.schema import MAX_MEMORY
from cogmaze.task.task import Task

MAX_HISTORIES = 100_000

History = tuple[int, ...]
"""The last feeders visited, the latest last."""


@dataclass(frozen=True)
class Representation:
    """A set of places of decision, a number of feeders remembered, and whether the cue counts."""

    map_name: str
    places: frozenset[Approach]
    memory: int = 1
    cued: bool = False

    @property
    def name(self) -> str:
        return self.map_name + state_suffix(self.memory, self.cued)

    def listed(self, separator: str) -> str:
        """List the places of decision."""
        return separator.join(sorted(f"{origin}>{junction}" for origin, junction in self.places))


def state_suffix(memory: int, cued: bool) -> str:
    return (f"@{memory}" if memory != 1 else "") + (":cue" if cued else "")


def represent(
    task: Task, places: frozenset[Approach], memory: int = 1, cued: bool = False
) -> Representation:
    """Name a set of places: as the task does, or else by listing them."""
    listed = "at_" + "_".join(sorted(_spell(task, place) for place in places))
    name = next((name for name, known in task.maps.items() if known == places), listed)
    return Representation(name, places, memory, cued)


def parse_representation(task: Task, name: str) -> Representation:
    """Read a name such as ``Turns``, ``Paths@2``, ``Paths:cue`` or ``at_B-A_LF-A``."""
    match = re.fullmatch(r"([^@:]+)(?:@(\d+))?(:cue)?", name, re.IGNORECASE)
    if not match:
        raise CogmazeError(
            f'"{name}" is not a representation. Write it as Turns, Turns@2 or Turns@2:cue.'
        )
    map_name, memory, cued = match[1], check_memory(int(match[2] or 1)), bool(match[3])
    if cued and not task.cues:
        raise CogmazeError(f'"{name}" needs a cue, and the task "{task.name}" names none.')
    if map_name.casefold().startswith("at_"):
        known = {_spell(task, approach): approach for approach in task.maze.approaches}
        places = (known[look_up(part, known, "approach")] for part in map_name[3:].split("_"))
        return represent(task, frozenset(places), memory, cued)
    map_name = look_up(map_name, task.maps, "representation")
    return Representation(map_name, task.maps[map_name], memory, cued)


def check_memory(memory: int) -> int:
    if not 0 <= memory <= MAX_MEMORY:
        raise CogmazeError(f"Memory must be from 0 to {MAX_MEMORY} feeders, not {memory}.")
    return memory


def cut(route: Route, places: frozenset[Approach]) -> list[tuple[Route, Route]]:
    """Cut a route into actions. Each comes after the nodes passed when it is chosen."""
    cuts = [i for i in range(1, len(route) - 1) if (route[i - 1], route[i]) in places]
    return [(route[: a + 1], route[a : b + 1]) for a, b in pairwise([0, *cuts, len(route) - 1])]


def essence(task: Task, representation: Representation) -> tuple[object, ...]:
    """Return a key that is equal for representations which no data could tell apart."""
    places, memory = representation.places, representation.memory
    if memory == 0:
        passed = {before for route in task.maze.routes for before, _ in cut(route, places)}
        if len({before[-2:] for before in passed}) == len(passed):
            memory = 1
    return places, memory, representation.cued


@lru_cache(maxsize=16)
def possible_histories(maze: Maze, memory: int) -> tuple[History, ...]:
    """Return every history that routes can make, the short ones of a session's start included."""
    histories: list[History] = [(feeder,) for feeder in range(len(maze.feeders))]
    ends = [sorted({maze.index[maze.routes[r][-1]] for r in rs}) for rs in maze.routes_from]
    for history in histories:
        if len(history) < memory:
            histories += [(*history, end) for end in ends[history[-1]]]
        if len(histories) > MAX_HISTORIES:
            raise CogmazeError(
                f"Remembering {memory} feeders in this maze makes more than {MAX_HISTORIES:,} "
                "states. Use a shorter memory."
            )
    return tuple(histories)


def _spell(task: Task, approach: Approach) -> str:
    return "-".join(map(task.spell, approach))
