"""The gradient and expected Hessian of an agent's log-likelihood, by one of two kernels."""

import math

import numpy as np

from cogmaze.arrays import Expansion, Floats, Ints
from cogmaze.engine.compiler import blaming_rules
from cogmaze.engine.decisions import NONE
from cogmaze.engine.kernels.derivatives import AXIS, Workspace, differentiate
from cogmaze.engine.kernels.memory import Memory
from cogmaze.engine.kernels.nudges import compare_nudges
from cogmaze.engine.lanes import LANES
from cogmaze.engine.memory import as_rows
from cogmaze.engine.replay import Replay
from cogmaze.engine.types import allocate

FEW_PASSES = 4
"""Up to this many passes, `one_by_one` is faster than `side_by_side`."""


class Derivatives:
    """The derivatives of an agent's log-likelihood. Not thread-safe."""

    def __init__(self, replay: Replay) -> None:
        self.replay = replay
        self._workspaces: dict[bytes, tuple[Memory, Ints, Ints, Workspace]] = {}

    def __call__(self, parameters: Floats, steps: Floats, moving: Ints) -> Expansion:
        """Return the log-likelihood, and its gradient and expected Hessian in the `moving` columns.

        `parameters` is (sets, all parameters), and `steps` (sets, moving) has the step of each
        finite difference.
        """
        n_passes = len(steps) * _count_blocks(len(moving))
        if n_passes > FEW_PASSES and self.replay.agent.is_separable:
            return self.side_by_side(parameters, steps, moving)
        return self.one_by_one(parameters, steps, moving)

    def one_by_one(self, parameters: Floats, steps: Floats, moving: Ints) -> Expansion:
        """Differentiate one set at a time, with a lane for each moving parameter."""
        values, gradients, hessians = found = _empty_expansion(*steps.shape)
        for i, (row, step) in enumerate(zip(parameters, steps, strict=True)):
            totals, changes, columns, _ = self.nudge(row, step, moving)
            with np.errstate(invalid="ignore", over="ignore"):
                values[i], gradients[i] = totals[0], (totals[columns] - totals[0]) / step
                hessians[i] = -(changes.T @ changes)[columns[:, None], columns]
                hessians[i] /= step[:, None] * step
        return found

    def nudge(
        self, parameters: Floats, steps: Floats, moving: Ints
    ) -> tuple[Floats, Floats, Ints, Floats]:
        """Take a step in each moving parameter of one set. See `compare_nudges`.

        Return the log-likelihoods (sets,), ΔP / √P (options, sets), the set in which each
        parameter moved, and the policy (options, 3).
        """
        n_blocks, n_options = _count_blocks(len(moving)), self.replay.n_scored_options
        columns = np.arange(len(moving))
        # Skip the first lane of each block.
        columns += 1 + columns // (LANES - 1)
        sets = parameters[None].repeat(n_blocks * LANES, axis=0)
        sets[columns, moving] += steps
        totals, changes = np.empty((n_blocks, LANES)), np.empty((n_options * n_blocks, LANES))
        policy = np.empty((n_options, 3))
        with blaming_rules(self.replay.agent):
            compare_nudges(*self.replay.arguments, sets, totals, changes, policy)
        return totals.ravel(), changes.reshape(n_options, n_blocks * LANES), columns, policy

    def side_by_side(self, parameters: Floats, steps: Floats, moving: Ints) -> Expansion:
        """Differentiate LANES sets at a time. The agent must be separable.

        A bias or a lapse needs no step, since its derivatives are exact.
        """
        if (key := moving.tobytes()) not in self._workspaces:
            self._workspaces[key] = self._make_workspace(moving.tolist())
        parameters, steps = np.ascontiguousarray(parameters), np.ascontiguousarray(steps)
        found = _empty_expansion(*steps.shape)
        with blaming_rules(self.replay.agent):
            differentiate(self.replay.tape, *self._workspaces[key], parameters, steps, *found)
        return found

    def _make_workspace(self, moving: list[int]) -> tuple[Memory, Ints, Ints, Workspace]:
        """Lay out memory with one more copy of a learner for each of its moving parameters."""
        replay, agent = self.replay, self.replay.agent
        moving_index = {replay.parameters[column]: i for i, column in enumerate(moving)}
        nudged = [
            [n for name in each.loaded for n in agent.names_of(name) if n in moving_index]
            for each in agent.learners
        ]
        layout = replay.lay_out([1 + len(each) for each in nudged])
        copies = zip(layout.rows_of, layout.memory.learners["out"].tolist(), strict=True)
        axes, preferences = [], []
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


def _count_blocks(n_moving: int) -> int:
    """Return how many blocks of lanes are needed, the first lane of each being the unmoved set."""
    return max(math.ceil(n_moving / (LANES - 1)), 1)


def _empty_expansion(n_sets: int, n: int) -> Expansion:
    return np.empty(n_sets), np.empty((n_sets, n)), np.empty((n_sets, n, n))
