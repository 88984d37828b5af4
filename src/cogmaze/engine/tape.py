"""Recording a subject's steps under a map, with each option's entry in a view."""

import threading
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from cogmaze.data.subject import IRREGULAR, Subject
from cogmaze.engine.decisions import NONE, list_decisions
from cogmaze.engine.kernels.entries import UNMET, Entries, record, room_for
from cogmaze.engine.kernels.walk import STEP
from cogmaze.engine.levels import Observer, as_log
from cogmaze.task.representation import Places
from cogmaze.task.task import Task
from cogmaze.task.views import Level, View

RECORDINGS_KEPT = 48


class Recording(NamedTuple):
    steps: np.ndarray
    entries: Entries
    levels: list[tuple[Level, ...]]
    """The level of each entry from 1 on."""


def record_view(task: Task, subject: Subject, places: Places, view: View) -> Recording:
    """Return a recording. A thread works on one subject for a while, so it keeps its last few."""
    return _kept.recordings(task, subject, places, view)


def _record(task: Task, subject: Subject, places: Places, view: View) -> Recording:
    observer, log = _kept.observers(task, places, (view,)), as_log(task, subject)
    observer.watch(subject)
    observer.levels.entry[:] = observer.levels.views["n_met"] = UNMET
    n_steps, n_positions = _count_steps(task, subject, places)
    steps, entries = np.empty(n_steps, STEP), np.full((1, n_positions), NONE, np.int32)
    t = 0
    while (t := record(observer.levels, observer.walk, log, steps, entries, t)) < n_steps:
        observer.answer()
    entry, levels = observer.levels.entry[0], list(observer.numbers[0])
    met = np.flatnonzero(entry)
    return Recording(steps, entries[0], [levels[i] for i in met[np.argsort(entry[met])]])


def _count_steps(task: Task, subject: Subject, places: Places) -> tuple[int, int]:
    """Return how many steps there are, and the length of a view's entries."""
    decisions = list_decisions(task, places)
    taken = decisions.route_actions[subject.route[subject.regular]]
    left = decisions.at_feeder[subject.start[subject.route == IRREGULAR]]
    n_options = decisions.actions["n_options"][np.concatenate([taken[taken != NONE], left])]
    n_options = np.append(n_options, np.zeros(len(subject.sessions), np.int64))
    return len(n_options), 1 + int(room_for.py_func(n_options).sum())  # type: ignore[attr-defined]


class _Kept(threading.local):
    def __init__(self) -> None:
        self.recordings = lru_cache(RECORDINGS_KEPT)(_record)
        self.observers = lru_cache(RECORDINGS_KEPT)(Observer)


_kept = _Kept()
