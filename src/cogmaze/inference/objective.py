"""A likelihood as the optimisers see it: a function on the unit cube."""

import math
from collections.abc import Sequence
from copy import copy
from typing import Self

import numpy as np

from cogmaze.arrays import Bools, Expansion, Floats, Ints, independent_columns
from cogmaze.inference.differences import by_differences, compiled_inward
from cogmaze.inference.interface import Derivatives, Likelihood
from cogmaze.jit import brief
from cogmaze.parameters import Parameter, Values

MAX_DIFFERENCED = 4
"""With more parameters, one pass of `total` no longer gives a whole Hessian."""

MAX_LOG_ODDS = 12

_LARGE_STEP = 0.137
_SMALL_STEP = 1e-4
_TINY_STEP = 1e-7


class Objective:
    """A log-likelihood over the parameters named in `free`.

    Calling it maps points (rows) of the unit cube to log-likelihoods. Not thread-safe.
    """

    def __init__(self, likelihood: Likelihood) -> None:
        self.likelihood = likelihood
        self.space = likelihood.space
        self._arrange(self.space.free, self.space.defaults)

    def _arrange(self, free: list[str], held: Values) -> None:
        parameters = [self.space.parameters[name] for name in free]
        self.free = free
        is_free = set(free)
        self.is_concave: Bools = np.array([p.concave for p in parameters], dtype=np.bool_)
        self._held = np.array([list(held.values())], dtype=np.float64)
        self._columns = np.flatnonzero([name in is_free for name in held])
        self._axes = np.array(list(map(_axis, parameters)), np.float64).reshape(-1, 6)

    def holding(self, values: Values) -> Self:
        """Return this objective with some more parameters held at given values."""
        other = copy(self)
        held = dict(zip(self.space.parameters, self._held[0].tolist(), strict=True)) | dict(values)
        other._arrange([name for name in self.free if name not in values], held)
        return other

    def __call__(self, points: Floats) -> Floats:
        return self.likelihood.total(self.rows(points))

    def expand(self, points: Floats) -> Expansion:
        """Return the value, gradient and Hessian at each of `points` (count, free)."""
        if len(self.free) <= MAX_DIFFERENCED or not (derivatives := self.likelihood.derivatives):
            return by_differences(self, points)
        return self.expand_by(derivatives, points)

    def expand_by(self, derivatives: Derivatives, points: Floats) -> Expansion:
        """Do as `expand`, with derivatives in the parameters' own units from a given function."""
        rows, slopes, steps = self._locate(points)
        values, gradients, hessians = derivatives(rows, steps, self._columns)
        _rescale(slopes, gradients, hessians)
        return values, gradients, hessians

    def rows(self, points: Floats) -> Floats:
        """Return all the parameters (count, parameters) at `points` (count, free)."""
        return self._locate(points)[0]

    def rates(self, points: Floats) -> Floats:
        """Return the derivative of each free parameter along its axis (count, free)."""
        return self._locate(points)[1]

    def _locate(self, points: Floats) -> tuple[Floats, Floats, Floats]:
        rows = self._held.repeat(len(points), axis=0)
        slopes = np.empty(points.shape)
        steps = np.empty(points.shape)
        points = np.ascontiguousarray(points, np.float64)
        _place(points, self._axes, self._columns, rows, slopes, steps)
        return rows, slopes, steps

    def values(self, point: Floats) -> dict[str, float]:
        return dict(zip(self.space.parameters, self.rows(point[None])[0].tolist(), strict=True))

    def point(self, values: Values) -> Floats:
        """Return the point nearest to these values; defaults stand in for any not given."""
        return self.points([values])[0]

    def points(self, sets: Sequence[Values]) -> Floats:
        """Return the `point` (count, free) of each of some sets of values."""
        defaults = {name: self.space.parameters[name].default for name in self.free}
        given = np.array([list(map(each.get, defaults, defaults.values())) for each in sets], float)
        low, high, knee, origin, span, is_logit = self._axes.T
        scaled = (given.clip(low, high) - (low + high) / 2) / knee * is_logit
        angle = np.where(is_logit, np.arctanh(scaled), np.arcsinh(given / knee))
        return ((angle - origin) / span).clip(0, 1)

    def identifiable(self) -> Self:
        """Return this objective with the parameters that the data cannot identify held at defaults.

        Which they are depends on rule, maze and data: gamma has no effect with one session, and a
        discount over equal durations may do just what a weight does. So each is probed at up to
        three points. Of two that are confounded, the one that can switch its part off stays free.
        """
        axes = np.flatnonzero(~self.is_concave)
        # Earlier axes win a tie, so put first those that can switch a part off.
        has_no_off = [self.space.parameters[self.free[i]].off is None for i in axes]
        axes = axes[np.argsort(has_no_off, kind="stable")]
        is_identified = np.zeros(len(axes), np.bool_)
        probed = False
        default = self.point({})
        # Offset each parameter differently. Two similar parts at equal values would seem
        # confounded, and a lapse has no effect while all the biases are 0.
        offsets = 0.04 * np.sin(1 + np.arange(len(default)))
        for base in (0.9 * default + 0.05, 0.5 * default + 0.3, 0.2 * default + 0.1):
            if is_identified.all():
                break
            point = (np.where(self.is_concave, default, base) + offsets).clip(0, 1)
            if (identified_here := self._probe(point, axes)) is not None:
                is_identified = is_identified | identified_here
                probed = True
        held = (self.free[i] for i in axes[~is_identified & probed])
        return self.holding({name: self.space.parameters[name].default for name in held})

    def _probe(self, point: Floats, axes: np.ndarray) -> Bools | None:
        """Return which axes change the routes' likelihoods independently of the earlier axes.

        Return None if the values diverge at this point.
        """
        along = np.eye(len(point))[axes]
        far = np.where(point < 0.5, _LARGE_STEP, -_LARGE_STEP) * along
        moves = np.vstack([0 * point, far, _SMALL_STEP * along, -_SMALL_STEP * along])
        by_route = self.likelihood.by_route(self.rows(point + moves))
        if not np.isfinite(by_route[0]).all():
            return None
        afar, above, below = by_route[1:].reshape(3, len(axes), -1)
        has_effect = (np.abs(afar - by_route[0]) > 1e-9).any(axis=1)
        with np.errstate(invalid="ignore"):
            slopes = above - below
        slopes[~np.isfinite(slopes)] = 0
        # A threshold has an effect but no slope.
        has_slope = has_effect & (np.abs(slopes) > 1e-9).any(axis=1)
        has_effect[has_slope] = independent_columns(slopes[has_slope] @ slopes[has_slope].T)
        return has_effect


def as_fitted(likelihood: Likelihood, values: Values, free: list[str]) -> Objective:
    """Return the objective of a fit, with all that it did not move held where it was."""
    objective = Objective(likelihood)
    return objective.holding({name: values[name] for name in objective.free if name not in free})


def _axis(parameter: Parameter) -> tuple[float, ...]:
    """Return (low, high, knee, origin, span, is_logit), which map x in [0, 1] to a value.

    With angle = origin + span · x, the value is knee · sinh(angle). That is linear below the knee
    and logarithmic above, so a "log" scale can pass through 0. On a "logit" scale the value is
    middle + knee · tanh(angle), and the angle is half the log odds.
    """
    low = parameter.low
    high = parameter.high
    if parameter.scale == "logit":
        knee = (high - low) / 2 / math.tanh(MAX_LOG_ODDS / 2)
        return low, high, knee, -MAX_LOG_ODDS / 2, MAX_LOG_ODDS, 1
    size = max(abs(low), abs(high))
    knee = size * 1e6 if parameter.scale == "linear" else size / (20 if low < 0 < high else 500)
    origin = math.asinh(low / knee)
    return low, high, knee, origin, math.asinh(high / knee) - origin, 0


@brief
def _place(
    points: Floats, axes: Floats, columns: Ints, rows: Floats, slopes: Floats, steps: Floats
) -> None:
    """Write each parameter's value, its derivative along its axis, and a tiny step inward."""
    for k in range(len(points)):
        for i in range(len(columns)):
            x = points[k, i]
            knee = axes[i, 2]
            span = axes[i, 4]
            angle = axes[i, 3] + span * x
            inside = knee * math.sinh(angle)
            slope = math.cosh(angle)
            if axes[i, 5]:
                inside = (axes[i, 0] + axes[i, 1]) / 2 + inside / slope
                slope = slope**-2
            # On a face of the cube, give the bound exactly.
            if 0 < x < 1:
                rows[k, columns[i]] = inside
            else:
                rows[k, columns[i]] = axes[i, 1] if x > 0 else axes[i, 0]
            slopes[k, i] = knee * span * slope
            steps[k, i] = slopes[k, i] * compiled_inward(x, _TINY_STEP)


@brief
def _rescale(slopes: Floats, gradients: Floats, hessians: Floats) -> None:
    """Convert derivatives from the parameters' units to the cube's, to first order."""
    for k in range(len(slopes)):
        for i in range(slopes.shape[1]):
            gradients[k, i] *= slopes[k, i]
            for j in range(slopes.shape[1]):
                hessians[k, i, j] *= slopes[k, i] * slopes[k, j]
