"""Trust-region Newton ascent in the unit cube, from several starts at once.

Each *climber* is one start's ascent. At its position x, with gradient g and Hessian H, it maximises

    m(p) = g·p + p·H·p / 2,   subject to |p_i| <= radius and 0 <= x + p <= 1,

and moves to x + p if that is higher. The radius shrinks if the gain is under a quarter of the
predicted m(p), and may grow if it is over three quarters. This is after Nocedal and Wright (2006),
Numerical Optimization, 2nd edition, algorithm 4.1, with a box in place of the ball.

The bookkeeping is compiled, since in Python it would take as long as the likelihoods and hold up
other threads.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple, Protocol

import numpy as np

from cogmaze.arrays import Expansion, Floats, Ints
from cogmaze.inference.differences import STEP
from cogmaze.jit import inline, kernel

FIRST_RADIUS = 0.15
GAIN_TOLERANCE = 2e-5
"""A climber has converged when its next step is predicted to gain less than this."""
SAME_PEAK = 0.03
"""A climber stops when it comes this close to a higher one, along every axis."""
SAME_HEIGHT = 0.1
"""Maxima whose log-likelihoods differ by less than this are taken as one."""
RIVAL_HEIGHT = 300
"""A local maximum within this of the best is a sign that there may be others."""
MAX_ITERATIONS = 80
MAX_BFGS_STEPS = 400
PACE_STEPS = 10
"""The steps over which a BFGS climber's rate of gain is measured."""
ENOUGH_AT_TOP = 4
"""BFGS ends once this many climbers have reached the best value."""
ROUGH_RADIUS = 0.01
"""A final radius below this is a sign of kinks in the surface."""
RESTART_OFFSETS = (-0.1, -0.03, 0.03, 0.1)
MAX_RESTARTS = 3
MAX_RESTARTED_AXES = 4
HEADROOM = 3
"""An upper guess at a climber's remaining gain, as a multiple of its next step's predicted gain."""

# A climber is one row of the state: five numbers, then its position (n,), trial point (n,),
# gradient (n,) and flattened Hessian (n²,). _HELD is an axis that may not move, or -1.
_VALUE, _RADIUS, _PREDICTED, _CLIMBING, _HELD, _POSITION = range(6)


class Surface(Protocol):
    """A function to maximise, from points (count, n) of the unit cube to values (count,)."""

    def __call__(self, points: Floats) -> Floats: ...

    def expand(self, points: Floats) -> Expansion: ...


class Maximum(NamedTuple):
    """The best point (n,) that an optimiser found, and its value."""

    point: Floats
    value: float
    has_rivals: bool = False
    """Whether some climber converged to another local maximum, within RIVAL_HEIGHT of this."""
    headroom: float = 0
    """0 if it converged; otherwise an upper guess at the log-likelihood still to be gained."""


def climb(surface: Surface, starts: Floats, tolerance: float = GAIN_TOLERANCE) -> Maximum:
    """Return the best maximum reached from `starts` (count, n), with restarts if it has kinks."""
    n = starts.shape[1]
    if n == 0:
        return Maximum(starts[0], surface(starts)[0])
    state = _climb(surface, starts, SAME_PEAK, tolerance)
    best = state[np.argmax(state[:, _VALUE])]
    if best[_VALUE] == -np.inf:
        return Maximum(starts[0], -np.inf)
    below = best[_VALUE] - state[state[:, _PREDICTED] <= tolerance, _VALUE]
    has_rivals = bool(((below > SAME_HEIGHT) & (below < RIVAL_HEIGHT)).any())
    # A rule that looks ahead takes a max over options, which puts kinks in its likelihood and
    # makes many small local maxima. If the radius ended small, restart from points nearby.
    may_restart = n <= MAX_RESTARTED_AXES and tolerance <= GAIN_TOLERANCE
    for _ in range(MAX_RESTARTS):
        if not may_restart or best[_RADIUS] > ROUGH_RADIUS:
            break
        restarts = best[_POSITION : _POSITION + n] + np.multiply.outer(RESTART_OFFSETS, np.eye(n))
        state = _climb(surface, np.clip(restarts.reshape(-1, n), 0, 1), STEP, tolerance)
        before = best[_VALUE]
        best = max(best, *state, key=lambda row: row[_VALUE])
        if not best[_VALUE] > before + 0.01:
            break
    # The last step proposed was never evaluated. Take it if it is better.
    ends = best[_POSITION : _POSITION + 2 * n].reshape(2, n)
    values = surface(ends)
    return Maximum(ends[values.argmax()], values.max(), has_rivals, _headroom(best))


def ascend(
    surface: Surface, starts: Floats, n_steps: int, tolerance: float, floor: float = -np.inf
) -> Maximum:
    """Climb at most `n_steps`, with no restarts. Stop early if no start can reach `floor`."""
    state = _climb(surface, starts, SAME_PEAK, tolerance, n_steps, floor=floor)
    best = state[np.argmax(state[:, _VALUE])]
    point = best[_POSITION : _POSITION + starts.shape[1]]
    return Maximum(point, best[_VALUE], headroom=_headroom(best))


def climb_to_peak(
    surface: Surface, starts: Floats, tolerance: float, floor: float
) -> tuple[Maximum, Floats]:
    """Return the best maximum, and the Hessian there. Stop early if no start can reach `floor`."""
    n = starts.shape[1]
    state = _climb(surface, starts, SAME_PEAK, tolerance, floor=floor)
    best = state[np.argmax(state[:, _VALUE])]
    top = Maximum(best[_POSITION : _POSITION + n], best[_VALUE], headroom=_headroom(best))
    return top, best[_POSITION + 3 * n :].reshape(n, n)


def bfgs(expand: Callable[[Floats], Expansion], starts: Floats, tolerance: float) -> Maximum:
    """Maximise by trust-region BFGS, for when only the gradient is exact.

    The Hessians at the starts are first guesses, and later ones are ignored. It ends once the best
    climber has converged, if several have reached its value or none could at its recent pace.
    """
    n = starts.shape[1]
    state, trials, scratch = _initial_state(starts)
    heights = []
    n_climbing = len(starts)
    for step in range(MAX_BFGS_STEPS):
        values, gradients, hessians = expand(trials[:n_climbing])
        if step:
            climbing = np.flatnonzero(state[:, _CLIMBING])
            hessians = _update_hessians(state[climbing, _POSITION:], gradients)
            state[climbing, _POSITION + 3 * n :] = hessians.reshape(n_climbing, -1)
        n_climbing = _advance(state, values, gradients, hessians, trials, scratch, -1.0, tolerance)
        heights.append(state[:, _VALUE].copy())
        best = state[np.argmax(state[:, _VALUE])]
        if not n_climbing:
            break
        if step >= PACE_STEPS and not best[_CLIMBING]:
            if (state[:, _VALUE] > best[_VALUE] - SAME_HEIGHT).sum() >= ENOUGH_AT_TOP:
                break
            with np.errstate(invalid="ignore"):
                reach = heights[-1] + HEADROOM * (heights[-1] - heights[-1 - PACE_STEPS])
            if not (reach[state[:, _CLIMBING] > 0] > best[_VALUE] + SAME_HEIGHT).any():
                break
    return Maximum(best[_POSITION : _POSITION + n], best[_VALUE], headroom=_headroom(best))


def _update_hessians(climbers: Floats, new_gradients: Floats) -> Floats:
    """Return each climber's Hessian (climbers, n, n), given the gradient at its trial point.

    This is damped BFGS (Nocedal and Wright, 2006, procedure 18.2). With B = -H, s the move and y
    the fall in the gradient:

        θ = 1 if s·y >= 0.2 s·B·s, and otherwise 0.8 s·B·s / (s·B·s - s·y)
        r = θ y + (1 - θ) B·s
        B ← B - (B·s)(B·s)ᵀ / (s·B·s) + r rᵀ / (s·r)
    """
    n = new_gradients.shape[1]
    position, trial, gradient, hessian = np.split(climbers, [n, 2 * n, 3 * n], axis=1)
    hessian = hessian.reshape(-1, n, n)
    move = trial - position
    gradient_change = gradient - new_gradients
    predicted_change = -np.einsum("kij,kj->ki", hessian, move)
    curvature = (move * predicted_change).sum(axis=1, keepdims=True)
    true_curvature = (move * gradient_change).sum(axis=1, keepdims=True)
    with np.errstate(all="ignore"):
        damping = np.where(
            true_curvature >= 0.2 * curvature, 1, 0.8 * curvature / (curvature - true_curvature)
        )
        gradient_change = damping * gradient_change + (1 - damping) * predicted_change
        added = gradient_change / np.sqrt((move * gradient_change).sum(axis=1, keepdims=True))
        removed = predicted_change / np.sqrt(curvature)
        change = removed[:, None] * removed[..., None] - added[:, None] * added[..., None]
    # A climber that did not move, or whose values diverged, keeps the Hessian that it had.
    return np.where(np.isfinite(change).all(axis=(1, 2), keepdims=True), hessian + change, hessian)


def _headroom(climber: Floats) -> float:
    """Return a guess at a climber's remaining gain; 0 if it has stopped."""
    return float(HEADROOM * climber[_PREDICTED] * climber[_CLIMBING])


def race(surface: Surface, starts: Floats, n_steps: int, tolerance: float) -> Floats:
    """Climb for `n_steps` from each start. Return the end points (count, n), the highest first."""
    state = _climb(surface, starts, SAME_PEAK, tolerance, n_steps)
    state = state[np.argsort(-state[:, _VALUE], kind="stable")]
    return state[:, _POSITION : _POSITION + starts.shape[1]]


def climb_across(
    surface: Surface, starts: Floats, held: Ints, n_steps: int, tolerance: float
) -> tuple[Floats, Floats]:
    """Maximise from each start over all axes but its own in `held` (count,).

    Return the end points (count, n) and their values (count,).
    """
    state = _climb(surface, starts, -1.0, tolerance, n_steps, held)
    ends = state[:, _POSITION : _POSITION + 2 * starts.shape[1]].reshape(len(starts), 2, -1)
    values = np.column_stack([state[:, _VALUE], surface(ends[:, 1])])
    return ends[np.arange(len(ends)), values.argmax(axis=1)], values.max(axis=1)


def _climb(
    surface: Surface,
    starts: Floats,
    same_peak: float,
    tolerance: float,
    n_steps: int = MAX_ITERATIONS,
    held: Ints | int = -1,
    floor: float = -np.inf,
) -> Floats:
    """Return the state in which each climber ends."""
    n_starts = len(starts)
    state, trials, scratch = _initial_state(starts, held)
    for step in range(n_steps):
        expansion = surface.expand(trials[:n_starts])
        n_starts = _advance(state, *expansion, trials, scratch, same_peak, tolerance)
        if not n_starts:
            break
        if step and (state[:, _VALUE] + HEADROOM * state[:, _PREDICTED]).max() < floor:
            break
    return state


def _initial_state(starts: Floats, held: Ints | int = -1) -> tuple[Floats, Floats, Floats]:
    """Return the climbers' state, their first trial points, and scratch for `_advance`."""
    n = starts.shape[1]
    state = np.zeros((len(starts), _POSITION + 3 * n + n * n))
    state[:, :_HELD] = (-np.inf, FIRST_RADIUS, 0, True)
    state[:, _HELD] = held
    state[:, _POSITION : _POSITION + n] = state[:, _POSITION + n : _POSITION + 2 * n] = starts
    return state, starts.copy(), np.empty((n + 3, n))


@kernel
def _advance(
    state: Floats,
    values: Floats,
    gradients: Floats,
    hessians: Floats,
    trials: Floats,
    scratch: Floats,
    same_peak: float,
    tolerance: float,
) -> int:
    """Take one step for each active climber. Write the next `trials`, and return their count.

    `values`, `gradients` and `hessians` are those at the last trial points, in the same order.
    """
    n = trials.shape[1]
    n_read = n_written = 0
    for row in state:
        if row[_CLIMBING]:
            _accept_or_reject(row, values[n_read], gradients[n_read], hessians[n_read])
            n_read += 1
            row[_PREDICTED] = _propose(row, scratch)
            row[_CLIMBING] = (
                row[_PREDICTED] > tolerance and _distance_to_higher(state, row, n) > same_peak
            )
        if row[_CLIMBING]:
            for i in range(n):
                trials[n_written, i] = row[_POSITION + n + i]
            n_written += 1
    return n_written


@inline
def _accept_or_reject(row: Floats, value: float, new_gradient: Floats, new_hessian: Floats) -> None:
    """Move to the trial point if it is better, and adjust the radius by gain over prediction."""
    n = len(new_gradient)
    position = row[_POSITION:]
    trial = row[_POSITION + n :]
    gradient = row[_POSITION + 2 * n :]
    hessian = row[_POSITION + 3 * n :]
    gain = value - row[_VALUE]
    step_length = 0.0
    is_smooth = np.isfinite(value)
    for i in range(n):
        step_length = max(step_length, abs(trial[i] - position[i]))
        for j in range(n):
            is_smooth &= np.isfinite(new_hessian[i, j])
    if row[_PREDICTED] and not (is_smooth and gain > 0.25 * row[_PREDICTED]):
        row[_RADIUS] = 0.3 * step_length
    elif gain > 0.75 * row[_PREDICTED]:
        row[_RADIUS] = max(row[_RADIUS], 2 * step_length)
    if gain > 0 and (is_smooth or row[_VALUE] == -np.inf):
        row[_VALUE] = value
        for i in range(n):
            position[i] = trial[i]
            gradient[i] = new_gradient[i] if is_smooth else 0.0
            for j in range(n):
                hessian[i * n + j] = new_hessian[i, j] if is_smooth else 0.0


@inline
def _propose(row: Floats, scratch: Floats) -> float:
    """Set the trial point to the maximum of the quadratic model. Return the predicted gain.

    It alternates coordinate ascent, which handles bounds and saddles, with a Newton step in the
    axes that are off their bounds, which handles narrow ridges.
    """
    n = scratch.shape[1]
    position = row[_POSITION:]
    trial = row[_POSITION + n :]
    slope = scratch[n]  # the model's gradient at the trial point
    for i in range(n):
        trial[i] = position[i]
        slope[i] = row[_POSITION + 2 * n + i]
    total = 0.0
    for _ in range(20 + 2 * n):
        before = total
        total = _coordinate_sweep(row, scratch, total)
        total += _newton_step(row, scratch)
        if total - before <= 1e-3 * total:
            break
    return total


@inline
def _coordinate_sweep(row: Floats, scratch: Floats, total: float) -> float:
    """Maximise the model exactly along each axis in turn. Return `total` plus the gain."""
    n = scratch.shape[1]
    position = row[_POSITION:]
    trial = row[_POSITION + n :]
    hessian = row[_POSITION + 3 * n :]
    slope = scratch[n]
    is_inside = scratch[n + 2]
    for i in range(n):
        low = max(0.0, position[i] - row[_RADIUS])
        high = min(1.0, position[i] + row[_RADIUS])
        if i == row[_HELD]:
            low = high = position[i]
        start = trial[i]
        curvature = hessian[i * n + i]
        best = 0.0
        for target in (low, high, min(max(start - slope[i] / curvature, low), high)):
            gain = (target - start) * (slope[i] + 0.5 * curvature * (target - start))
            if gain > best:
                best = gain
                trial[i] = target
        total += best
        is_inside[i] = low < trial[i] < high and curvature < 0
        for j in range(n):
            slope[j] += hessian[i * n + j] * (trial[i] - start)
    return total


@inline
def _newton_step(row: Floats, scratch: Floats) -> float:
    """Move along the Newton direction, no further than the region's edge. Return the gain."""
    n = scratch.shape[1]
    position = row[_POSITION:]
    trial = row[_POSITION + n :]
    hessian = row[_POSITION + 3 * n :]
    slope = scratch[n]
    direction = scratch[n + 1]
    is_inside = scratch[n + 2]
    _solve(hessian, slope, is_inside, scratch, direction)
    rise = 0.0
    curvature = 0.0
    length = np.inf
    for i in range(n):
        rise += slope[i] * direction[i]
        for j in range(n):
            curvature += direction[i] * hessian[i * n + j] * direction[j]
        if direction[i]:
            edge = min(max(position[i] + np.sign(direction[i]) * row[_RADIUS], 0.0), 1.0)
            length = min(length, (edge - trial[i]) / direction[i])
    if not rise > 0:
        return 0.0
    if curvature < 0:
        length = min(length, -rise / curvature)
    for i in range(n):
        trial[i] = min(max(trial[i] + length * direction[i], 0.0), 1.0)
        for j in range(n):
            slope[j] += hessian[i * n + j] * length * direction[i]
    return length * (rise + 0.5 * length * curvature)


@partial(inline, fastmath={"reassoc", "contract"})
def _solve(hessian: Floats, slope: Floats, is_inside: Floats, lower: Floats, out: Floats) -> None:
    """Solve -H·out = slope in the inside axes, by a modified Cholesky factorisation.

    A negative pivot is replaced by its absolute value, so that the step still goes uphill.
    """
    n = len(slope)
    for i in range(n):
        rest = slope[i] if is_inside[i] else 0.0
        for j in range(i + 1):
            entry = -hessian[i * n + j] if is_inside[i] and is_inside[j] else 1.0 * (i == j)
            scale = entry
            for k in range(j):
                entry -= lower[i, k] * lower[j, k]
            if j < i:
                lower[i, j] = entry / lower[j, j]
                rest -= lower[i, j] * out[j]
            else:
                lower[i, i] = np.sqrt(max(abs(entry), 1e-9 * scale))
        out[i] = rest / lower[i, i]
    for i in range(n - 1, -1, -1):
        out[i] /= lower[i, i]
        for j in range(i):
            out[j] -= lower[i, j] * out[i]


@inline
def _distance_to_higher(state: Floats, row: Floats, n: int) -> float:
    """Return how far a climber's trial lies from the nearest climber that stands higher."""
    nearest = np.inf
    for other in state:
        if other[_VALUE] > row[_VALUE]:
            distance = 0.0
            for i in range(n):
                distance = max(distance, abs(other[_POSITION + i] - row[_POSITION + n + i]))
            nearest = min(nearest, distance)
    return nearest
