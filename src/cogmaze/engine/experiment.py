"""The experiment that a simulated animal goes through: sessions, columns, durations and rewards."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from cogmaze.arrays import Floats, Ints, boundaries
from cogmaze.checksum import checksum
from cogmaze.data.subject import Subject
from cogmaze.engine.decisions import NONE
from cogmaze.engine.kernels.earnings import Alternatives, earn, expect
from cogmaze.engine.kernels.simulate import Samples, World
from cogmaze.engine.protocol import (
    MAX_ROOM,
    copy_form,
    fill_in_chances,
    logged_weights,
    outcome_odds,
    plan_form,
    planned_weights,
)
from cogmaze.engine.variation import Variation
from cogmaze.errors import CogmazeError
from cogmaze.task.barriers import count_options, first_of_choice
from cogmaze.task.rewards.replay import reward_chances
from cogmaze.task.rewards.rules import condition_of
from cogmaze.task.rewards.table import tabulate_rewards
from cogmaze.task.task import Task

MAX_ROUTES = 1_000_000
DURATION_SPREAD = 0.3
"""The standard deviation of the logarithm of a made-up edge duration."""
MADE_UP_RUNS = 200


@dataclass(frozen=True, eq=False)
class Experiment:
    """A `world` of rewards and durations, and the `form` that schedules it. See `protocol`."""

    task: Task
    world: World
    form: Subject

    @cached_property
    def digest(self) -> str:
        return checksum(self.task, self.world, self.form)

    @cached_property
    def most_routes(self) -> int:
        """How many a simulated subject runs, if each trial goes on to its limit."""
        return int(self.world.limit[self.form.ends_episode].sum())

    def earnings(self) -> tuple[Floats, Floats]:
        """Return what chance, and what the best policy, earn on average on each scored route."""
        world = self.world
        form = self.form
        maze = self.task.maze
        choices = Alternatives(
            *(form.start, form.layout, form.is_scored),
            boundaries(list(map(len, maze.routes_from))),
            first_of_choice(maze),
            count_options(maze, form.layouts),
            self.task.is_carried,
        )
        room = np.empty((4, len(world.rewards.feeder))), np.empty((len(maze.routes), 2))
        chance, best = np.zeros((2, form.n_routes))
        earn(world, choices, *room, chance, best)
        return chance[form.is_scored], best[form.is_scored]

    def earned(self, subject: Subject) -> Floats:
        """Return what each of the copied subject's scored routes earns on average."""
        chances = reward_chances(self.task, fill_in_chances(self.task, subject))[subject.regular]
        out = np.zeros(subject.n_routes)
        expect(self.world, subject.route[subject.regular], chances, out)
        return out[subject.is_scored]


class _Runs(NamedTuple):
    route: Ints
    when: Ints
    durations: Floats


def copy_experiment(task: Task, subject: Subject) -> Experiment:
    """Return the experiment that a real subject went through, if the task's rule paid it."""
    form, limit = copy_form(task, fill_in_chances(task, subject))
    weights = logged_weights(task, subject)
    runs = _real_runs(task, subject)
    return _build(task, form, limit, weights, runs, subject)


def plan_experiment(
    task: Task, sessions: int | None = None, routes: int | None = None, seed: int = 0
) -> Experiment:
    """Return an experiment of `sessions` sessions of `routes` routes, by default the task's.

    Where the animal is carried, `routes` counts trials.
    """
    plan = task.file.simulation
    sessions = plan.sessions if sessions is None else sessions
    routes = plan.routes if routes is None else routes
    if min(sessions, routes) < 1 or sessions * routes > MAX_ROUTES:
        raise CogmazeError(
            f"A simulated subject runs from 1 to {MAX_ROUTES:,} routes in all, "
            f"not {sessions:,} sessions of {routes:,}."
        )
    if task.is_carried and sessions * routes * task.plan.limit > MAX_ROOM:
        raise CogmazeError(
            f"{sessions * routes:,} trials of up to {task.plan.limit:,} routes are too many to "
            f"simulate; the limit is {MAX_ROOM:,} routes. Ask for fewer, or lower the limit under "
            "[simulation] in the task file."
        )
    total = sessions * routes
    rng = np.random.default_rng(seed)
    n_runs = min(MADE_UP_RUNS, total)
    route = np.repeat(np.arange(len(task.maze.routes)), n_runs)
    when = np.tile(np.arange(n_runs) * total // n_runs, len(task.maze.routes))
    noise = rng.normal(0, DURATION_SPREAD, _edge_counts(task)[route].sum())
    durations = np.maximum(np.round(plan.edge_duration * np.exp(noise), 3), 0.001)
    form, limit = plan_form(task, sessions, routes, rng)
    runs = _Runs(route, when, np.ones(len(noise)) if task.file.trials else durations)
    return _build(task, form, limit, planned_weights(task), runs)


def alternating(experiment: Experiment, variations: Iterable[Variation]) -> Experiment:
    """Return a planned experiment in which each column's levels take turns, a session each."""
    columns: dict[str, tuple[str, ...]] = {}
    for each in variations:
        if (
            each.column in experiment.task.columns
            or columns.setdefault(each.column, each.levels) != each.levels
        ):
            raise CogmazeError(
                f'With no data, the column "{each.column}" is made up. Give it a name that the '
                "task does not use, and the same levels, in one order, for each parameter."
            )
    if not columns:
        return experiment
    # A second column changes once the first has been through its levels, so all are crossed.
    sizes = [len(levels) for levels in columns.values()]
    cells = np.unravel_index(experiment.form.session % np.prod(sizes), sizes, order="F")
    return replace(
        experiment, form=replace(experiment.form, columns=columns, cells=np.column_stack(cells))
    )


def _build(
    task: Task,
    form: Subject,
    limit: Ints,
    weights: Floats,
    runs: _Runs,
    copied: Subject | None = None,
) -> Experiment:
    """Return an experiment. If it copies a real subject, rewards have that one's amounts."""
    maze = task.maze
    world = World(
        task.episode_code,
        tabulate_rewards(task, form.contexts),
        condition_of(task, form.context, form.cue),
        form.cue,
        np.where(form.unscored, form.route, NONE),
        np.flatnonzero(form.ends_episode)[form.episode] + 1,
        limit,
        outcome_odds(task, form.layouts, weights),
        np.array([maze.index[route[0]] for route in maze.routes]),
        np.array([maze.index[route[-1]] for route in maze.routes]),
        np.array([rank for routes in maze.routes_from for rank in range(len(routes))]),
        _as_samples(runs.route, runs.when, boundaries(_edge_counts(task)[runs.route])[:-1]),
        runs.durations,
        bool(np.ptp(runs.durations)),
        *_list_payments(task, copied),
    )
    return Experiment(task, world, form)


def _as_samples(kind: Ints, when: Ints, which: Ints) -> Samples:
    order = np.argsort(kind, kind="stable")
    return Samples(boundaries(np.bincount(kind)), when[order], which[order])


def _list_payments(task: Task, subject: Subject | None) -> tuple[Samples, Floats]:
    """Return the logged amounts. A case that never came up gets the median of those like it."""
    typical = np.tile([0.0, 1.0], (max(len(task.cues), 1), len(task.maze.routes), 1))
    kind: Ints = np.zeros(0, np.int64)
    amounts: Floats = np.zeros(0)
    if subject:
        cue = subject.cue[subject.regular]
        route = subject.route[subject.regular]
        amounts = subject.reward[subject.regular]
        pays = (amounts > 0).astype(np.int64)
        cases = 2 * route + pays
        kind = cue * typical[0].size + cases
        for k in np.unique(pays):
            typical[..., k] = np.median(amounts[pays == k])
        medians = pd.Series(amounts).groupby(cases).median()
        typical.reshape(len(typical), -1)[:, medians.index] = medians
    # A case that always pays the same needs one sample, and is then quick to draw from.
    varies = np.bincount(kind, amounts != typical.ravel()[kind], typical.size) > 0
    when = np.flatnonzero(varies[kind])
    others = np.flatnonzero(~varies)
    amounts = np.concatenate([amounts[when], typical.ravel()[others]])
    kind = np.concatenate([kind[when], others])
    when = np.pad(when, (0, len(others)))
    return _as_samples(kind, when, np.arange(len(amounts))), amounts


def _edge_counts(task: Task) -> Ints:
    return np.array([len(route) - 1 for route in task.maze.routes])


def _real_runs(task: Task, subject: Subject) -> _Runs:
    """Return the subject's runs, and one made of its median edges for each route it never ran."""
    routes = subject.route[subject.regular]
    all_routes = task.maze.routes
    first_edges = subject.edge_boundaries(task)[:-1]
    seen: dict[frozenset[str], list[Floats]] = defaultdict(list)
    for route in np.unique(routes):
        for k, edge in enumerate(pairwise(all_routes[route])):
            seen[frozenset(edge)].append(subject.edge_duration[first_edges[routes == route] + k])
    typical = {edge: np.median(np.concatenate(times)) for edge, times in seen.items()}
    overall = np.median(subject.edge_duration)
    never_run = np.setdiff1d(np.arange(len(all_routes)), routes)
    made_up = [
        typical.get(frozenset(edge), overall) for r in never_run for edge in pairwise(all_routes[r])
    ]
    return _Runs(
        np.concatenate([routes, never_run]),
        np.concatenate([np.arange(len(routes)), np.zeros_like(never_run)]),
        np.concatenate([subject.edge_duration, made_up]),
    )
