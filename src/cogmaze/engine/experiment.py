"""The experiment that a simulated animal goes through: sessions, columns, durations and rewards."""

from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cogmaze.arrays import Floats, Ints, boundaries
from cogmaze.checksum import checksum
from cogmaze.data.subject import Subject
from cogmaze.engine.kernels.earnings import earn, expect
from cogmaze.engine.kernels.simulate import Samples, World
from cogmaze.errors import CogmazeError
from cogmaze.task.rewards import condition_of, reward_chances, tabulate_rewards
from cogmaze.task.task import Task

MAX_ROUTES = 1_000_000
DURATION_SPREAD = 0.3
"""The standard deviation of the logarithm of a made-up edge duration."""
MADE_UP_RUNS = 200


@dataclass(frozen=True, eq=False)
class Experiment:
    """A world, and the `form` of a record made in it: a subject whose routes are still to come."""

    task: Task
    world: World
    form: Subject

    @cached_property
    def digest(self) -> str:
        return checksum(self.task, self.world, self.form)

    def earnings(self) -> tuple[Floats, Floats]:
        """Return what chance, and what the best policy, earn on average on each route in turn."""
        world, form, maze = self.world, self.form, self.task.maze
        feeder = np.arange(world.rewards.chance.shape[1])
        # A state's feeder is the end of any route that leads to it; the first states are feeders.
        for state, following in enumerate(world.rewards.next_state.transpose(1, 0, 2)):
            routes = list(maze.routes_from[feeder[state]])
            feeder[following[:, : len(routes)]] = world.route_end[routes]
        routes_of = np.array([(routes[0], len(routes)) for routes in maze.routes_from])[feeder]
        sessions = boundaries(form.routes_per_session)
        first_feeder = np.append(form.start, 0)[sessions[:-1]]
        chance, best = np.zeros((2, form.n_routes))
        earn(world, sessions, first_feeder, routes_of, np.empty((4, len(feeder))), chance, best)
        return chance, best

    def earned(self, subject: Subject) -> Floats:
        """Return what each of the copied subject's routes earns on average."""
        chances, out = (
            reward_chances(self.task, subject)[subject.regular],
            np.empty(subject.n_routes),
        )
        expect(self.world, subject.route[subject.regular], chances, out)
        return out


class _Runs(NamedTuple):
    route: Ints
    when: Ints
    durations: Floats


def copy_experiment(task: Task, subject: Subject) -> Experiment:
    """Return the experiment that a real subject went through, if the task's rule paid it."""
    scored, session = subject.regular, subject.session[subject.regular]
    form = _blank_form(session, subject.start[np.searchsorted(subject.session, session)])
    form = replace(
        form,
        **{name: getattr(subject, name) for name in ("sessions", "timing", "contexts", "columns")},
        cue=subject.cue[scored],
        context=subject.context[scored],
        cells=subject.cells[scored] if subject.columns else form.cells,
        reward_unit=subject.reward_unit,
    )
    paid = pd.DataFrame(
        {"cue": form.cue, "route": subject.route[scored], "amount": subject.reward[scored]}
    )
    return _build(task, form, _real_runs(task, subject), paid)


def plan_experiment(
    task: Task, sessions: int | None = None, routes: int | None = None, seed: int = 0
) -> Experiment:
    """Return an experiment of `sessions` sessions of `routes` routes, by default the task's."""
    plan = task.file.simulation
    sessions = plan.sessions if sessions is None else sessions
    routes = plan.routes if routes is None else routes
    if min(sessions, routes) < 1 or sessions * routes > MAX_ROUTES:
        raise CogmazeError(
            f"A simulated subject runs from 1 to {MAX_ROUTES:,} routes in all, "
            f"not {sessions:,} sessions of {routes:,}."
        )
    total, rng = sessions * routes, np.random.default_rng(seed)
    n_runs = min(MADE_UP_RUNS, total)
    route = np.repeat(np.arange(len(task.maze.routes)), n_runs)
    when = np.tile(np.arange(n_runs) * total // n_runs, len(task.maze.routes))
    noise = rng.normal(0, DURATION_SPREAD, _edge_counts(task)[route].sum())
    durations = np.maximum(np.round(plan.edge_duration * np.exp(noise), 3), 0.001)
    form = replace(
        _blank_form(np.arange(total) // routes, np.full(total, task.start)),
        sessions=tuple(str(session + 1) for session in range(sessions)),
        timing="none" if task.file.trials else "durations",
        contexts=(tuple(task.context_columns.values()),),
        cue=rng.integers(max(1, len(task.cues)), size=total),
        reward_unit=task.file.reward_unit or 1.0,
    )
    runs = _Runs(route, when, np.ones(len(noise)) if task.file.trials else durations)
    unpaid = pd.DataFrame({"cue": 0, "route": 0, "amount": 0.0}, index=range(0))
    return _build(task, form, runs, unpaid)


def _blank_form(session: Ints, first_feeder: Ints) -> Subject:
    zeros, blanks = np.zeros(len(session), np.int64), np.full(len(session), np.nan)
    indices = ("end", "route", "cue", "context", "first_row", "last_row")
    numbers = ("reward", "start_time", "end_time", "edge_duration", "edge_reward")
    unknown: dict[str, Any] = dict.fromkeys(indices, zeros) | dict.fromkeys(numbers, blanks)
    return Subject(
        **unknown,
        name="simulated",
        sessions=(),
        timing="none",
        session=session,
        start=first_feeder,
        ends_episode=zeros.astype(np.bool_),
    )


def _build(task: Task, form: Subject, runs: _Runs, paid: pd.DataFrame) -> Experiment:
    maze = task.maze
    world = World(
        task.episode_code,
        tabulate_rewards(task, form.contexts),
        condition_of(task, form.context, form.cue),
        form.cue,
        np.array([maze.index[route[-1]] for route in maze.routes]),
        np.array([rank for routes in maze.routes_from for rank in range(len(routes))]),
        _sort(runs.route, runs.when, boundaries(_edge_counts(task)[runs.route])[:-1]),
        runs.durations,
        *_list_payments(task, paid),
    )
    return Experiment(task, world, form)


def _sort(kind: Ints, when: Ints, which: Ints) -> Samples:
    order = np.argsort(kind, kind="stable")
    return Samples(boundaries(np.bincount(kind)), when[order], which[order])


def _list_payments(task: Task, paid: pd.DataFrame) -> tuple[Samples, Floats]:
    """Return the logged amounts. A case that never came up gets the median of those like it."""
    shape = max(len(task.cues), 1), len(task.maze.routes), 2
    pays = (paid["amount"] > 0).astype(np.int64)
    typical = np.empty(shape)
    typical[:] = [paid["amount"][pays == k].median() if (pays == k).any() else k for k in (0, 1)]
    for (route, k), amount in paid["amount"].groupby([paid["route"], pays]).median().items():
        typical[:, route, k] = amount
    kind = np.ravel_multi_index((paid["cue"], paid["route"], pays), shape)
    unseen = np.setdiff1d(np.arange(typical.size), kind)
    amounts = np.concatenate([paid["amount"], typical.ravel()[unseen]])
    order = np.arange(len(amounts))
    return _sort(np.concatenate([kind, unseen]), order, order), amounts


def _edge_counts(task: Task) -> Ints:
    return np.array([len(route) - 1 for route in task.maze.routes])


def _real_runs(task: Task, subject: Subject) -> _Runs:
    """Return the subject's runs, and one made of its median edges for each route it never ran."""
    routes, all_routes = subject.route[subject.regular], task.maze.routes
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
