"""Estimating, with no fit, what a model gains if one part is added, dropped or swapped.

The log-likelihood is taken as quadratic in the parts' weights. For an added part that is Rao's
score test (1948): the gradient at weight 0, squared, over twice the information that is left once
the present weights are allowed for. For a dropped part it is Wald's test.
"""

import numpy as np

from cogmaze.arrays import Bools, Floats

RIDGE = 0.1
"""Added to the information, as a Normal prior with a standard deviation of about 3 would."""


class ScoreTest:
    """The present weights, under each of several *cases*, in which some are switched off.

    Attributes
    ----------
    gains
        The change in log-likelihood in each case (cases,), with nothing added.
    """

    def __init__(self, gradient: Floats, information: Floats, to_off: Floats, off: Bools) -> None:
        """`to_off` (weights,) is the step that switches each off, and `off` (cases, weights)."""
        stays = ~off[:, :, None] & ~off[:, None, :]
        ridge = RIDGE * np.eye(len(gradient))
        self._covariance = np.linalg.inv(information * stays + ridge) * stays
        forced = to_off * off
        pull = gradient - forced @ information
        self._steps = forced + np.einsum("cij,cj->ci", self._covariance, pull)
        self.gains = ((gradient - 0.5 * self._steps @ information) * self._steps).sum(axis=1)

    def add_one_weight(
        self, gradient: Floats, cross: Floats, information: Floats, low: float, high: float
    ) -> tuple[Floats, Floats]:
        """Try each of some new weights alone, within bounds. Return its gain and its estimate.

        `cross` is (weights, new), the other arrays (new,), and both results (cases, new).
        """
        pull = gradient - self._steps @ cross
        left = information - ((self._covariance @ cross) * cross).sum(axis=1)
        left = np.maximum(left, 0) + 1e-6 * information + 1e-9
        estimates = np.clip(pull / left, low, high)
        gains = self.gains[:, None] + estimates * (pull - 0.5 * left * estimates)
        return np.nan_to_num(gains, nan=-np.inf), estimates

    def add_weights(self, gradient: Floats, cross: Floats, information: Floats) -> Floats:
        """Try some new weights together. Return the gain in each case."""
        pull = gradient - self._steps @ cross
        left = information - cross.T @ self._covariance @ cross + RIDGE * np.eye(len(gradient))
        estimates = np.linalg.solve(left, pull[..., None])[..., 0]
        return self.gains + 0.5 * (pull * estimates).sum(axis=1)
