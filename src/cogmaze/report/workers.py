"""Drawing many subjects' figures in several processes, since Matplotlib holds up other threads.

They are plain subprocesses. `multiprocessing` would run a user's script again in each.
"""

import logging
import os
import pickle
import subprocess
import sys
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any

from cogmaze.report.gallery import Drawing, Gallery
from cogmaze.report.illustrations import Detail, draw_subject
from cogmaze.report.verdict import Verdict
from cogmaze.study.results import Results

logger = logging.getLogger("cogmaze")

LEAST_SHARE = 25
"""With fewer subjects than this, a process would take as long to start as to draw."""


def draw_ahead(
    gallery: Gallery, results: Results, details: Mapping[str, Detail], cores: int
) -> None:
    """Give a gallery the drawings that it will be asked for. It makes any that are missing."""
    if (count := min(cores, len(details) // LEAST_SHARE)) < 2:
        return
    own, *others = (dict(list(details.items())[i::count]) for i in range(count))
    with ThreadPoolExecutor(len(others)) as pool:
        answers = pool.map(_ask, [pickle.dumps((_only(results, s), s)) for s in others])
        gallery.drawings |= _draw(results, own).drawings
        for drawings in answers:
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
        logger.warning(f"A second process could not draw figures, so that will be slower: {error}")
        return {}


def _draw(results: Results, details: Mapping[str, Detail]) -> Gallery:
    gallery = Gallery()
    for name, detail in details.items():
        draw_subject(gallery, Verdict(results, name), detail)
    return gallery


if __name__ == "__main__":
    pickle.dump(_draw(*pickle.load(sys.stdin.buffer)).drawings, sys.stdout.buffer)
