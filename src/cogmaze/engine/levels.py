"""Answering a kernel's questions about the levels of views, by calling their features."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import accumulate, compress
from typing import Any

import numpy as np

from cogmaze.data.subject import Subject
from cogmaze.engine.decisions import NONE, list_decisions, list_offers
from cogmaze.engine.kernels.entries import READS, UNKNOWN, Levels, move_keys
from cogmaze.engine.kernels.walk import HISTORY, NEVER, Log, Walk
from cogmaze.engine.threads import ThreadCache
from cogmaze.errors import CogmazeError
from cogmaze.task.arena import GOAL
from cogmaze.task.levels import check_spellings
from cogmaze.task.representation import Places
from cogmaze.task.task import Task
from cogmaze.task.views import Level, View, spell_level

FIRST_CAPACITY = 64
TASKS_KEPT = 8
MAX_KEYS_KEPT = 1_000_000
"""With a long memory in a large maze every run meets new states, and few are worth keeping."""


class Memo:
    """What features have said in one task. A thread keeps it, for all its maps and subjects.

    Attributes
    ----------
    numbers
        For each view, the number of each level seen so far.
    labels
        The same for each column.
    """

    def __init__(self, task: Task) -> None:
        self.task = task
        self.n_keys = 0
        self.numbers: dict[View, dict[tuple[Level, ...], int]] = {}
        self.labels: dict[str, dict[str, int]] = defaultdict(dict)
        self.keys = np.zeros(0, np.uint64)
        self.level = np.zeros(0, np.int64)
        self._reads: dict[View, tuple[int, ...]] = {}
        self._as_first_met: dict[tuple[View, tuple[Level, ...]], tuple[Level, ...]] = {}

    @property
    def is_overgrown(self) -> bool:
        return self.n_keys > MAX_KEYS_KEPT

    def reads(self, view: View) -> tuple[int, ...]:
        """Return a view's own fields of READS: its identity, and what it reads of the history."""
        if view not in self._reads:
            self._reads[view] = (
                len(self._reads),
                *map(view.depth, ("feeders", "routes", "outcomes")),
                *map(view.reads, ("previous", "before_previous", "visited")),
            )
        return self._reads[view]

    def check_names(self, view: View, levels: Iterable[tuple[Level, ...] | None]) -> None:
        """Refuse a level whose name would depend on which subject met it first."""
        for level in filter(None, levels):
            first = self._as_first_met.setdefault((view, level), level)
            if len(names := sorted({spell_level(self.task, each) for each in (first, level)})) > 1:
                raise CogmazeError(
                    f'The view {view.name} has one level that is both "{names[0]}" and '
                    f'"{names[1]}". Make its feature return either numbers, or True and False.'
                )

    def make_room(self, n_more: int) -> None:
        """Keep the hash table under half full, with so many more keys."""
        if 2 * (needed := self.n_keys + n_more) > len(self.keys):
            size = 4 << max(needed, FIRST_CAPACITY).bit_length()
            old = (self.keys, self.level)
            self.keys = np.zeros(size, np.uint64)
            self.level = np.full(size, UNKNOWN)
            move_keys(*old, self.keys, self.level)


_memos = ThreadCache(Memo, TASKS_KEPT)


class Observer:
    """Goes with an animal through a subject's sessions, and sees each option in some views."""

    def __init__(self, task: Task, places: Places, views: Sequence[View], subject: Subject) -> None:
        if _memos.get(task).is_overgrown:
            _memos.get.cache_clear()
        self.task = task
        self.places = places
        self.views = views
        self.memo = memo = _memos.get(task)
        self.decisions = list_decisions(task, places)
        self.numbers = [memo.numbers.setdefault(view, {}) for view in views]
        self._columns = [_columns_read(task, view) for view in views]
        first_columns = accumulate(map(len, self._columns), initial=0)
        reads = [
            (*memo.reads(view), first, len(columns), 0)
            for view, columns, first in zip(views, self._columns, first_columns, strict=False)
        ]
        capacity = FIRST_CAPACITY + max(map(len, self.numbers), default=0)
        self.levels = Levels(
            np.array(reads, dtype=READS),
            memo.keys,
            memo.level,
            np.zeros((len(views), capacity), np.int64),
            np.zeros(4, np.int64),
            np.zeros((self.decisions.most_options, 3), np.int64),
        )
        self.catch_up()
        self._watch(subject)

    def _watch(self, subject: Subject) -> None:
        features = (each for view in self.views for each in view.all_features if not each.is_users)
        for name in (name for each in features for name in each.columns):
            if name not in self.task.columns:
                codes, labels = subject.column(self.task, name)
                check_spellings(name, zip(labels, np.bincount(codes).tolist(), strict=False))
        names = [name for columns in self._columns for name in columns]
        cells = np.empty((len(subject.route), len(names)), np.int64)
        for place, name in enumerate(names):
            codes, labels = subject.column(self.task, name)
            known = self.memo.labels[name]
            numbers = [known.setdefault(label, len(known)) for label in labels]
            cells[:, place] = np.take(numbers, codes)
        self._cells = [list(self.memo.labels[name]) for name in names]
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
            subject.fresh,
            subject.animal,
            cells,
            self.task.is_one_step,
            self.task.is_carried,
        )

    @property
    def capacity(self) -> int:
        """How many levels of each view there is room for."""
        return self.levels.entry.shape[1]

    def catch_up(self) -> None:
        """Make room for all that is known by now, which other observers may have added to."""
        memo = self.memo
        most = max(map(len, self.numbers), default=0)
        memo.make_room(self.decisions.most_options)
        if self.levels.keys is not memo.keys:
            self.levels = self.levels._replace(keys=memo.keys, level=memo.level)
        if most > self.capacity:
            entry = np.pad(self.levels.entry, ((0, 0), (0, 2 * most)))
            self.levels = self.levels._replace(entry=entry)

    def answer(self) -> None:
        """Work out the levels that a kernel has asked about."""
        levels = self.levels
        v, n_options, *last_actions = levels.question.tolist()
        asked = levels.answers[:n_options].tolist()
        view = self.views[v]
        numbers = self.numbers[v]
        known = self._recall(v, asked[0][2], last_actions)
        is_new = (levels.level[levels.answers[:n_options, 0]] == UNKNOWN).tolist()
        asked = list(compress(asked, is_new))
        self.memo.n_keys += len(asked)
        for visited in {row[1] for row in asked}:
            rows = [row for row in asked if row[1] == visited]
            actions = [self.decisions.named[row[2]][1] for row in rows]
            found = view.levels(known | {"visited": bool(visited)}, actions)
            if any(each.is_users for each in view.features):
                self.memo.check_names(view, found)
            levels.level[[row[0] for row in rows]] = [
                NONE if level is None else numbers.setdefault(level, len(numbers))
                for level in found
            ]
        self.catch_up()

    def _recall(self, v: int, action: int, last_actions: list[int]) -> dict[str, Any]:
        """Return the attributes of the `History` when an action is on offer."""
        _, piece, *_, feeders, routes, outcomes = self.walk.history[0].item()
        sequences = feeders, routes, outcomes
        feeders, routes, outcomes = ([i for i in s.tolist()[::-1] if i != NEVER] for s in sequences)
        task = self.task
        named = self.decisions.named
        previous, before = (None if i == NONE else named[i][1] for i in last_actions)
        columns = enumerate(self._columns[v], self.levels.views["first_column"][v])
        cells = {name: self._cells[i][self.walk.cells[piece, i]] for i, name in columns}
        goal_moves = task.arena and GOAL in cells
        return {
            "task": task,
            "passed": named[action][0],
            "feeders": tuple(task.maze.feeders[i] for i in feeders),
            "routes": tuple(None if i == NONE else task.route_names[i] for i in routes),
            "outcomes": tuple(map(bool, outcomes)),
            "previous": previous,
            "before_previous": before,
            "current_goals": frozenset([cells[GOAL]]) if goal_moves else task.maze.goals,
            "columns": cells,
        }


def _columns_read(task: Task, view: View) -> tuple[str, ...]:
    """Return a view's columns. In an arena, a column gives the goal."""
    needs_goal = task.arena and view.reads("current_goals") and GOAL not in view.columns
    return (*view.columns, GOAL) if needs_goal else view.columns


def as_log(task: Task, subject: Subject) -> Log:
    first_edge = np.zeros(len(subject.route), np.int64)
    first_edge[subject.regular] = subject.edge_boundaries(task)[:-1]
    return Log(
        *(subject.route, subject.end, subject.reward, subject.ends_episode, subject.unscored),
        *(first_edge, subject.edge_duration, subject.edge_reward),
        np.searchsorted(subject.strays[:, 0], np.arange(len(subject.route) + 1)),
        subject.strays[:, 1].astype(np.int64),
    )
