"""Replaying a subject's record under a model: likelihoods, and what the agent thought."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from cogmaze.arrays import Floats, Ints
from cogmaze.data.subject import Subject
from cogmaze.engine.chart import Options
from cogmaze.engine.compiler import agent_type, run_kernel
from cogmaze.engine.kernels.agent import TERM_NUMBERS, Setup
from cogmaze.engine.kernels.describe import RECORDED
from cogmaze.engine.lanes import LANES
from cogmaze.engine.memory import allocate
from cogmaze.engine.model import Model
from cogmaze.engine.tape import record_tape
from cogmaze.engine.terms import bias_slots


def set_up(model: Model, options: Options) -> Setup:
    """Make working memory for an agent of this model. It serves one thread."""
    layout, slots = agent_type(model.rule), model.chart.slots
    first_bias = len(layout.numbers) + (len(layout.tables) - 1) * options.n_pairs
    rows = {name: layout.numbers.index(number) for name, number in TERM_NUMBERS.items()}
    rows |= {name: row for row, name in enumerate(model.rule.parameters)}
    if "bias" in model.terms:
        rows |= {name: first_bias + slot for name, slot in bias_slots(model.chart).items()}
    return Setup(
        rows=allocate(first_bias + len(slots.first)),
        n_rows_a_table=options.n_pairs,
        parameter_rows=np.array([rows[name] for name in model.parameters]),
        taken=np.zeros(options.n_pairs + 1, dtype=np.int64),
        is_taken=np.zeros(options.n_pairs, dtype=np.int64),
        inputs=allocate(int((slots.stop - slots.first).max())),
        has_bias="bias" in model.terms,
        has_habit="habit" in model.terms,
    )


def as_row(model: Model, values: Mapping[str, float]) -> Floats:
    """Return one parameter set as the kernels take it: a row in the model's order."""
    return np.array([[values[name] for name in model.parameters]], dtype=np.float64)


class Description(NamedTuple):
    per_choice: Floats
    """A column for each of RECORDED."""
    entropy: Floats
    expected: Floats
    """The expected count of each route (columns) in each stage of training (rows)."""


class Replay:
    """One subject's tape, ready to replay under one model. It serves one thread."""

    def __init__(self, model: Model, subject: Subject) -> None:
        self.model = model
        self.tape = record_tape(model.task, subject, model.representation, "carry" in model.terms)
        self._setup = set_up(model, self.tape.options)

    def by_session(self, parameters: Floats) -> Floats:
        """Return the log-likelihood under each parameter set (rows) of each session (columns)."""
        totals = self._run(parameters).transpose(0, 2, 1)
        return _impossible_unless_finite(totals.reshape(-1, totals.shape[2])[: len(parameters)])

    def log_likelihood(self, parameters: Floats) -> Floats:
        """Return the log-likelihood under each parameter set, a row in the model's order."""
        totals = np.add.reduce(self._run(parameters), axis=1)
        return _impossible_unless_finite(totals.ravel()[: len(parameters)])

    def describe(self, values: Mapping[str, float], stage: Ints) -> Description:
        """Record the agent's view of each choice and route. `stage` sorts the routes into bins."""
        slots = self.model.chart.slots
        out = Description(
            per_choice=np.empty((len(self.tape.choices), len(RECORDED))),
            entropy=np.zeros(len(stage)),
            expected=np.zeros((stage.max() + 1, len(self.model.task.maze.routes))),
        )
        given = (as_row(self.model, values), slots, stage, np.empty(len(slots.first)))
        run_kernel(self.model.rule, "describe", self.tape, self._setup, *given, *out)
        return out

    def _run(self, parameters: Floats) -> Floats:
        n_blocks, n_sessions = -(-len(parameters) // LANES), len(self.tape.session_boundaries) - 1
        totals = np.empty((n_blocks, n_sessions, LANES))
        parameters = np.ascontiguousarray(parameters, dtype=np.float64)
        run_kernel(self.model.rule, "replay", self.tape, self._setup, parameters, totals)
        return totals


def _impossible_unless_finite(log_likelihood: Floats) -> Floats:
    return np.where(np.isfinite(log_likelihood), log_likelihood, -np.inf)
