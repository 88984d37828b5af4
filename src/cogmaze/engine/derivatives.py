"""The gradient and expected Hessian of an agent's log-likelihood, by one of two kernels."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from cogmaze.arrays import Expansion, Floats, Ints
from cogmaze.engine.compiler import blaming_rules
from cogmaze.engine.decisions import NONE
from cogmaze.engine.kernels.biases import MET, BiasLevels, differentiate_biases
from cogmaze.engine.kernels.derivatives import AXIS, Workspace, differentiate
from cogmaze.engine.kernels.memory import START, VIEW, Memory
from cogmaze.engine.kernels.nudges import compare_nudges
from cogmaze.engine.kernels.products import multiply
from cogmaze.engine.lanes import LANES
from cogmaze.engine.memory import as_rows
from cogmaze.engine.replay import Replay
from cogmaze.engine.tape import STRETCH
from cogmaze.engine.types import allocate

FEW_PASSES = 5
"""Up to this many passes, `one_by_one` is faster than `side_by_side`."""


class Nudged(NamedTuple):
    """What a small step in each of some parameters does. See `compare_nudges`."""

    log_likelihood: float
    gains: Floats
    """(parameters,): the change in the log-likelihood."""
    changes: Floats
    """(options, sets): ΔP / √P."""
    columns: Ints
    """(parameters,): the set in which each moved."""
    policy: Floats
    """(options, 3)."""

    def times(self, other: Floats) -> Floats:
        """Return the products (parameters, sets) of their changes with `other` (options, sets)."""
        products = np.zeros((len(self.columns), other.shape[1]))
        multiply(self.changes, self.columns, other, products)
        return products


class Derivatives:
    """The derivatives of an agent's log-likelihood. Not thread-safe."""

    def __init__(self, replay: Replay) -> None:
        self.replay = replay
        self._workspaces: dict[bytes, tuple[Memory, Ints, Ints, Workspace]] = {}
        self._levels: dict[bytes, BiasLevels] = {}
        self._roots = allocate(math.ceil((STRETCH + replay.most_options) / LANES))

    def __call__(self, parameters: Floats, steps: Floats, moving: Ints) -> Expansion:
        """Return the log-likelihood, and its gradient and expected Hessian in the `moving` columns.

        `parameters` is (sets, all parameters), and `steps` (sets, moving) has the step of each
        finite difference.
        """
        if not self.replay.agent.is_separable:
            return self.one_by_one(parameters, steps, moving)
        # The biases' columns come last. Their exact derivatives cost about as much as one pass.
        n_nudged = int(np.searchsorted(moving, len(self.replay.agent.parameters)))
        n_blocks = _count_blocks(len(moving))
        if n_blocks == _count_blocks(n_nudged):
            n_nudged = len(moving)
        if len(steps) * min(n_blocks, _count_blocks(n_nudged) + 1) > FEW_PASSES:
            return self.side_by_side(parameters, steps, moving)
        return self.one_by_one(parameters, steps, moving, n_nudged)

    def one_by_one(
        self, parameters: Floats, steps: Floats, moving: Ints, n_nudged: int | None = None
    ) -> Expansion:
        """Differentiate one set at a time, with a lane for each of the first `n_nudged` that move.

        The others must be biases of a separable agent. By default there are none.
        """
        values, gradients, hessians = found = _empty_expansion(*steps.shape)
        n = len(moving) if n_nudged is None else n_nudged
        for i, row in enumerate(parameters):
            step = steps[i, :n]
            nudged = self.nudge(row, step, moving[:n])
            values[i], gains, changes, columns, policy = nudged
            with np.errstate(invalid="ignore", over="ignore"):
                gradients[i, :n] = gains / step
                products = nudged.times(changes)[:, columns]
                hessians[i, :n, :n] = -products / (step[:, None] * step)
                if n < len(moving):
                    tape = self.replay.tape
                    levels = self._levels_of(moving[n:])
                    gradient, cross, products = differentiate_in_biases(
                        tape.steps, tape.entries, levels, len(moving) - n, policy, changes
                    )
                    gradients[i, n:] = gradient
                    hessians[i, n:, :n] = -cross[:, columns] / step
                    hessians[i, :n, n:] = hessians[i, n:, :n].T
                    hessians[i, n:, n:] = -products
        return found

    def _levels_of(self, moving: Ints) -> BiasLevels:
        """Say where each of the biases' `moving` columns lies in the agent's memory."""
        if (key := moving.tobytes()) not in self._levels:
            _, memory, loads, *_ = self.replay.arguments
            place = np.full(len(self.replay.parameters), NONE)
            place[moving] = np.arange(len(moving))
            by_row = np.full(len(memory.rows), NONE)
            by_row[loads[:, 0]] = place[loads[:, 1]]
            tables = memory.tables[len(memory.tables) - memory.n_biases :]
            views = tables[:, VIEW].copy()
            starts = tables[:, START].copy()
            self._levels[key] = BiasLevels(views, starts, by_row, memory.scales)
        return self._levels[key]

    def nudge(self, parameters: Floats, steps: Floats, moving: Ints) -> Nudged:
        """Take a step in each moving parameter of one set."""
        n_blocks = _count_blocks(len(moving))
        n_options = self.replay.n_scored_options
        columns = _assign_lanes(len(moving))
        sets = parameters[None].repeat(n_blocks * LANES, axis=0)
        sets[columns, moving] += steps
        gains = np.empty((n_blocks, LANES))
        changes = allocate(n_options * n_blocks, np.empty)
        policy = np.empty((n_options, 3))
        with blaming_rules(self.replay.agent):
            total = compare_nudges(
                *self.replay.arguments, sets, self._roots, gains, changes, policy
            )
        by_option = changes.reshape(n_options, n_blocks * LANES)
        return Nudged(total, gains.ravel()[columns], by_option, columns, policy)

    def side_by_side(self, parameters: Floats, steps: Floats, moving: Ints) -> Expansion:
        """Differentiate LANES sets at a time. The agent must be separable.

        A bias or a lapse needs no step, since its derivatives are exact.
        """
        if (key := moving.tobytes()) not in self._workspaces:
            self._workspaces[key] = self._make_workspace(moving.tolist())
        parameters = np.ascontiguousarray(parameters)
        steps = np.ascontiguousarray(steps)
        found = _empty_expansion(*steps.shape)
        with blaming_rules(self.replay.agent):
            differentiate(self.replay.tape, *self._workspaces[key], parameters, steps, *found)
        return found

    def _make_workspace(self, moving: list[int]) -> tuple[Memory, Ints, Ints, Workspace]:
        """Lay out memory with one more copy of a learner for each of its moving parameters."""
        replay = self.replay
        agent = self.replay.agent
        moving_index = {replay.parameters[column]: i for i, column in enumerate(moving)}
        nudged = [
            [n for name in each.loaded for n in agent.names_of(name) if n in moving_index]
            for each in agent.learners
        ]
        layout = replay.lay_out([1 + len(each) for each in nudged])
        copies = zip(layout.rows_of, layout.memory.learners["out"].tolist(), strict=True)
        axes = []
        preferences = []
        for own in nudged:
            preferences.append(next(copies)[1])
            for name, (rows, out) in zip(own, copies, strict=False):
                axes.append((moving_index[name], rows[name], preferences[-1], out))
        lapses = agent.names_of(agent.lapse)
        for level, (name, spare) in enumerate(zip(lapses, layout.spares, strict=True)):
            if name in moving_index:
                axes.append((moving_index[name], NONE, level if len(lapses) > 1 else NONE, spare))
        by_row = np.full(len(layout.memory.rows), NONE)
        for row, column in layout.loads:
            if column >= len(agent.parameters):
                by_row[row] = moving_index.get(replay.parameters[column], NONE)
        most = replay.most_options
        work = Workspace(
            np.array(axes, dtype=AXIS),
            np.array(preferences, dtype=np.int64),
            by_row,
            agent.lapse is not None,
            allocate(3 * most + 2 * len(moving)),
            np.zeros(2 * len(moving) + most * len(agent.biases), np.int64),
            np.zeros(most * len(agent.biases)),
            allocate(len(moving) * (len(moving) + 1)),
        )
        return layout.memory, as_rows(layout.loads, 2), replay.stretches, work


def differentiate_in_biases(
    steps: np.ndarray,
    entries: np.ndarray,
    levels: BiasLevels,
    n_moving: int,
    policy: Floats,
    changes: Floats,
) -> tuple[Floats, Floats, Floats]:
    """Return some biases' gradient, and their information with `changes` and with themselves.

    `policy` and `changes` (options, sets) are those of `Derivatives.nudge`.
    """
    n_blocks = changes.shape[1] // LANES
    met = np.empty(int(steps["n_options"].max()) * len(levels.views), MET)
    gradient = np.zeros(n_moving)
    products = np.zeros((n_moving, n_moving))
    cross = allocate(n_moving * n_blocks)
    by_block = changes.reshape(-1, LANES)
    differentiate_biases(steps, entries, levels, policy, by_block, met, gradient, cross, products)
    return gradient, cross.reshape(n_moving, -1), products + products.T


def _count_blocks(n_moving: int) -> int:
    """Return how many blocks of lanes are needed, the first lane of each being the unmoved set."""
    return max(math.ceil(n_moving / (LANES - 1)), 1)


@cache
def _assign_lanes(n_moving: int) -> Ints:
    """Return the set in which each parameter moves. None has the first lane of a block."""
    numbers = np.arange(n_moving)
    return numbers + 1 + numbers // (LANES - 1)


def _empty_expansion(n_sets: int, n: int) -> Expansion:
    return np.empty(n_sets), np.empty((n_sets, n)), np.empty((n_sets, n, n))
