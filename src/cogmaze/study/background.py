"""The parts that a subject's model may gain without being asked for."""

from typing import NamedTuple

from cogmaze.models.catalogue import Catalogue
from cogmaze.models.parts import Part


class Extras(NamedTuple):
    learners: tuple[Part, ...]
    """At most one of these is added. The rest are the background, and see no rewards."""
    habits: tuple[Part, ...]
    coarse_biases: tuple[Part, ...]
    """Those with a few levels, which say something of the maze as a whole."""
    fine_biases: tuple[Part, ...]
    """Those with a level for each action."""
    lapse: tuple[Part, ...]

    @property
    def parts(self) -> tuple[Part, ...]:
        return sum(self, ())


def list_extras(catalogue: Catalogue) -> Extras:
    task, (_, *richer) = catalogue.task, (states := _state_views(catalogue))
    in_maze = [] if task.file.trials else ["@place", *["@mirror"] * bool(task.mirror)]
    geometry = ["@distance", "@turn"] * task.has_positions
    coarse = ["@back", *geometry, "@visited", "@place"] if in_maze else []
    names = (
        [*(f"Q{view}" for view in (*states, *in_maze)), "WSLS@1"],
        [*(f"habit{view}" for view in (*states, *in_maze)), "habit2@1"],
        [f"bias{view}" for view in coarse],
        [f"bias{view}" for view in (*in_maze[1:], "", *richer)],
        ["lapse"],
    )
    return Extras(*(tuple(map(catalogue.part, each)) for each in names))


def _state_views(catalogue: Catalogue) -> list[str]:
    task = catalogue.task
    memories = sorted({1, *(memory for memory in task.file.memory if memory)})
    return [f"@{memory}" for memory in memories] + ["@1:cue"] * bool(task.cues)
