"""An agent's gradient and Fisher information, extended to parts that it does not have."""

import numpy as np

from cogmaze.arrays import Floats, Ints
from cogmaze.engine.compiler import blaming_rules
from cogmaze.engine.decisions import NONE
from cogmaze.engine.derivatives import Derivatives, differentiate_in_biases
from cogmaze.engine.kernels.biases import BiasLevels
from cogmaze.engine.kernels.screen import screen_learner
from cogmaze.engine.lanes import LANES
from cogmaze.engine.replay import Replay
from cogmaze.engine.tape import ViewRecord
from cogmaze.engine.types import allocate

STEP = 1e-7

Extension = tuple[Floats, Floats, Floats]
"""For some new weights at 0: their gradient (new,), their information with the present weights
(weights, new), and their information with themselves."""


class Screen:
    """One agent at one parameter set, whose columns `weights` may move.

    Attributes
    ----------
    gradient, information
        Of the log-likelihood in those weights: (weights,) and (weights, weights).
    """

    def __init__(self, replay: Replay, parameters: Floats, weights: Ints) -> None:
        steps = np.full(len(weights), STEP)
        self._nudged = nudged = Derivatives(replay).nudge(parameters, steps, weights)
        self.gradient = nudged.gains / STEP
        self.information = nudged.times(nudged.changes)[:, nudged.columns] / STEP**2
        self._changes = allocate(len(nudged.changes), np.empty)

    def learner(self, alone: Replay, settings: Floats) -> Extension:
        """Return the `Extension` for a new learner on the same map, at LANES `settings`.

        Each setting is tried alone, so its information with itself is (LANES,).
        """
        policy = self._nudged.policy
        sums = np.empty((2, LANES))
        with blaming_rules(alone.agent):
            screen_learner(*alone.arguments[:4], settings, policy, self._changes, sums)
        return sums[0], self._nudged.times(self._changes) / STEP, sums[1]

    def bias(self, view: ViewRecord) -> Extension:
        """Return the `Extension` for a bias on a view. Its own information is (levels, levels)."""
        n_levels = len(view.levels)
        # Before the levels come a place for no entry, and one for those not met.
        parameter = np.append([NONE, NONE], np.arange(n_levels))
        views = np.zeros(1, np.int64)
        starts = np.ones(1, np.int64)
        levels = BiasLevels(views, starts, parameter, np.ones(n_levels + 2))
        nudged = self._nudged
        gradient, cross, products = differentiate_in_biases(
            view.steps, view.entries[None], levels, n_levels, nudged.policy, nudged.changes
        )
        return gradient, cross.T[nudged.columns] / STEP, products
