"""Recording a subject's steps under a map, with each option's entry in a view."""

from dataclasses import dataclass, field
from functools import cached_property, partial

import numpy as np

from cogmaze.arrays import Ints, boundaries
from cogmaze.data.subject import IRREGULAR, Subject
from cogmaze.engine.agent import BiasSpec
from cogmaze.engine.decisions import NONE, list_decisions, list_offers
from cogmaze.engine.kernels.entries import Entries, record, room_for
from cogmaze.engine.kernels.walk import STEP, UNSCORED
from cogmaze.engine.levels import Observer, as_log
from cogmaze.engine.threads import ThreadCache
from cogmaze.task.representation import Places
from cogmaze.task.task import Task
from cogmaze.task.views import Level, View, rank_level

MAPS_KEPT = 48
VIEWS_KEPT = 256
# The options in a stretch of steps. With fewer, the calls to the learners would take more time.
STRETCH = 128


@dataclass(eq=False)
class MapRecord:
    """A subject's steps under one map, which all views share."""

    steps: np.ndarray
    n_positions: int
    """The length of a view's entries."""

    @cached_property
    def n_scored_options(self) -> int:
        """How many options there are in all the scored choices that had more than one."""
        steps = self.steps
        is_scored = (steps["chosen"] != NONE) & (steps["ends"] & UNSCORED == 0)
        return int(steps["n_options"].sum(where=is_scored & (steps["n_options"] > 1)))

    @cached_property
    def stretches(self) -> Ints:
        """The boundaries of the stretches of steps that a learner goes through at a time."""
        # The last step has no options, so it never begins a stretch: there are fewer than steps.
        offered = boundaries(self.steps["n_options"])[:-2]
        return np.append(np.flatnonzero(np.diff(offered // STRETCH, prepend=-1)), len(self.steps))


@dataclass(eq=False)
class ViewRecord:
    """Each option's entry in one view, at a subject's steps under one map."""

    task: Task
    steps: np.ndarray
    entries: Entries
    levels: list[tuple[Level, ...]]
    """The level of each entry from 1 on."""
    _named: dict[BiasSpec, tuple[list[str], list[str]]] = field(default_factory=dict)

    @property
    def choices(self) -> np.ndarray:
        """The steps at which something was chosen."""
        return self.steps.compress(self.steps["chosen"] != NONE)

    def parameters_of(self, bias: BiasSpec) -> tuple[list[str], list[str]]:
        """Return the names of a bias's parameters: by entry, and in the order of their levels."""
        if bias not in self._named:
            names = {level: bias.parameter(self.task, level) for level in self.levels}
            in_order = sorted(names, key=partial(rank_level, self.task))
            self._named[bias] = list(names.values()), [names[level] for level in in_order]
        return self._named[bias]


def record_map(task: Task, subject: Subject, places: Places) -> MapRecord:
    """Return a subject's steps under a map. Each thread caches its latest."""
    return _maps.get(task, subject, places)


def record_view(task: Task, subject: Subject, places: Places, view: View) -> ViewRecord:
    """Return a subject's entries under a map and a view. Each thread caches its latest."""
    return _views.get(task, subject, places, view)


def _record_map(task: Task, subject: Subject, places: Places) -> MapRecord:
    n_steps, n_positions = _count_steps(task, subject, places)
    steps, _ = _follow(Observer(task, places, (), subject), subject, n_steps, n_positions)
    return MapRecord(steps, n_positions)


def _record_view(task: Task, subject: Subject, places: Places, view: View) -> ViewRecord:
    on_map = record_map(task, subject, places)
    observer = Observer(task, places, (view,), subject)
    _, entries = _follow(observer, subject, len(on_map.steps), on_map.n_positions)
    entry = observer.levels.entry[0]
    levels = list(observer.numbers[0])
    met = np.flatnonzero(entry)
    as_met = [levels[i] for i in met[np.argsort(entry[met])].tolist()]
    return ViewRecord(task, on_map.steps, entries[0], as_met)


def _follow(
    observer: Observer, subject: Subject, n_steps: int, n_positions: int
) -> tuple[np.ndarray, Entries]:
    """Go through a subject's record. Return its steps, and its entries (views, positions)."""
    log = _logs.get(observer.task, subject)
    steps = np.empty(n_steps, STEP)
    entries = np.full((len(observer.views), n_positions), NONE, np.int32)
    t = 0
    while (t := record(observer.levels, observer.walk, log, steps, entries, t)) < n_steps:
        observer.answer()
    return steps, entries


def _count_steps(task: Task, subject: Subject, places: Places) -> tuple[int, int]:
    """Return how many steps there are, and the length of a view's entries."""
    decisions = list_decisions(task, places)
    taken = decisions.route_actions[subject.route[subject.regular]]
    lost = subject.route == IRREGULAR
    faced = np.concatenate([taken[taken != NONE], decisions.at_feeder[subject.start[lost]]])
    n_taken = (taken != NONE).sum(axis=1)
    layout = np.concatenate([subject.layout[subject.regular].repeat(n_taken), subject.layout[lost]])
    n_options = list_offers(task, places, subject.layouts)["n_options"][layout, faced]
    n_options = np.append(n_options, np.zeros(len(subject.sessions), np.int64))
    return len(n_options), 1 + int(room_for(n_options).sum())


_logs = ThreadCache(as_log, 1)
_maps = ThreadCache(_record_map, MAPS_KEPT)
_views = ThreadCache(_record_view, VIEWS_KEPT)
