"""The experiment that a simulated animal goes through: sessions, cues, durations and rewards."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from cogmaze.arrays import Floats, Ints, boundaries
from cogmaze.checksum import checksum
from cogmaze.data.subject import Subject, Timing
from cogmaze.errors import CogmazeError
from cogmaze.task.rewards import RewardTable, condition_of, reward_chances, tabulate_rewards
from cogmaze.task.task import Task

MAX_ROUTES = 1_000_000
DURATION_SPREAD = 0.3
"""The standard deviation of the logarithm of a made-up edge duration."""
MADE_UP_RUNS = 200
REWARD_TOLERANCE = 0.15


class World(NamedTuple):
    first_feeder: Ints
    session_boundaries: Ints
    cue: Ints
    condition: Ints
    """For each route to be run, the first index of the reward table."""
    episode_rule: int
    rewards: RewardTable
    route_end: Ints
    route_rank: Ints
    run_boundaries: Ints
    """Boundaries of each route's runs, which are what durations are drawn from."""
    run_position: Ints
    """How many routes into training each run came; ascending for each route."""
    run_first_edge: Ints
    durations: Floats


@dataclass(frozen=True, eq=False)
class Experiment:
    """A world, with the labels that a record made in it will carry."""

    task: Task
    world: World
    sessions: tuple[str, ...]
    contexts: tuple[tuple[str, ...], ...]
    context: Ints
    timing: Timing

    @cached_property
    def digest(self) -> str:
        return checksum(self.task, self.world, self.timing)


class _Runs(NamedTuple):
    route: Ints
    position: Ints
    durations: Floats


def copy_experiment(task: Task, subject: Subject) -> Experiment:
    """Return the experiment that a real subject went through."""
    _check_reward_rule(task, subject)
    scored = subject.scored
    first_feeder = np.zeros(len(subject.sessions), dtype=np.int64)
    sessions, first_piece = np.unique(subject.session, return_index=True)
    first_feeder[sessions] = subject.start[first_piece]
    context = subject.context[scored]
    world = _build_world(
        task,
        first_feeder,
        subject.routes_per_session,
        subject.cue[scored],
        context,
        subject.contexts,
        _real_runs(task, subject),
    )
    return Experiment(task, world, subject.sessions, subject.contexts, context, subject.timing)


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
    position = np.tile(np.arange(n_runs) * total // n_runs, len(task.maze.routes))
    noise = rng.normal(0, DURATION_SPREAD, _edge_counts(task)[route].sum())
    durations = np.maximum(np.round(plan.edge_duration * np.exp(noise), 3), 0.001)
    timing: Timing = "durations"
    if task.file.trials:
        durations, timing = np.ones(len(noise)), "none"
    contexts, context = (tuple(task.context_columns.values()),), np.zeros(total, dtype=np.int64)
    world = _build_world(
        task,
        np.full(sessions, task.start),
        np.full(sessions, routes),
        rng.integers(max(1, len(task.cues)), size=total),
        context,
        contexts,
        _Runs(route, position, durations),
    )
    labels = tuple(str(session + 1) for session in range(sessions))
    return Experiment(task, world, labels, contexts, context, timing)


def _build_world(
    task: Task,
    first_feeder: Ints,
    routes_per_session: Ints,
    cue: Ints,
    context: Ints,
    contexts: tuple[tuple[str, ...], ...],
    runs: _Runs,
) -> World:
    maze = task.maze
    order = np.argsort(runs.route, kind="stable")
    return World(
        first_feeder=first_feeder,
        session_boundaries=boundaries(routes_per_session),
        cue=cue,
        condition=condition_of(task, context, cue),
        episode_rule=task.episode_code,
        rewards=tabulate_rewards(task, contexts),
        route_end=np.array([maze.index[route[-1]] for route in maze.routes]),
        route_rank=np.array([rank for rs in maze.routes_from for rank in range(len(rs))]),
        run_boundaries=boundaries(np.bincount(runs.route)),
        run_position=runs.position[order],
        run_first_edge=boundaries(_edge_counts(task)[runs.route])[order],
        durations=runs.durations,
    )


def _edge_counts(task: Task) -> Ints:
    return np.array([len(route) - 1 for route in task.maze.routes])


def _real_runs(task: Task, subject: Subject) -> _Runs:
    """Return the subject's runs, and one made of its median edges for each route it never ran."""
    routes, all_routes = subject.route[subject.scored], task.maze.routes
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


def _check_reward_rule(task: Task, subject: Subject) -> None:
    """Refuse to copy an experiment that plainly paid by another rule than the task's."""
    chances = reward_chances(task, subject)[subject.scored]
    paid = subject.reward[subject.scored] > 0
    levels, level, counts = np.unique(chances.round(1), return_inverse=True, return_counts=True)
    gaps = np.abs(np.bincount(level, paid - chances))
    unexplained = np.maximum(gaps - 3 * np.sqrt(counts * levels * (1 - levels)), 0)
    if unexplained.sum() > REWARD_TOLERANCE * len(paid):
        raise CogmazeError(
            f'The rewards logged for "{subject.name}" do not follow the reward rule of the task '
            f'"{task.name}" (they differ on {gaps.sum() / len(paid):.0%} of routes or more), so '
            "a simulation would not be of the same experiment. Give your rule in a task file."
        )
