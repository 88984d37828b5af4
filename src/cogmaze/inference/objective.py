"""A likelihood as the optimisers see it: a function on the unit cube."""

from copy import copy
from typing import Self

import numpy as np

from cogmaze.arrays import Bools, Floats, independent_columns
from cogmaze.inference.differences import by_differences, inward
from cogmaze.inference.interface import Expansion, Likelihood
from cogmaze.parameters import Parameter, Values

MAX_DIFFERENCED = 4
"""With more parameters, one pass of `total` no longer gives a whole Hessian."""

_LARGE_STEP, _SMALL_STEP, _TINY_STEP = 0.137, 1e-4, 1e-7


class Objective:
    """A log-likelihood over the parameters named in `free`.

    Calling it maps points (rows) of the unit cube to log-likelihoods. It serves one thread.
    """

    def __init__(self, likelihood: Likelihood) -> None:
        self.likelihood, self.space = likelihood, likelihood.space
        self._arrange(self.space.free, self.space.defaults)

    def _arrange(self, free: list[str], held: Values) -> None:
        parameters = [self.space.parameters[name] for name in free]
        self.free, is_free = free, set(free)
        self.is_concave: Bools = np.array([p.concave for p in parameters], dtype=np.bool_)
        self._held = np.array([list(held.values())], dtype=np.float64)
        self._columns = np.flatnonzero([name in is_free for name in held])
        self._low, self._high, self._knee = (
            np.array([(p.low, p.high, _knee(p)) for p in parameters], np.float64).reshape(-1, 3).T
        )
        self._origin = np.arcsinh(self._low / self._knee)
        self._span = np.arcsinh(self._high / self._knee) - self._origin

    def holding(self, values: Values) -> Self:
        """Return this objective with some more parameters held at given values."""
        other = copy(self)
        held = dict(zip(self.space.parameters, self._held[0].tolist(), strict=True)) | dict(values)
        other._arrange([name for name in self.free if name not in values], held)
        return other

    def __call__(self, points: Floats) -> Floats:
        return self.likelihood.total(self.rows(points))

    def expand(self, points: Floats) -> Expansion:
        if len(self.free) <= MAX_DIFFERENCED or not (derivatives := self.likelihood.derivatives):
            return by_differences(self, points)
        slope = self._knee * self._span * np.cosh(self._origin + self._span * points)
        steps = slope * inward(points, _TINY_STEP)
        values, gradients, hessians = derivatives(self.rows(points), steps, self._columns)
        with np.errstate(invalid="ignore", over="ignore"):
            return values, gradients * slope, hessians * (slope[:, None] * slope[..., None])

    def rows(self, points: Floats) -> Floats:
        """Return all the parameters at each point."""
        rows = self._held.repeat(len(points), axis=0)
        inside = self._knee * np.sinh(self._origin + self._span * points)
        inside = np.where(points < 1, inside, self._high)
        rows[:, self._columns] = np.where(points > 0, inside, self._low)
        return rows

    def values(self, point: Floats) -> dict[str, float]:
        return dict(zip(self.space.parameters, self.rows(point[None])[0].tolist(), strict=True))

    def point(self, values: Values) -> Floats:
        """Return the point nearest to these values; defaults stand in for any not given."""
        given = [values.get(name, self.space.parameters[name].default) for name in self.free]
        return np.clip((np.arcsinh(given / self._knee) - self._origin) / self._span, 0, 1)

    def identifiable(self) -> Self:
        """Hold at their defaults the parameters that the data could not identify.

        Which they are depends on rule, maze and data: gamma has no effect with one session, and
        a discount over equal durations may do just what a weight does. So each is moved, at
        several points, to see. Of two that are confounded, the one that can switch its part off
        is kept.
        """
        axes = np.flatnonzero(~self.is_concave)
        axes = axes[
            np.argsort(
                [self.space.parameters[self.free[i]].off is None for i in axes], kind="stable"
            )
        ]
        counts, probed, default = np.zeros(len(axes), np.bool_), False, self.point({})
        # Two like parts at the same values would seem confounded, so each is set apart.
        apart = 0.04 * np.sin(1 + np.arange(len(default)))
        for base in (0.9 * default + 0.05, 0.5 * default + 0.3, 0.2 * default + 0.1):
            if counts.all():
                break
            point = np.where(self.is_concave, default, base + apart)
            if (found := self._probe(point, axes)) is not None:
                counts, probed = counts | found, True
        held = (self.free[i] for i in axes[~counts & probed])
        return self.holding({name: self.space.parameters[name].default for name in held})

    def _probe(self, point: Floats, axes: np.ndarray) -> Bools | None:
        """Say which axes move the routes' likelihoods in a way of their own. None: they diverge."""
        along = np.eye(len(point))[axes]
        far = np.where(point < 0.5, _LARGE_STEP, -_LARGE_STEP) * along
        moves = np.vstack([0 * point, far, _SMALL_STEP * along, -_SMALL_STEP * along])
        found = self.likelihood.by_route(self.rows(point + moves))
        if not np.isfinite(found[0]).all():
            return None
        afar, above, below = found[1:].reshape(3, len(axes), -1)
        has_effect = (np.abs(afar - found[0]) > 1e-9).any(axis=1)
        with np.errstate(invalid="ignore"):
            slopes = np.nan_to_num(above - below, posinf=0, neginf=0)
        # A threshold has an effect but no slope.
        has_slope = has_effect & (np.abs(slopes) > 1e-9).any(axis=1)
        has_effect[has_slope] = independent_columns(slopes[has_slope] @ slopes[has_slope].T)
        return has_effect


def _knee(parameter: Parameter) -> float:
    """Return the size below which a parameter's axis is linear, and above which logarithmic.

    So a "log" scale can reach 0, and pass through it.
    """
    size = max(abs(parameter.low), abs(parameter.high))
    if parameter.scale == "linear":
        return size * 1e6
    return size / (20 if parameter.low < 0 < parameter.high else 500)
