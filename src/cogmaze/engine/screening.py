"""An agent's gradient and Fisher information, extended to parts that it does not have."""

import numpy as np

from cogmaze.arrays import Floats, Ints
from cogmaze.engine.compiler import blaming_rules
from cogmaze.engine.derivatives import Derivatives
from cogmaze.engine.kernels.nudges import RESIDUAL
from cogmaze.engine.kernels.screen import screen_bias, screen_learner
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
        _, changes, columns, self._policy = Derivatives(replay).nudge(parameters, steps, weights)
        self._known = np.column_stack([self._policy[:, RESIDUAL], changes[:, columns] / STEP])
        sums = self._known[:, 1:].T @ self._known
        self.gradient, self.information = sums[:, 0], sums[:, 1:]
        self._changes = allocate(len(self._known))

    def learner(self, alone: Replay, settings: Floats) -> Extension:
        """Return the `Extension` for a new learner on the same map, at LANES `settings`.

        Each setting is tried alone, so its information with itself is (LANES,).
        """
        squares = allocate(1)
        with blaming_rules(alone.agent):
            screen_learner(*alone.arguments[:4], settings, self._policy, self._changes, squares)
        sums = self._known.T @ self._changes
        return sums[0], sums[1:], squares[0]

    def bias(self, view: ViewRecord) -> Extension:
        """Return the `Extension` for a bias on a view. Its own information is (levels, levels)."""
        size, width = len(view.levels) + 2, self._known.shape[1]
        cross, products = np.zeros((size, width)), np.zeros((size, size))
        along = np.empty(width)
        screen_bias(view.steps, view.entries, self._policy, self._known, along, cross, products)
        return cross[1:-1, 0], cross[1:-1, 1:].T, products[1:-1, 1:-1]
