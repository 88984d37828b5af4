"""Gradients and Hessians in the unit cube, by finite differences, for many points in one call."""

from collections.abc import Callable
from typing import Any

import numpy as np

from cogmaze.arrays import Expansion, Floats
from cogmaze.jit import brief, inline

STEP = 2e-4


def inward(points: Any, step: float) -> Any:
    """Differences are one-sided, since a rule need not be defined beyond its bounds."""
    return step * (2 * (points < 0.5) - 1)


compiled_inward = inline(inward)


def by_differences(function: Callable[[Floats], Floats], points: Floats) -> Expansion:
    (count, n), steps = points.shape, np.empty(points.shape)
    stencils = np.empty((count, (n + 1) * (n + 2) // 2, n))
    _write(np.ascontiguousarray(points), steps, stencils)
    values = function(stencils.reshape(-1, n)).reshape(count, -1)
    gradients, hessians = np.empty((count, n)), np.empty((count, n, n))
    _read(values, steps, gradients, hessians)
    return values[:, 0].copy(), gradients, hessians


@brief
def _write(points: Floats, steps: Floats, stencils: Floats) -> None:
    """Write each centre, one step along each axis, and then each sum of two steps."""
    n = points.shape[1]
    for c in range(len(points)):
        for k in range(stencils.shape[1]):
            for i in range(n):
                stencils[c, k, i] = points[c, i]
        k = n + 1
        for i in range(n):
            steps[c, i] = compiled_inward(points[c, i], STEP)
            stencils[c, 1 + i, i] += steps[c, i]
            for j in range(i + 1):
                stencils[c, k, i] += steps[c, i]
                stencils[c, k, j] += steps[c, j]
                k += 1


@brief
def _read(values: Floats, steps: Floats, gradients: Floats, hessians: Floats) -> None:
    for c in range(len(values)):
        at, step, k = values[c], steps[c], steps.shape[1] + 1
        for i in range(len(step)):
            for j in range(i + 1):
                bend = (at[k] - at[1 + i] - at[1 + j] + at[0]) / step[i] / step[j]
                hessians[c, i, j] = hessians[c, j, i] = bend
                k += 1
            gradients[c, i] = (at[1 + i] - at[0]) / step[i] - 0.5 * step[i] * hessians[c, i, i]
