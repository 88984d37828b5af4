"""Setting up the passes that give a sum of parts its gradient and curvature."""

import numpy as np

from cogmaze.arrays import Floats, Ints
from cogmaze.engine.compiler import blaming_rules
from cogmaze.engine.decisions import NONE
from cogmaze.engine.kernels.derivatives import AXIS, Plan, differentiate
from cogmaze.engine.kernels.memory import Memory
from cogmaze.engine.kernels.nudges import compare_nudges
from cogmaze.engine.lanes import LANES
from cogmaze.engine.replay import STRETCH, Replay
from cogmaze.engine.types import allocate

FEW_SETS = 3
"""So many go quicker one by one, with their parameters in the lanes, than side by side."""


class Derivatives:
    """The derivatives of a separable agent's log-likelihood. It serves one thread."""

    def __init__(self, replay: Replay) -> None:
        self.replay, self._room = replay, allocate(STRETCH + replay.most_options)
        self._plans: dict[bytes, tuple[Memory, Ints, Ints, Plan]] = {}

    def __call__(
        self, parameters: Floats, steps: Floats, moving: Ints
    ) -> tuple[Floats, Floats, Floats]:
        """Return the log-likelihood, and its gradient and expected Hessian in the `moving` columns.

        `steps` has, for each set and each of those, the step by which to take differences.
        """
        if len(steps) > FEW_SETS or len(moving) >= LANES:
            return self.side_by_side(parameters, steps, moving)
        return self.one_by_one(parameters, steps, moving)

    def one_by_one(
        self, parameters: Floats, steps: Floats, moving: Ints
    ) -> tuple[Floats, Floats, Floats]:
        replay, (n_sets, n) = self.replay, steps.shape
        nudged = parameters[:, None].repeat(n + 1, axis=1)
        nudged[:, np.arange(1, n + 1), moving] += steps
        sums = np.zeros((n_sets, LANES + 1, LANES))
        with blaming_rules(replay.agent):
            for sets, out in zip(nudged, sums, strict=True):
                compare_nudges(*replay.arguments, sets, self._room, out)
        totals, information = sums[:, LANES, : n + 1], sums[:, 1 : n + 1, 1 : n + 1]
        with np.errstate(invalid="ignore", over="ignore"):
            hessians = information / -(steps[:, None] * steps[..., None])
            return totals[:, 0].copy(), (totals[:, 1:] - totals[:, :1]) / steps, hessians

    def side_by_side(
        self, parameters: Floats, steps: Floats, moving: Ints
    ) -> tuple[Floats, Floats, Floats]:
        """A bias or a lapse needs no step here: its derivatives are exact."""
        if (key := moving.tobytes()) not in self._plans:
            self._plans[key] = self._make_plan(moving.tolist())
        plan = self._plans[key]
        (n_sets, n), blocks = steps.shape, []
        for first in range(0, n_sets, LANES):
            sets, sums = slice(first, first + LANES), allocate(n + n * n + 1)
            out = sums[:n], sums[n:-1], sums[-1:]
            with blaming_rules(self.replay.agent):
                differentiate(self.replay.tape, *plan, parameters[sets], steps[sets], *out)
            blocks.append(sums.T[: n_sets - first])
        found, units = np.vstack(blocks).copy("C"), np.ones_like(steps)
        nudged = np.flatnonzero(plan[-1].axes["nudged"] != NONE)
        units[:, nudged] = 1 / steps[:, nudged]
        lower = found[:, n:-1].reshape(n_sets, n, n)
        with np.errstate(invalid="ignore", over="ignore"):
            hessians = np.where(np.tri(n, dtype=np.bool_), lower, lower.transpose(0, 2, 1))
            hessians *= -units[:, None] * units[..., None]
            return found[:, -1].copy(), found[:, :n] * units, hessians

    def _make_plan(self, moving: list[int]) -> tuple[Memory, Ints, Ints, Plan]:
        replay, agent = self.replay, self.replay.agent
        mover = {replay.parameters[column]: i for i, column in enumerate(moving)}
        nudged = [
            [
                n
                for name in (*each.parameters, each.retention)
                for n in agent.names_of(name)
                if n in mover
            ]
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
        for row, column in layout.loads[layout.loads[:, 1] >= len(agent.parameters)].tolist():
            by_row[row] = mover.get(replay.parameters[column], NONE)
        most = replay.most_options
        plan = Plan(
            np.array(axes, dtype=AXIS),
            np.array(preferences, dtype=np.int64),
            by_row,
            agent.lapse is not None,
            allocate(3 * most + 2 * len(moving)),
            np.zeros(2 * len(moving) + most * len(agent.biases), np.int64),
        )
        return layout.memory, layout.loads, replay.stretches, plan
