"""Answering a kernel's questions about the levels of views, by calling their features."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from cogmaze.arrays import boundaries
from cogmaze.data.subject import Subject
from cogmaze.engine.decisions import NONE, list_decisions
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
    """

    walk: Walk

    def __init__(self, task: Task, places: Places, views: Sequence[View]) -> None:
        self.task, self.views = task, views
        self.decisions = list_decisions(task, places)
        self.numbers: list[dict[tuple[Level, ...], int]] = [{} for _ in views]
        self._n_keys = 0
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
            np.zeros((self.decisions.most_options, 2), np.int64),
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
            self.decisions.nodes,
            self.decisions.at_feeder,
            self.decisions.route_actions,
            first_piece,
            np.append(subject.start, NONE)[first_piece[:-1]],
            cells,
            bool(self.task.file.trials),
        )

    @property
    def capacity(self) -> int:
        """How many levels of each view there is room for."""
        return self.levels.entry.shape[1]

    def answer(self) -> None:
        """Work out the levels that a kernel has asked about."""
        levels = self.levels
        v, decision, previous = levels.question.tolist()
        known, numbers = self._recall(v, decision, previous), self.numbers[v]
        n_options = self.decisions.actions["n_options"][decision]
        for action, (place, visited) in enumerate(levels.answers[:n_options].tolist(), decision):
            if levels.level[place] == UNKNOWN:
                known["visited"] = bool(visited)
                level = self.views[v].level(known, self.decisions.named[action][1])
                levels.level[place] = (
                    NONE if level is None else numbers.setdefault(level, len(numbers))
                )
                self._n_keys += 1
        if len(numbers) > self.capacity:
            entry = np.pad(levels.entry, ((0, 0), (0, 2 * len(numbers))))
            self.levels = self.levels._replace(entry=entry)
        if 2 * (self._n_keys + self.decisions.most_options) > len(levels.keys):
            keys, level = self._hash_table(self._n_keys)
            self.levels = self.levels._replace(keys=keys, level=level)
            move_keys(levels.keys, levels.level, self.levels)

    def _hash_table(self, n_keys: int) -> tuple[np.ndarray, np.ndarray]:
        size = 4 << (n_keys + self.decisions.most_options).bit_length()
        return np.zeros(size, np.uint64), np.full(size, UNKNOWN)

    def _recall(self, v: int, decision: int, previous: int) -> dict[str, Any]:
        """Return the attributes of the `History` at a decision."""
        _, piece, _, _, _, *sequences = self.walk.history[0].item()
        feeders, routes, outcomes = ([i for i in s.tolist()[::-1] if i != NEVER] for s in sequences)
        task, named = self.task, self.decisions.named
        columns = enumerate(self.views[v].columns, self.levels.views["first_column"][v])
        return {
            "task": task,
            "passed": named[decision][0],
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
