"""The views that a search covers, and which of them the data cannot tell apart."""

from collections.abc import Sequence
from functools import lru_cache

from cogmaze.checksum import checksum
from cogmaze.data.subject import Subject
from cogmaze.engine.tape import record_view
from cogmaze.models.catalogue import Catalogue
from cogmaze.task.representation import Places
from cogmaze.task.task import Task
from cogmaze.task.views import View


def list_other_views(catalogue: Catalogue) -> list[View]:
    """Return those beside the views of states. Of two that are alike, the first gives the name."""
    task = catalogue.task
    names = ["place", "segment", *["mirror"] * bool(task.mirror)]
    names += [*["turn", "distance"] * task.has_positions, "back", "visited"]
    return [] if catalogue.paper else list(map(catalogue.view, names))


def first_alike(
    task: Task, subjects: Sequence[Subject], places: Places, view: View, views: Sequence[View]
) -> View:
    """Return the first of some views that sorts every subject's options just as this one does."""
    for other in views:
        pairs = ((_sorting(task, s, places, v) for v in (view, other)) for s in subjects)
        if other == view or all(own == others for own, others in pairs):
            return other
    return view


@lru_cache(maxsize=4096)
def _sorting(task: Task, subject: Subject, places: Places, view: View) -> str:
    """Entries are numbered as they are met, so two views that sort alike have equal ones."""
    seen = record_view(task, subject, places, view)
    tells_options_apart = (seen.entries[seen.steps["position"] - 1] > 1).any()
    return checksum(seen.entries) if tells_options_apart else ""
