"""Letting an agent run freely through an experiment."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from cogmaze.data.subject import Subject
from cogmaze.engine.agent import Agent
from cogmaze.engine.decisions import NONE
from cogmaze.engine.experiment import Experiment
from cogmaze.engine.kernels.simulate import DIVERGED, N_RUN, Run, simulate
from cogmaze.engine.protocol import take
from cogmaze.engine.stepwise import Stepper
from cogmaze.errors import CogmazeError
from cogmaze.parameters import Values

N_WANDERERS = 5


class Simulator:
    """Makes simulated subjects of one agent in one experiment. It serves one thread."""

    def __init__(self, agent: Agent, values: Values, experiment: Experiment, name: str) -> None:
        self.experiment, self.name = experiment, name
        self._stepper = Stepper(agent, values, experiment.form)

    def run(self, seed: int | np.random.Generator) -> Run:
        """Return the routes that the agent takes, with their durations and rewards."""
        decisions, n_routes = self._stepper.observer.decisions, self.experiment.most_routes
        longest = int((decisions.actions["first_edge"] + decisions.actions["n_edges"]).max())
        n_draws = 2 + 2 * decisions.route_actions.shape[1] + bool(self.experiment.task.maze.chance)
        draws = np.random.default_rng(seed).random((n_routes, n_draws))

        def make_arguments() -> tuple[Any, ...]:
            return self.experiment.world, Run(
                draws=draws,
                slot=np.empty(n_routes, dtype=np.int64),
                route=np.empty(n_routes, dtype=np.int64),
                reward=np.empty(n_routes),
                ends_episode=np.empty(n_routes, dtype=np.bool_),
                durations=np.full((n_routes, longest), np.nan),
                state=np.array([0, NONE, NONE, False, 0, 0]),
            )

        run: Run = self._stepper.run(simulate, make_arguments)
        if run.state[DIVERGED]:
            raise CogmazeError(
                f"The values of {self.name} diverged in a simulation. Try a smaller learning rate."
            )
        by_route = (name for name in Run._fields if name != "state")
        return run._replace(**{name: getattr(run, name)[: run.state[N_RUN]] for name in by_route})

    def subject(self, seed: int | np.random.Generator) -> Subject:
        """Return a run as the record of a subject."""
        run, world = self.run(seed), self.experiment.world
        is_edge = ~np.isnan(run.durations)
        edge_reward = np.zeros(is_edge.sum())
        edge_reward[np.cumsum(is_edge.sum(axis=1)) - 1] = run.reward
        return replace(
            take(self.experiment.form, run.slot),
            start=world.route_start[run.route],
            end=world.route_end[run.route],
            route=run.route,
            reward=run.reward,
            ends_episode=run.ends_episode,
            edge_duration=run.durations[is_edge],
            edge_reward=edge_reward,
        )


def wanderers(experiment: Experiment) -> Iterator[Subject]:
    """Yield a few subjects that choose at random, and so meet whatever there is to meet."""
    simulator = Simulator(Agent(experiment.task, frozenset()), {}, experiment, "chance")
    yield from map(simulator.subject, range(N_WANDERERS))
