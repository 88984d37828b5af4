"""Answering a kernel's questions about the levels of views, by calling their features."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import compress
from typing import Any

import numpy as np

from cogmaze.arrays import boundaries
from cogmaze.data.subject import Subject
from cogmaze.engine.decisions import NONE, list_decisions, list_offers
from cogmaze.engine.kernels.entries import UNKNOWN, VIEW, Levels, move_keys
from cogmaze.engine.kernels.walk import HISTORY, NEVER, Log, Walk
from cogmaze.task.representation import Places
from cogmaze.task.task import Task
from cogmaze.task.views import Level, View

FIRST_CAPACITY = 64


class Observer:
    """Goes with an animal through a subject's sessions, and sees each option in some views.

    Attributes
    ----------
    numbers
        For each view, the number of each level seen so far.
    n_keys
        How many cases it has an answer for.
    """

    walk: Walk

    def __init__(self, task: Task, places: Places, views: Sequence[View]) -> None:
        self.task, self.places, self.views = task, places, views
        self.decisions = list_decisions(task, places)
        self.numbers: list[dict[tuple[Level, ...], int]] = [{} for _ in views]
        self.n_keys = 0
        self._labels: dict[str, dict[str, int]] = defaultdict(dict)
        first_columns = boundaries([len(view.columns) for view in views])
        reads = [
            (
                *(view.depth(name) for name in ("feeders", "routes", "outcomes")),
                *(view.reads("previous"), view.reads("visited"), first, len(view.columns), 0),
            )
            for view, first in zip(views, first_columns, strict=False)
        ]
        self.levels = Levels(
            np.array(reads, dtype=VIEW),
            *self._hash_table(FIRST_CAPACITY),
            np.zeros((len(views), FIRST_CAPACITY), np.int64),
            np.zeros(3, np.int64),
            np.zeros((self.decisions.most_options, 3), np.int64),
        )

    def watch(self, subject: Subject) -> None:
        """Go with this subject from now on. What is known of the levels still holds."""
        names = [name for view in self.views for name in view.columns]
        cells = np.empty((len(subject.route), len(names)), np.int64)
        for place, name in enumerate(names):
            (codes, labels), known = subject.column(self.task, name), self._labels[name]
            cells[:, place] = np.array([known.setdefault(each, len(known)) for each in labels])[
                codes
            ]
        self._cells = [list(self._labels[name]) for name in names]
        first_piece = np.searchsorted(subject.session, np.arange(len(subject.sessions) + 1))
        self.walk = Walk(
            np.zeros(1, HISTORY),
            np.zeros(len(self.task.maze.nodes), np.int64),
            self.decisions.actions,
            list_offers(self.task, self.places, subject.layouts),
            self.decisions.nodes,
            self.decisions.at_feeder,
            self.decisions.route_actions,
            first_piece,
            subject.start,
            subject.layout,
            cells,
            self.task.is_one_step,
            self.task.is_carried,
        )

    @property
    def capacity(self) -> int:
        """How many levels of each view there is room for."""
        return self.levels.entry.shape[1]

    def answer(self) -> None:
        """Work out the levels that a kernel has asked about."""
        levels = self.levels
        v, n_options, previous = levels.question.tolist()
        asked = levels.answers[:n_options].tolist()
        known, numbers = self._recall(v, asked[0][2], previous), self.numbers[v]
        is_new = (levels.level[levels.answers[:n_options, 0]] == UNKNOWN).tolist()
        asked = list(compress(asked, is_new))
        for visited in {row[1] for row in asked}:
            rows = [row for row in asked if row[1] == visited]
            actions = [self.decisions.named[row[2]][1] for row in rows]
            levels.level[[row[0] for row in rows]] = [
                NONE if level is None else numbers.setdefault(level, len(numbers))
                for level in self.views[v].levels(known | {"visited": bool(visited)}, actions)
            ]
        self.n_keys += len(asked)
        if len(numbers) > self.capacity:
            entry = np.pad(levels.entry, ((0, 0), (0, 2 * len(numbers))))
            self.levels = self.levels._replace(entry=entry)
        if 2 * (self.n_keys + self.decisions.most_options) > len(levels.keys):
            keys, level = self._hash_table(self.n_keys)
            self.levels = self.levels._replace(keys=keys, level=level)
            move_keys(levels.keys, levels.level, self.levels)

    def _hash_table(self, n_keys: int) -> tuple[np.ndarray, np.ndarray]:
        size = 4 << (n_keys + self.decisions.most_options).bit_length()
        return np.zeros(size, np.uint64), np.full(size, UNKNOWN)

    def _recall(self, v: int, action: int, previous: int) -> dict[str, Any]:
        """Return the attributes of the `History` when an action is on offer."""
        _, piece, _, _, _, _, *sequences = self.walk.history[0].item()
        feeders, routes, outcomes = ([i for i in s.tolist()[::-1] if i != NEVER] for s in sequences)
        task, named = self.task, self.decisions.named
        columns = enumerate(self.views[v].columns, self.levels.views["first_column"][v])
        return {
            "task": task,
            "passed": named[action][0],
            "feeders": tuple(task.maze.feeders[i] for i in feeders),
            "routes": tuple(None if i == NONE else task.route_names[i] for i in routes),
            "outcomes": tuple(map(bool, outcomes)),
            "previous": None if previous == NONE else named[previous][1],
            "columns": {name: self._cells[i][self.walk.cells[piece, i]] for i, name in columns},
        }


def as_log(task: Task, subject: Subject) -> Log:
    first_edge = np.zeros(len(subject.route), np.int64)
    first_edge[subject.regular] = subject.edge_boundaries(task)[:-1]
    return Log(
        *(subject.route, subject.end, subject.reward, subject.ends_episode, subject.unscored),
        *(first_edge, subject.edge_duration, subject.edge_reward),
        np.searchsorted(subject.strays[:, 0], np.arange(len(subject.route) + 1)),
        subject.strays[:, 1].astype(np.int64),
    )
