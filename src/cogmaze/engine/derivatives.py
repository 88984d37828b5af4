"""Setting up the passes that give a sum of parts its gradient and curvature."""

import numpy as np

from cogmaze.arrays import Expansion, Floats, Ints
from cogmaze.engine.compiler import blaming_rules
from cogmaze.engine.decisions import NONE
from cogmaze.engine.kernels.derivatives import AXIS, Plan, differentiate
from cogmaze.engine.kernels.memory import Memory
from cogmaze.engine.kernels.nudges import compare_nudges
from cogmaze.engine.lanes import LANES
from cogmaze.engine.memory import as_rows
from cogmaze.engine.replay import Replay
from cogmaze.engine.types import allocate

FEW_PASSES = 4
"""Sets go quicker one by one, with their parameters in the lanes, if that takes no more passes."""


class Derivatives:
    """The derivatives of an agent's log-likelihood. It serves one thread."""

    def __init__(self, replay: Replay) -> None:
        self.replay = replay
        self._plans: dict[bytes, tuple[Memory, Ints, Ints, Plan]] = {}

    def __call__(self, parameters: Floats, steps: Floats, moving: Ints) -> Expansion:
        """Return the log-likelihood, and its gradient and expected Hessian in the `moving` columns.

        `steps` has, for each set and each of those, the step by which to take differences.
        """
        n_passes = len(steps) * _count_blocks(len(moving))
        if n_passes > FEW_PASSES and self.replay.agent.is_separable:
            return self.side_by_side(parameters, steps, moving)
        return self.one_by_one(parameters, steps, moving)

    def one_by_one(self, parameters: Floats, steps: Floats, moving: Ints) -> Expansion:
        values, gradients, hessians = found = _make_room(*steps.shape)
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
        columns += 1 + columns // (LANES - 1)
        sets = parameters[None].repeat(n_blocks * LANES, axis=0)
        sets[columns, moving] += steps
        totals, changes = np.empty((n_blocks, LANES)), np.empty((n_options * n_blocks, LANES))
        policy = np.empty((n_options, 3))
        with blaming_rules(self.replay.agent):
            compare_nudges(*self.replay.arguments, sets, totals, changes, policy)
        return totals.ravel(), changes.reshape(n_options, n_blocks * LANES), columns, policy

    def side_by_side(self, parameters: Floats, steps: Floats, moving: Ints) -> Expansion:
        """For a separable agent. A bias or a lapse needs no step: its derivatives are exact."""
        if (key := moving.tobytes()) not in self._plans:
            self._plans[key] = self._make_plan(moving.tolist())
        parameters, steps = np.ascontiguousarray(parameters), np.ascontiguousarray(steps)
        found = _make_room(*steps.shape)
        with blaming_rules(self.replay.agent):
            differentiate(self.replay.tape, *self._plans[key], parameters, steps, *found)
        return found

    def _make_plan(self, moving: list[int]) -> tuple[Memory, Ints, Ints, Plan]:
        replay, agent = self.replay, self.replay.agent
        mover = {replay.parameters[column]: i for i, column in enumerate(moving)}
        nudged = [
            [n for name in each.loaded for n in agent.names_of(name) if n in mover]
            for each in agent.learners
        ]
        layout = replay.lay_out([1 + len(each) for each in nudged])
        copies = zip(layout.rows_of, layout.memory.learners["out"].tolist(), strict=True)
        axes, preferences = [], []
        for own in nudged:
            preferences.append(next(copies)[1])
            for name, (rows, out) in zip(own, copies, strict=False):
                axes.append((mover[name], rows[name], preferences[-1], out))
        lapses = agent.names_of(agent.lapse)
        for level, (name, spare) in enumerate(zip(lapses, layout.spares, strict=True)):
            if name in mover:
                axes.append((mover[name], NONE, level if len(lapses) > 1 else NONE, spare))
        by_row = np.full(len(layout.memory.rows), NONE)
        for row, column in layout.loads:
            if column >= len(agent.parameters):
                by_row[row] = mover.get(replay.parameters[column], NONE)
        most = replay.most_options
        plan = Plan(
            np.array(axes, dtype=AXIS),
            np.array(preferences, dtype=np.int64),
            by_row,
            agent.lapse is not None,
            allocate(3 * most + 2 * len(moving)),
            np.zeros(2 * len(moving) + most * len(agent.biases), np.int64),
            np.zeros(most * len(agent.biases)),
            allocate(len(moving) * (len(moving) + 1)),
        )
        return layout.memory, as_rows(layout.loads, 2), replay.stretches, plan


def _count_blocks(n_moving: int) -> int:
    return max(-(-n_moving // (LANES - 1)), 1)


def _make_room(n_sets: int, n: int) -> Expansion:
    return np.empty(n_sets), np.empty((n_sets, n)), np.empty((n_sets, n, n))
