"""Small builders that many tests share."""

import contextlib
import io
import re
import sys
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import numpy as np
import oracle

import cogmaze
from cogmaze.cli import main
from cogmaze.data.pieces import LOST, Visits, cut_into_pieces
from cogmaze.task.task import Task

ROOT = Path(__file__).parents[1]
ARL = ROOT / "examples/average_reward.py"
ACTOR_CRITIC = ROOT / "examples/actor_critic.py"


def task_from(text):
    return Task(text, Path("maze.toml"))


def run(*arguments):
    """Run the command line in this process. Any exception but an exit fails the test."""
    out, err = io.StringIO(), io.StringIO()
    with (
        mock.patch.object(sys, "argv", ["cogmaze", *map(str, arguments)]),
        contextlib.redirect_stdout(out),
        contextlib.redirect_stderr(err),
    ):
        try:
            main()
        except SystemExit as stop:
            code = stop.code or 0
    if isinstance(code, str):
        err.write(code)
        code = 1
    return SimpleNamespace(code=code, out=out.getvalue(), err=err.getvalue())


def subject_from(task, sessions):
    """Make a subject, without screening, of sessions in the form that `oracle` describes."""
    rows = [
        (number, *visit)
        for number, session in enumerate(sessions)
        for visit in _as_visits(task, [(*row, {})[:4] for row in session])
    ]
    session, node, duration, reward, cells = zip(*rows, strict=True)
    zeros, blank = np.zeros(len(rows), dtype=np.int64), np.full(len(rows), np.nan)
    index = np.array([task.maze.index.get(name, LOST) for name in node])
    numbers = (np.array(column, dtype=float) for column in (duration, reward))
    cue = np.array([task.cues.index(c[task.file.trials.cue]) if task.cues else 0 for c in cells])
    lines = np.arange(len(rows))
    closed = [tuple(task.maze.index[n] for n in sorted(oracle.shut_by(c))) for c in cells]
    layouts = tuple(dict.fromkeys([(), *closed]))
    protocol = {
        "trial": np.array([int(c.get("trial", 0)) for c in cells]),
        "layout": np.array(list(map(layouts.index, closed))),
        "forced": np.array([c.get("forced") == "1" for c in cells]),
        "fresh": np.array([int(c.get("fresh", 0)) for c in cells]),
    }
    visits = Visits(np.array(session), index, *numbers, cue, zeros, lines, blank, blank, **protocol)
    labels = tuple(map(str, range(len(sessions))))
    subject = cut_into_pieces(task, "rat", labels, visits, "durations")[0]
    others = [name for name in cells[0] if name not in (*task.columns, *protocol, "closed")]
    columns = {name: tuple(sorted({row[name] for row in cells})) for name in others}
    codes = np.array([[columns[n].index(row[n]) for n in others] for row in cells], np.int64)
    contexts = (tuple(task.context_columns.values()),)
    codes = codes[subject.last_row]
    return replace(subject, contexts=contexts, columns=columns, cells=codes, layouts=layouts)


def _as_visits(task, rows):
    if not task.file.trials:
        yield from rows
        return
    yield "start", 0, 0, rows[0][3]
    for choice, duration, reward, cells in rows:
        yield choice or "?", duration, 0, cells
        yield "start", 0, reward, cells


def model_of(name, task="tmaze", **options):
    return cogmaze.Options(**options).catalogue(cogmaze.load_task(task)).model(name)


def simulated(model, task="tmaze", **options):
    return cogmaze.read_visits(cogmaze.simulate(model, task, **options), task)


def blocks(page, language):
    """Return the code blocks of a page of the docs."""
    text = (ROOT / f"docs/{page}.md").read_text(encoding="utf-8")
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)
