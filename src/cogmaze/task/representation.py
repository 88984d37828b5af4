"""Representations: where an animal decides and what its first rule tells apart, and their names."""

from dataclasses import dataclass, replace
from functools import cache, lru_cache
from itertools import pairwise

from cogmaze.errors import CogmazeError, look_up
from cogmaze.task.features import from_column, remembering
from cogmaze.task.maze import Approach, Maze, Route
from cogmaze.task.task import Task
from cogmaze.task.views import View

Places = frozenset[Approach]
"""A map: the approaches at which an animal decides, besides at feeders."""


@dataclass(frozen=True)
class Representation:
    """A map, with the view of a model's first rule."""

    map_name: str
    places: Places
    view: View

    @property
    def name(self) -> str:
        return self.map_name + view_suffix(self.view)

    def listed(self, separator: str) -> str:
        """List the places of decision."""
        return separator.join(sorted(f"{origin}>{junction}" for origin, junction in self.places))


def state_view(task: Task, memory: int = 1, cued: bool = False) -> View:
    """Return the view of (state, action) pairs, with this many feeders remembered."""
    view = _view_remembering(memory)
    return with_cue(task, view) if cued else view


@cache
def _view_remembering(memory: int) -> View:
    return View((remembering(memory),))


def with_cue(task: Task, view: View, cued: bool = True) -> View:
    """Return a view with the task's cue as a further feature, or without it if not `cued`."""
    column = task.file.trials and task.file.trials.cue
    if cued and not column:
        raise CogmazeError(f'":cue" needs a cue, and the task "{task.name}" names none.')
    return replace(view, cue=from_column(column) if cued else None)


def view_suffix(view: View) -> str:
    """Return a view's name as it follows a map's. The default, a memory of 1, is left out."""
    return view.name.removeprefix("@1") if view.features == (remembering(1),) else view.name


def represent(task: Task, places: Places, view: View) -> Representation:
    """Return the representation with these places, under the task's name for them if any."""
    listed = "at_" + "_".join(sorted(_spell(task, place) for place in places))
    name = next((name for name, known in task.maps.items() if known == places), listed)
    return Representation(name, places, view)


def find_map(task: Task, name: str, view: View) -> Representation:
    """Look up a map such as ``Turns`` or ``at_B-A_LF-A``."""
    if name.casefold().startswith("at_"):
        known = {_spell(task, approach): approach for approach in task.maze.approaches}
        places = (known[look_up(part, known, "approach")] for part in name[3:].split("_"))
        return represent(task, frozenset(places), view)
    name = look_up(name, task.maps, "representation")
    return Representation(name, task.maps[name], view)


def cut(route: Route, places: Places) -> list[tuple[Route, Route]]:
    """Cut an intended route into actions, as pairs of (nodes passed so far, the action's nodes)."""
    cuts = [i for i in range(1, len(route) - 1) if (route[i - 1], route[i]) in places]
    return [(route[: a + 1], route[a : b + 1]) for a, b in pairwise([0, *cuts, len(route) - 1])]


def simplest_equivalent(task: Task, places: Places, view: View) -> View:
    """Replace memory 0 by memory 1 in a view, where both tell the same states apart.

    They do if the way into each place of decision shows which feeder the animal came from.
    """
    if remembering(0) not in view.features or not _ways_in_are_unique(task.maze, places):
        return view
    features = (remembering(1) if each == remembering(0) else each for each in view.features)
    return replace(view, features=tuple(features))


@lru_cache(maxsize=1024)
def _ways_in_are_unique(maze: Maze, places: Places) -> bool:
    passed = {
        before for route in map(maze.intended, maze.routes) for before, _ in cut(route, places)
    }
    return len({before[-2:] for before in passed}) == len(passed)


def _spell(task: Task, approach: Approach) -> str:
    return "-".join(map(task.spell, approach))
