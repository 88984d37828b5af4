"""Replaying a subject's record under an agent."""

from collections.abc import Sequence
from functools import cached_property, partial

import numpy as np

from cogmaze.arrays import Floats, Ints, boundaries
from cogmaze.data.subject import Subject
from cogmaze.engine.agent import Agent
from cogmaze.engine.compiler import blaming_rules
from cogmaze.engine.decisions import list_decisions
from cogmaze.engine.kernels.memory import Memory, Tape
from cogmaze.engine.kernels.replay import replay
from cogmaze.engine.lanes import LANES
from cogmaze.engine.memory import Layout, lay_out, read_cells
from cogmaze.engine.tape import record_view
from cogmaze.task.representation import state_view
from cogmaze.task.views import rank_level

# So many options' preferences, from a few learners, stay in the processor's nearest cache.
STRETCH = 64


class Replay:
    """One subject's tape, ready to replay under one agent. It serves one thread.

    Attributes
    ----------
    parameters
        The columns of a parameter set: the agent's, then one for each level of each bias that
        the subject met.
    bias_parameters
        For each bias, the column of each of its entries from 1 on.
    """

    def __init__(self, agent: Agent, subject: Subject) -> None:
        self.agent, self.subject, task = agent, subject, agent.task
        views = agent.views or (state_view(task),)
        self._recordings = [record_view(task, subject, agent.places, view) for view in views]
        steps = self._recordings[0].steps
        entries = np.stack([recording.entries for recording in self._recordings])
        self.tape = Tape(steps, entries, read_cells(agent, subject))
        self.most_options = list_decisions(task, agent.places).most_options
        columns = {name: i for i, name in enumerate(agent.parameters)}
        self.bias_parameters: list[list[int]] = []
        for b, bias in enumerate(agent.biases, -len(agent.biases)):
            names = {level: bias.parameter(task, level) for level in self._recordings[b].levels}
            for level in sorted(names, key=partial(rank_level, task)):
                columns.setdefault(names[level], len(columns))
            self.bias_parameters.append([columns[name] for name in names.values()])
        self.parameters = list(columns)

    @cached_property
    def stretches(self) -> Ints:
        """The boundaries of the stretches of steps that a learner goes through at a time."""
        n_steps = len(self.tape.steps)
        if not self.agent.is_separable:
            return np.arange(n_steps + 1)
        offered = boundaries(self.tape.steps["n_options"])[:-1]
        # The last step has no options, so it never begins a stretch: there are fewer than steps.
        return np.append(np.flatnonzero(np.diff(offered[:-1] // STRETCH, prepend=-1)), n_steps)

    def lay_out(self, copies: Sequence[int] = ()) -> Layout:
        n_levels, most = [len(each.levels) for each in self._recordings], self.most_options
        layout = lay_out(self.agent, self.subject.layouts, n_levels, most, STRETCH + most, copies)
        biases = [
            pair
            for b, columns in enumerate(self.bias_parameters)
            for pair in enumerate(columns, layout.bias_row(b))
        ]
        return layout._replace(
            loads=np.vstack([layout.loads, np.reshape(biases, (-1, 2)).astype(np.int64)])
        )

    def total(self, parameters: Floats) -> Floats:
        """Return the log-likelihood (sets,) under each parameter set (sets, parameters)."""
        return _impossible_unless_finite(self._run(parameters, 1).ravel()[: len(parameters)])

    def by_route(self, parameters: Floats) -> Floats:
        """Return the log-likelihood of each route (sets, routes); 0 for one that is unscored."""
        totals = self._run(parameters, self.subject.n_routes).transpose(0, 2, 1)
        return _impossible_unless_finite(totals.reshape(-1, totals.shape[2])[: len(parameters)])

    @cached_property
    def arguments(self) -> tuple[Tape, Memory, Ints, Ints, bool]:
        """What a kernel that replays it takes first."""
        memory, loads, *_ = self.lay_out()
        return self.tape, memory, loads, self.stretches, self.agent.lapse is not None

    def _run(self, parameters: Floats, n_totals: int) -> Floats:
        totals = np.empty((-(-len(parameters) // LANES), n_totals, LANES))
        with blaming_rules(self.agent):
            replay(*self.arguments, np.ascontiguousarray(parameters, dtype=np.float64), totals)
        return totals


def _impossible_unless_finite(log_likelihood: Floats) -> Floats:
    return np.where(np.isfinite(log_likelihood), log_likelihood, -np.inf)
