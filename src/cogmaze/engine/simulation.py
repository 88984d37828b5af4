"""Letting a model run freely through an experiment."""

from collections.abc import Mapping
from functools import lru_cache

import numpy as np

from cogmaze.arrays import Ints
from cogmaze.data.subject import Subject
from cogmaze.engine.chart import draw_chart, lay_out_options
from cogmaze.engine.compiler import run_kernel
from cogmaze.engine.kernels.simulate import Atlas, Run
from cogmaze.engine.model import Model
from cogmaze.engine.replay import as_row, set_up
from cogmaze.engine.tape import CHOICE
from cogmaze.engine.world import Experiment
from cogmaze.errors import CogmazeError
from cogmaze.task.representation import Representation, possible_histories
from cogmaze.task.task import Task


def run_freely(
    model: Model,
    values: Mapping[str, float],
    experiment: Experiment,
    seed: int | np.random.Generator,
) -> Run:
    """Return the routes that an agent takes, with their durations and rewards."""
    atlas = _draw_atlas(model.task, model.representation, "carry" in model.terms)
    n_routes = len(experiment.world.cue)
    longest = int((atlas.slots.first_edge + atlas.slots.n_edges).max())
    run = Run(
        luck=np.random.default_rng(seed).random((n_routes, 1 + 2 * longest)),
        chance=np.empty(len(atlas.slots.first)),
        choice=np.zeros(1, dtype=CHOICE),
        route=np.empty(n_routes, dtype=np.int64),
        rewarded=np.empty(n_routes, dtype=np.bool_),
        ends_episode=np.empty(n_routes, dtype=np.bool_),
        durations=np.full((n_routes, longest), np.nan),
    )
    agent = set_up(model, atlas.options), as_row(model, values)
    if not run_kernel(model.rule, "simulate", experiment.world, atlas, *agent, run):
        raise CogmazeError(
            f"The values of {model.name} diverged in a simulation. Try a smaller learning rate."
        )
    return run


def as_subject(run: Run, experiment: Experiment, name: str) -> Subject:
    """Return a simulation as the record of a subject."""
    world, maze = experiment.world, experiment.task.maze
    is_edge = ~np.isnan(run.durations)
    edge_reward = np.zeros(is_edge.sum())
    edge_reward[np.cumsum(is_edge.sum(axis=1)) - 1] = run.rewarded
    counts = np.diff(world.session_boundaries)
    no_rows, no_times = np.zeros_like(run.route), np.full(len(run.route), np.nan)
    return Subject(
        name=name,
        sessions=experiment.sessions,
        timing=experiment.timing,
        session=np.repeat(np.arange(len(counts)), counts),
        start=np.array([maze.index[route[0]] for route in maze.routes])[run.route],
        end=world.route_end[run.route],
        route=run.route,
        reward=run.rewarded.astype(np.float64),
        ends_episode=run.ends_episode,
        cue=world.cue,
        context=experiment.context,
        first_row=no_rows,
        last_row=no_rows,
        start_time=no_times,
        end_time=no_times,
        edge_duration=run.durations[is_edge],
        edge_reward=edge_reward,
        contexts=experiment.contexts,
    )


@lru_cache(maxsize=64)
def _draw_atlas(task: Task, representation: Representation, carry: bool) -> Atlas:
    chart = draw_chart(task.maze, representation.places)
    feeders, next_history = _chain_histories(task, max(representation.memory, 1))
    n_cues = len(task.cues) if representation.cued else 1
    cues = np.tile(np.arange(n_cues), len(feeders))
    options = lay_out_options(chart, np.repeat(feeders, n_cues), cues, representation.memory)
    return Atlas(chart.slots, chart.feeder_slots, options, next_history, n_cues, carry)


def _chain_histories(task: Task, length: int) -> tuple[Ints, Ints]:
    """Return each history's last feeder, and the history that each route from there leads to."""
    maze = task.maze
    histories = possible_histories(maze, length)
    index = {history: i for i, history in enumerate(histories)}
    following = np.zeros((len(histories), max(map(len, maze.routes_from))), dtype=np.int64)
    for i, history in enumerate(histories):
        for rank, route in enumerate(maze.routes_from[history[-1]]):
            following[i, rank] = index[(*history, maze.index[maze.routes[route][-1]])[-length:]]
    return np.array([history[-1] for history in histories]), following
