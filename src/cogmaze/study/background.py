"""The parts that a subject's model may gain without being asked for."""

from collections.abc import Iterator
from typing import NamedTuple

from cogmaze.models.catalogue import Catalogue
from cogmaze.models.parts import Part


class Extras(NamedTuple):
    learners: tuple[Part, ...]
    """At most one of these is added."""
    background: tuple[Part, ...]
    """These see no rewards. Coarse biases come first, so that finer ones add only what is left."""

    @property
    def parts(self) -> tuple[Part, ...]:
        return (*self.learners, *self.background)


def list_extras(catalogue: Catalogue) -> Extras:
    names = (_second_learners(catalogue), _background(catalogue))
    return Extras(*(tuple(map(catalogue.part, each)) for each in names))


def _state_views(catalogue: Catalogue) -> list[str]:
    task = catalogue.task
    memories = sorted({1, *(memory for memory in task.file.memory if memory)})
    return [f"@{memory}" for memory in memories] + ["@1:cue"] * bool(task.cues)


def _second_learners(catalogue: Catalogue) -> Iterator[str]:
    task = catalogue.task
    views = [
        *_state_views(catalogue),
        *["@place"] * (not task.file.trials),
        *["@mirror"] * bool(task.mirror),
    ]
    yield from (f"Q{view}" for view in views)
    yield "WSLS@1"


def _background(catalogue: Catalogue) -> Iterator[str]:
    task, (_, *richer) = catalogue.task, _state_views(catalogue)
    yield from (f"habit{view}" for view in ("@1", *richer))
    yield "habit2@1"
    if not task.file.trials:
        has_geometry = task.positions.keys() >= set(task.maze.nodes)
        yield from ("habit@place", *["habit@mirror"] * bool(task.mirror))
        yield from ("bias@distance", "bias@turn") if has_geometry else ()
        yield from ("bias@back", "bias@visited", "bias@place", *["bias@mirror"] * bool(task.mirror))
    yield from ("bias", *(f"bias{view}" for view in richer), "lapse")
