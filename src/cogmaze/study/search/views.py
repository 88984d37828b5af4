"""The views that a search covers, and which of them the data cannot tell apart."""

from cogmaze.checksum import checksum
from cogmaze.data.subject import Subject
from cogmaze.engine.tape import record_view
from cogmaze.models.catalogue import Catalogue
from cogmaze.task.representation import Places
from cogmaze.task.task import Task
from cogmaze.task.views import View


def list_other_views(catalogue: Catalogue) -> list[View]:
    """Return the built-in views beside those of states, the plainest first."""
    task = catalogue.task
    names = ["place", "segment"]
    if task.mirror:
        names.append("mirror")
    if task.has_positions:
        names += ["turn", "distance"]
    names += ["back", "visited"]
    return list(map(catalogue.view, names))


def sorting(task: Task, subject: Subject, places: Places, view: View) -> str:
    """Return a key that is equal for views which sort a subject's options alike.

    It is empty if the view never tells two options apart.
    """
    seen = record_view(task, subject, places, view)
    tells_options_apart = (seen.entries[seen.steps["position"] - 1] > 1).any()
    # Entries are numbered as they are met, whatever their levels are called.
    return checksum(seen.entries) if tells_options_apart else ""
