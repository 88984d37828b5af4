"""Replaying a subject's record under an agent."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from cogmaze.arrays import Floats, Ints
from cogmaze.data.subject import Subject
from cogmaze.engine.agent import Agent
from cogmaze.engine.compiler import blaming_rules
from cogmaze.engine.decisions import list_decisions
from cogmaze.engine.kernels.memory import Memory, Tape
from cogmaze.engine.kernels.replay import replay
from cogmaze.engine.lanes import LANES
from cogmaze.engine.memory import MemoryMap, as_rows, lay_out, read_cells
from cogmaze.engine.tape import STRETCH, record_map, record_view
from cogmaze.task.representation import state_view


class Replay:
    """One subject's tape, ready to replay under one agent. Not thread-safe.

    Attributes
    ----------
    parameters
        The columns of a parameter set: the agent's, then one for each level of each bias that
        the subject met.
    bias_parameters
        For each bias, the column of each of its entries from 1 on.
    """

    def __init__(self, agent: Agent, subject: Subject) -> None:
        self.agent = agent
        self.subject = subject
        task = agent.task
        views = agent.views or (state_view(task),)
        self._recordings = [record_view(task, subject, agent.places, view) for view in views]
        on_map = record_map(task, subject, agent.places)
        steps = on_map.steps
        entries = np.array([recording.entries for recording in self._recordings])
        self.tape = Tape(steps, entries, read_cells(agent, subject))
        self.most_options = list_decisions(task, agent.places).most_options
        columns = {name: i for i, name in enumerate(agent.parameters)}
        self.bias_parameters: list[list[int]] = []
        # The biases' views come last, so they are indexed from the end.
        for b, bias in enumerate(agent.biases, -len(agent.biases)):
            by_entry, in_order = self._recordings[b].parameters_of(bias)
            for name in in_order:
                columns.setdefault(name, len(columns))
            self.bias_parameters.append([columns[name] for name in by_entry])
        self.parameters = list(columns)
        self.stretches = on_map.stretches
        self.n_scored_options = on_map.n_scored_options
        if not agent.is_separable:
            self.stretches = np.arange(len(steps) + 1)

    def lay_out(self, copies: Sequence[int] = ()) -> MemoryMap:
        """Allocate the agent's memory, with a row for each level that the subject met."""
        n_levels = [len(each.levels) for each in self._recordings]
        most = self.most_options
        layout = lay_out(self.agent, self.subject.layouts, n_levels, most, STRETCH + most, copies)
        for b, columns in enumerate(self.bias_parameters):
            first = layout.bias_row(b)
            bias = self.agent.biases[b]
            layout.loads.extend(enumerate(columns, first))
            if bias.is_slope:
                levels = self._recordings[b - len(self.agent.biases)].levels
                layout.memory.scales[first : first + len(levels)] = list(map(bias.number, levels))
        return layout

    def total(self, parameters: Floats) -> Floats:
        """Return the log-likelihood (sets,) under each parameter set (sets, parameters)."""
        return _impossible_unless_finite(self._run(parameters, 1).ravel()[: len(parameters)])

    def by_route(self, parameters: Floats) -> Floats:
        """Return the log-likelihood of each route (sets, routes); 0 for one that is unscored."""
        totals = self._run(parameters, self.subject.n_routes).transpose(0, 2, 1)
        totals = totals[:, : len(parameters)]
        return _impossible_unless_finite(totals.reshape(-1, totals.shape[2])[: len(parameters)])

    @cached_property
    def arguments(self) -> tuple[Tape, Memory, Ints, Ints, bool]:
        """The first five arguments of the kernels that replay it."""
        layout = self.lay_out()
        has_lapse = self.agent.lapse is not None
        return self.tape, layout.memory, as_rows(layout.loads, 2), self.stretches, has_lapse

    def _run(self, parameters: Floats, n_totals: int) -> Floats:
        totals = np.empty((math.ceil(len(parameters) / LANES), n_totals, LANES))
        with blaming_rules(self.agent):
            replay(*self.arguments, np.ascontiguousarray(parameters, dtype=np.float64), totals)
        return totals


def _impossible_unless_finite(log_likelihood: Floats) -> Floats:
    return np.where(np.isfinite(log_likelihood), log_likelihood, -np.inf)
