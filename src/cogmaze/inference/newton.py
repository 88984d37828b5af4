"""Trust-region Newton ascent in the unit cube, from several starts at once.

The engine evaluates a batch of points for little more than the price of one, so a single call
gives every start its gradient and its whole Hessian by finite differences. The bookkeeping is
compiled, since in Python it would take as long as the likelihoods and hold up other threads.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numba import njit

from cogmaze.arrays import Floats

Objective = Callable[[Floats], Floats]

STEP = 2e-4
FIRST_RADIUS = 0.15
GAIN_TOLERANCE = 2e-5
SAME_PEAK = 0.03
SAME_HEIGHT = 0.1
RIVAL_HEIGHT = 300
MAX_ITERATIONS = 80
ROUGH_RADIUS = 0.01
NUDGES = (-0.1, -0.03, 0.03, 0.1)
MAX_RESTARTS = 3

# A climber is one row of the state: these numbers, its position, trial, gradient and Hessian.
_VALUE, _RADIUS, _PROMISED, _CLIMBING, _POSITION = range(5)


class Summit(NamedTuple):
    point: Floats
    height: float
    has_rivals: bool = False
    """Whether some climber ended on another hill of like height."""


def climb(objective: Objective, starts: Floats) -> Summit:
    """Return the highest point that the starts climb to."""
    n = starts.shape[1]
    state = _climb(objective, starts, SAME_PEAK)
    best = state[np.argmax(state[:, _VALUE])]
    if best[_VALUE] == -np.inf:
        return Summit(starts[0], -np.inf)
    below = best[_VALUE] - state[state[:, _PROMISED] <= GAIN_TOLERANCE, _VALUE]
    has_rivals = bool(((below > SAME_HEIGHT) & (below < RIVAL_HEIGHT)).any())
    # Where the best option changes hands, a rule that looks ahead has a crease in its likelihood,
    # and many creases make a rough summit. A climber that had to creep says so.
    for _ in range(MAX_RESTARTS):
        if best[_RADIUS] > ROUGH_RADIUS:
            break
        nudges = np.multiply.outer(NUDGES, np.eye(n)).reshape(-1, n)
        state = _climb(objective, np.clip(best[_POSITION : _POSITION + n] + nudges, 0, 1), STEP)
        before, best = best[_VALUE], max(best, *state, key=lambda row: row[_VALUE])
        if not best[_VALUE] > before + 0.01:
            break
    # The last step proposed is too small to be worth a stencil, but not too small to take.
    ends = best[_POSITION : _POSITION + 2 * n].reshape(2, n)
    heights = objective(ends)
    return Summit(ends[heights.argmax()], heights.max(), has_rivals)


def _climb(objective: Objective, starts: Floats, same_peak: float) -> Floats:
    """Return the state in which each climber ends."""
    n_starts, n = starts.shape
    state = np.zeros((n_starts, _POSITION + 3 * n + n * n))
    state[:, :_POSITION] = -np.inf, FIRST_RADIUS, 0, True
    state[:, _POSITION : _POSITION + n] = state[:, _POSITION + n : _POSITION + 2 * n] = starts
    points = np.empty((n_starts * (n + 1) * (n + 2) // 2, n))
    values = np.empty(0)
    for _ in range(MAX_ITERATIONS):
        if not (n_points := _advance(state, values, points, same_peak)):
            break
        values = objective(points[:n_points])
    return state


@njit(cache=True, error_model="numpy")
def _advance(state: Floats, values: Floats, points: Floats, same_peak: float) -> int:
    """Take in the values at the last points asked for. Write the next ones; return how many."""
    n = points.shape[1]
    size = (n + 1) * (n + 2) // 2
    n_read = n_written = 0
    for row in state:
        if not row[_CLIMBING]:
            continue
        if len(values):
            _judge_trial(row, values[n_read : n_read + size], n)
            n_read += size
            row[_PROMISED] = _propose(row, n)
            row[_CLIMBING] = row[_PROMISED] > GAIN_TOLERANCE and _lead(state, row, n) > same_peak
        if row[_CLIMBING]:
            _write_stencil(row[_POSITION + n :], points[n_written : n_written + size])
            n_written += size
    return n_written


@njit(inline="always")
def _inward(coordinate: float) -> float:
    """Differences are one-sided, since a rule need not be defined beyond its bounds."""
    return STEP if coordinate < 0.5 else -STEP


@njit(inline="always")
def _write_stencil(centre: Floats, points: Floats) -> None:
    """Write the centre, one step along each axis, and then each sum of two steps."""
    n = points.shape[1]
    for k in range(len(points)):
        for i in range(n):
            points[k, i] = centre[i]
    k = n + 1
    for i in range(n):
        points[1 + i, i] += _inward(centre[i])
        for j in range(i + 1):
            points[k, i] += _inward(centre[i])
            points[k, j] += _inward(centre[j])
            k += 1


@njit(inline="always")
def _judge_trial(row: Floats, values: Floats, n: int) -> None:
    """Move to the trial point if it is better, and fit the radius to how well it was foreseen."""
    position, trial = row[_POSITION:], row[_POSITION + n :]
    gradient, hessian = row[_POSITION + 2 * n :], row[_POSITION + 3 * n :]
    gain, stride, smooth = values[0] - row[_VALUE], 0.0, True
    for i in range(n):
        stride = max(stride, abs(trial[i] - position[i]))
    for value in values:
        smooth &= value > -np.inf
    if row[_PROMISED] and not (smooth and gain > 0.25 * row[_PROMISED]):
        row[_RADIUS] = 0.3 * stride
    elif gain > 0.75 * row[_PROMISED]:
        row[_RADIUS] = max(row[_RADIUS], 2 * stride)
    if not (gain > 0 and (smooth or row[_VALUE] == -np.inf)):
        return
    row[_VALUE], k = values[0], n + 1
    for i in range(n):
        position[i] = trial[i]
        for j in range(i + 1):
            bend = values[k] - values[1 + i] - values[1 + j] + values[0]
            hessian[i * n + j] = hessian[j * n + i] = bend / _inward(trial[i]) / _inward(trial[j])
            k += 1
        step = _inward(trial[i])
        gradient[i] = (values[1 + i] - values[0]) / step - 0.5 * step * hessian[i * n + i]


@njit(inline="always")
def _propose(row: Floats, n: int) -> float:
    """Set the trial to the top of the local quadratic, within radius and cube; return its gain.

    Exact steps along one axis at a time cope with bounds and with saddles alike.
    """
    position, trial = row[_POSITION:], row[_POSITION + n :]
    gradient, hessian = row[_POSITION + 2 * n :], row[_POSITION + 3 * n :]
    for i in range(n):
        trial[i] = position[i]
    total = 0.0
    for _ in range(2000):
        before = total
        for i in range(n):
            slope, bend = gradient[i], hessian[i * n + i]
            for j in range(n):
                slope += hessian[i * n + j] * (trial[j] - position[j])
            low, high = max(0.0, position[i] - row[_RADIUS]), min(1.0, position[i] + row[_RADIUS])
            start, best = trial[i], 0.0
            for target in (low, high, min(max(start - slope / bend, low), high)):
                gain = (target - start) * (slope + 0.5 * bend * (target - start))
                if gain > best:
                    best, trial[i] = gain, target
            total += best
        if total - before <= 1e-7 * total:
            break
    return total


@njit(inline="always")
def _lead(state: Floats, row: Floats, n: int) -> float:
    """Return how far a climber's trial lies from the nearest climber that stands higher."""
    nearest = np.inf
    for other in state:
        if other[_VALUE] > row[_VALUE]:
            distance = 0.0
            for i in range(n):
                distance = max(distance, abs(other[_POSITION + i] - row[_POSITION + n + i]))
            nearest = min(nearest, distance)
    return nearest
