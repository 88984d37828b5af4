"""One subject's parameters under a normal prior, on a scale without bounds."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from cogmaze.arrays import Expansion, Floats
from cogmaze.inference.differences import by_differences, inward
from cogmaze.inference.interface import Likelihood
from cogmaze.inference.newton import climb_to_peak
from cogmaze.inference.objective import MAX_DIFFERENCED
from cogmaze.parameters import Parameter

FAR = 12.0
"""The bound on a logit or a logarithm. No data could tell a rate of e⁻¹² from 0."""
LEAST_CURVATURE = 0.05
"""As a share of the prior's. With less, the posterior has no peak in that direction."""

_TINY_STEP = 1e-6


@dataclass(frozen=True)
class Scale:
    """Transforms parameters to an unbounded scale: logit within 0 to 1, log if positive."""

    names: tuple[str, ...]
    bounds: tuple[tuple[float, float], ...]

    @classmethod
    def of(cls, parameters: Mapping[str, Parameter]) -> "Scale":
        return cls(tuple(parameters), tuple((p.low, p.high) for p in parameters.values()))

    @cached_property
    def low(self) -> Floats:
        return np.array([low for low, _ in self.bounds], np.float64)

    @cached_property
    def high(self) -> Floats:
        return np.array([high for _, high in self.bounds], np.float64)

    def unbounded(self, values: Floats) -> Floats:
        with np.errstate(divide="ignore", invalid="ignore"):
            share, positive = np.clip([logit(values), np.log(values)], -FAR, FAR)
        return self._by_kind(share, positive, values)

    def natural(self, theta: Floats) -> Floats:
        values = self._by_kind(expit(theta), np.exp(np.minimum(theta, FAR)), theta)
        return values.clip(self.low, self.high)

    def slope(self, values: Floats) -> Floats:
        """Return how fast the natural values change with the unbounded ones."""
        return self._by_kind(values * (1 - values), values, np.ones_like(values))

    def _by_kind(self, share: Floats, positive: Floats, other: Floats) -> Floats:
        return np.where(self.low < 0, other, np.where(self.high <= 1, share, positive))


class Prior(NamedTuple):
    """Independent normal priors on the unbounded scale. Both arrays are (parameters,)."""

    mean: Floats
    variance: Floats

    def log_density(self, theta: Floats) -> Floats:
        """Return the log density (...) of points (..., parameters)."""
        squares = (theta - self.mean) ** 2 @ (1 / self.variance)
        return np.asarray(-0.5 * (squares + np.log(2 * np.pi * self.variance).sum()))


class Posterior:
    """The log joint density, as a surface on the unit cube. Not thread-safe."""

    def __init__(self, likelihood: Likelihood, scale: Scale, prior: Prior) -> None:
        self.likelihood = likelihood
        self.scale = scale
        self.prior = prior
        own = list(likelihood.space.parameters)
        # A subject has no parameter for a bias's level that it never met. The prior alone holds.
        self._met = np.flatnonzero([name in own for name in scale.names])
        columns = np.array([own.index(scale.names[i]) for i in self._met], np.int64)
        self._met = self._met[columns.argsort()]
        self._columns = np.sort(columns)
        self._defaults = np.array([list(likelihood.space.defaults.values())], np.float64)
        self.low = scale.unbounded(scale.low)
        self.span = scale.unbounded(scale.high) - self.low

    def theta(self, points: Floats) -> Floats:
        return self.low + self.span * points

    def __call__(self, points: Floats) -> Floats:
        return self.log_joint(self.theta(points))

    def log_joint(self, theta: Floats) -> Floats:
        rows = self.rows(self.scale.natural(theta))
        return self.likelihood.total(rows) + self.prior.log_density(theta)

    def expand(self, points: Floats) -> Expansion:
        if len(self._met) <= MAX_DIFFERENCED or not (derivatives := self.likelihood.derivatives):
            return by_differences(self, points)
        theta = self.theta(points)
        met = self._met
        values = self.scale.natural(theta)
        slope = self.scale.slope(values)[:, met]
        steps = slope * inward(points[:, met], _TINY_STEP)
        totals, own_gradients, own_hessians = derivatives(self.rows(values), steps, self._columns)
        gradients = (self.prior.mean - theta) / self.prior.variance
        hessians = np.tile(-np.diag(1 / self.prior.variance), (len(points), 1, 1))
        with np.errstate(invalid="ignore", over="ignore"):
            gradients[:, met] += own_gradients * slope
            hessians[:, met[:, None], met] += own_hessians * slope[:, None] * slope[..., None]
            hessians *= np.outer(self.span, self.span)
            return totals + self.prior.log_density(theta), gradients * self.span, hessians

    def rows(self, values: Floats) -> Floats:
        """Return all the likelihood's parameters (sets, all), given those of the scale."""
        rows = self._defaults.repeat(len(values), axis=0)
        rows[:, self._columns] = values[:, self._met]
        return rows


class Laplace(NamedTuple):
    """A normal approximation to a posterior, on the unbounded scale."""

    theta: Floats
    """The mode, (parameters,)."""
    covariance: Floats
    log_joint: float
    log_determinant: float
    """Of the precision."""

    @property
    def log_evidence(self) -> float:
        """The log of the marginal likelihood."""
        return self.log_joint + 0.5 * (len(self.theta) * np.log(2 * np.pi) - self.log_determinant)

    def guess_mode(self, prior: Prior, variance: Floats) -> Floats:
        """Return where the mode would move if its prior had another variance, by a Newton step."""
        pull = self.covariance * (1 / variance - 1 / prior.variance)
        step = np.linalg.solve(np.eye(len(pull)) + pull, pull @ (prior.mean - self.theta))
        return self.theta + step


def approximate(
    posterior: Posterior, starts: Floats, tolerance: float, floor: float = -np.inf
) -> Laplace:
    """Climb to the posterior's mode from `starts` (count, parameters), and expand it there.

    If the log evidence plainly cannot reach `floor`, the climb ends early, and gives too low a one.
    """
    prior = posterior.prior
    if not len(prior.mean):
        return Laplace(np.empty(0), np.empty((0, 0)), float(posterior(np.empty((1, 0)))[0]), 0.0)
    points = np.clip((starts - posterior.low) / posterior.span, 0, 1)
    # A posterior is no wider than its prior, which bounds what the evidence adds to the peak.
    most_added = 0.5 * np.log(2 * np.pi * prior.variance).sum()
    top, hessian = climb_to_peak(posterior, points, tolerance, floor - most_added)
    # In units of the prior's spread, the prior alone has a curvature of 1 in every direction.
    spread = np.sqrt(prior.variance)
    units = np.outer(spread / posterior.span, spread / posterior.span)
    eigenvalues, axes = np.linalg.eigh(-hessian * units)
    eigenvalues = np.where(eigenvalues > LEAST_CURVATURE, eigenvalues, 1)
    return Laplace(
        theta=posterior.theta(top.point),
        covariance=(axes / eigenvalues) @ axes.T * np.outer(spread, spread),
        log_joint=float(top.value),
        log_determinant=float(np.log(eigenvalues / prior.variance).sum()),
    )
