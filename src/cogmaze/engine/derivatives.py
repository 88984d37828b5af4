"""Setting up the passes that give a sum of parts its gradient and curvature."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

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
from cogmaze.engine.tape import STRETCH
from cogmaze.engine.types import allocate

FEW_SETS = 3
"""So many go quicker one by one, with their parameters in the lanes, than side by side."""


class Derivatives:
    """The derivatives of a separable agent's log-likelihood. It serves one thread."""

    def __init__(self, replay: Replay) -> None:
        self.replay = replay
        self._plans: dict[bytes, tuple[Memory, Ints, Ints, Plan]] = {}

    def __call__(self, parameters: Floats, steps: Floats, moving: Ints) -> Expansion:
        """Return the log-likelihood, and its gradient and expected Hessian in the `moving` columns.

        `steps` has, for each set and each of those, the step by which to take differences.
        """
        if len(steps) > FEW_SETS or len(moving) >= LANES:
            return self.side_by_side(parameters, steps, moving)
        return self.one_by_one(parameters, steps, moving)

    def one_by_one(self, parameters: Floats, steps: Floats, moving: Ints) -> Expansion:
        return self._run(compare_nudges, (*self._given, moving), parameters, steps)

    def side_by_side(self, parameters: Floats, steps: Floats, moving: Ints) -> Expansion:
        """A bias or a lapse needs no step here: its derivatives are exact."""
        if (key := moving.tobytes()) not in self._plans:
            self._plans[key] = self._make_plan(moving.tolist())
        return self._run(differentiate, (self.replay.tape, *self._plans[key]), parameters, steps)

    def _run(
        self, kernel: Callable[..., None], given: tuple[Any, ...], parameters: Floats, steps: Floats
    ) -> Expansion:
        n_sets, n = steps.shape
        found = np.empty(n_sets), np.empty((n_sets, n)), np.empty((n_sets, n, n))
        with blaming_rules(self.replay.agent):
            kernel(*given, *map(np.ascontiguousarray, (parameters, steps)), *found)
        return found

    @cached_property
    def _given(self) -> tuple[Any, ...]:
        replay = self.replay
        return *replay.arguments, allocate(LANES + STRETCH + replay.most_options)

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
            allocate(len(moving) * (len(moving) + 1)),
        )
        return layout.memory, as_rows(layout.loads, 2), replay.stretches, plan
