"""Drawing many subjects' figures in several processes, since Matplotlib holds up other threads.

They are plain subprocesses. `multiprocessing` would run a user's script again in each.
"""

import logging
import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain
from typing import Any

from cogmaze.report.gallery import Drawing, Gallery
from cogmaze.report.illustrations import Detail, draw_subject
from cogmaze.report.verdict import Verdict
from cogmaze.study.results.outcomes import Results

logger = logging.getLogger("cogmaze")

LEAST_SHARE = 25
"""With fewer subjects than this, a process would take as long to start as to draw."""


@contextmanager
def drawing_ahead(
    gallery: Gallery, results: Results, details: Mapping[str, Detail], cores: int
) -> Iterator[None]:
    """By the end, a gallery has the subjects' drawings. It will itself make any that it lacks."""
    count = max(min(cores, len(details) // LEAST_SHARE), 1)
    own, *others = (dict(list(details.items())[i::count]) for i in range(count))
    with ThreadPoolExecutor(count) as pool:
        answers = pool.map(_ask, [pickle.dumps((_only(results, each), each)) for each in others])
        yield
        for drawings in chain([_draw(results, own)] if others else [], answers):
            gallery.drawings |= drawings


def _only(results: Results, names: Mapping[str, Detail]) -> Results:
    tables = {
        name: table[table["subject"].isin(list(names))] if "subject" in table else table
        for name, table in results.tables.items()
    }
    # Drawing needs none of these, and they would be slow or impossible to send.
    bare: dict[str, Any] = {"render": None, "data": replace(results.data, subjects=()), "rules": ()}
    return replace(results, tables=tables, **bare)


def _ask(request: bytes) -> dict[tuple[Any, ...], Drawing]:
    command = [sys.executable, "-P", "-m", __name__]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    try:
        done = subprocess.run(
            command, input=request, env=environment, capture_output=True, check=True
        )
        return pickle.loads(done.stdout)
    except Exception as error:
        # A terminal sends Ctrl-C to that process too.
        if getattr(error, "returncode", 0) != -signal.SIGINT:
            logger.warning(f"A second process could not draw, so the report is slower: {error}")
        return {}


def _draw(results: Results, details: Mapping[str, Detail]) -> dict[tuple[Any, ...], Drawing]:
    gallery = Gallery()
    for name, detail in details.items():
        draw_subject(gallery, Verdict(results, name), detail)
    return gallery.drawings


if __name__ == "__main__":
    pickle.dump(_draw(*pickle.load(sys.stdin.buffer)), sys.stdout.buffer)
