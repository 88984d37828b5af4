"""Drawing many subjects' figures in several processes, since Matplotlib holds up other threads."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from cogmaze.processes import open_processes
from cogmaze.report.gallery import Drawing, Gallery
from cogmaze.report.illustrations import Detail, draw_subject
from cogmaze.report.subject_summary import SubjectSummary
from cogmaze.study.results.outcomes import Results

LEAST_SHARE = 25
"""With fewer subjects than this, a process would take as long to start as to draw."""


@contextmanager
def drawing_ahead(
    gallery: Gallery, results: Results, details: Mapping[str, Detail], cores: int
) -> Iterator[None]:
    """By the end, a gallery has the subjects' drawings. It will itself make any that it lacks."""
    if (count := min(cores, len(details) // LEAST_SHARE)) < 2:
        yield
        return
    own, *others = (dict(list(details.items())[i::count]) for i in range(count))
    with open_processes(len(others)) as executor:
        futures = [executor.submit(_draw, _only(results, share), share) for share in others]
        yield
        gallery.drawings |= _draw(results, own)
        for future in futures:
            if not future.exception():
                gallery.drawings |= future.result()


def _only(results: Results, names: Mapping[str, Detail]) -> Results:
    tables = {
        name: table[table["subject"].isin(list(names))] if "subject" in table else table
        for name, table in results.tables.items()
    }
    # Drawing needs none of these, and they would be slow or impossible to send.
    bare: dict[str, Any] = {"render": None, "data": replace(results.data, subjects=()), "rules": ()}
    return replace(results, tables=tables, **bare)


def _draw(results: Results, details: Mapping[str, Detail]) -> dict[tuple[Any, ...], Drawing]:
    gallery = Gallery()
    for name, detail in details.items():
        draw_subject(gallery, SubjectSummary(results, name), detail)
    return gallery.drawings
