"""Trust-region Newton ascent in the unit cube, from several starts at once.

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
SAME_PEAK = 0.03
SAME_HEIGHT = 0.1
RIVAL_HEIGHT = 300
MAX_ITERATIONS = 80
MAX_SECANT_STEPS, PACE_STEPS = 400, 10
ENOUGH_AT_TOP = 4
ROUGH_RADIUS = 0.01
NUDGES = (-0.1, -0.03, 0.03, 0.1)
MAX_RESTARTS = 3
MAX_NUDGED = 4
HEADROOM = 3
"""What a climber may yet gain, as a multiple of what its next step promises."""

# A climber is one row of the state: these numbers, its position, trial, gradient and Hessian.
_VALUE, _RADIUS, _PROMISED, _CLIMBING, _HELD, _POSITION = range(6)


class Surface(Protocol):
    def __call__(self, points: Floats) -> Floats: ...

    def expand(self, points: Floats) -> Expansion: ...


class Maximum(NamedTuple):
    point: Floats
    value: float
    has_rivals: bool = False
    """Whether some climber ended on another hill of like height."""
    headroom: float = 0
    """If the climb was cut short, a generous guess at what it might yet have gained."""


def climb(surface: Surface, starts: Floats, tolerance: float = GAIN_TOLERANCE) -> Maximum:
    """Return the highest point that the starts climb to, or come within `tolerance` of."""
    n = starts.shape[1]
    if n == 0:
        return Maximum(starts[0], surface(starts)[0])
    state = _climb(surface, starts, SAME_PEAK, tolerance)
    best = state[np.argmax(state[:, _VALUE])]
    if best[_VALUE] == -np.inf:
        return Maximum(starts[0], -np.inf)
    below = best[_VALUE] - state[state[:, _PROMISED] <= tolerance, _VALUE]
    has_rivals = bool(((below > SAME_HEIGHT) & (below < RIVAL_HEIGHT)).any())
    # Where the best option changes hands, a rule that looks ahead has a crease in its likelihood,
    # and many creases make a rough top. A climber that had to creep says so.
    for _ in range(MAX_RESTARTS if n <= MAX_NUDGED and tolerance <= GAIN_TOLERANCE else 0):
        if best[_RADIUS] > ROUGH_RADIUS:
            break
        nudged = best[_POSITION : _POSITION + n] + np.multiply.outer(NUDGES, np.eye(n))
        state = _climb(surface, np.clip(nudged.reshape(-1, n), 0, 1), STEP, tolerance)
        before, best = best[_VALUE], max(best, *state, key=lambda row: row[_VALUE])
        if not best[_VALUE] > before + 0.01:
            break
    # The last step proposed is too small to be worth its derivatives, but not too small to take.
    ends = best[_POSITION : _POSITION + 2 * n].reshape(2, n)
    values = surface(ends)
    return Maximum(ends[values.argmax()], values.max(), has_rivals, _headroom(best))


def ascend(
    surface: Surface, starts: Floats, n_steps: int, tolerance: float, floor: float = -np.inf
) -> Maximum:
    """Climb the starts' own hills. Give up once it is plain that none will reach `floor`."""
    state = _climb(surface, starts, SAME_PEAK, tolerance, n_steps, floor=floor)
    best = state[np.argmax(state[:, _VALUE])]
    point = best[_POSITION : _POSITION + starts.shape[1]]
    return Maximum(point, best[_VALUE], headroom=_headroom(best))


def climb_by_secants(
    expand: Callable[[Floats], Expansion], starts: Floats, tolerance: float
) -> Maximum:
    """Climb where only the gradient is exact. The starts' Hessians are guesses, which BFGS mends.

    It ends once the leader has stopped, if several others have come to the same height or none
    could pass it at the pace that it has kept.
    """
    n, (state, trials, room) = starts.shape[1], _set_out(starts)
    heights, n_climbing = [], len(starts)
    for step in range(MAX_SECANT_STEPS):
        values, gradients, hessians = expand(trials[:n_climbing])
        if step:
            climbing = np.flatnonzero(state[:, _CLIMBING])
            hessians = _mend_hessians(state[climbing, _POSITION:], gradients)
            state[climbing, _POSITION + 3 * n :] = hessians.reshape(n_climbing, -1)
        n_climbing = _advance(state, values, gradients, hessians, trials, room, -1.0, tolerance)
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


def _mend_hessians(climbers: Floats, new_gradients: Floats) -> Floats:
    """Return each climber's Hessian (climbers, n, n), given the gradient at its trial.

    This is damped BFGS (Nocedal and Wright, Numerical Optimization, 2nd edition, procedure 18.2).
    """
    n = new_gradients.shape[1]
    position, trial, gradient, hessian = np.split(climbers, [n, 2 * n, 3 * n], axis=1)
    hessian, move, fall = hessian.reshape(-1, n, n), trial - position, gradient - new_gradients
    foreseen = -np.einsum("kij,kj->ki", hessian, move)
    bend, true_bend = ((move * each).sum(axis=1, keepdims=True) for each in (foreseen, fall))
    with np.errstate(all="ignore"):
        trust = np.where(true_bend >= 0.2 * bend, 1, 0.8 * bend / (bend - true_bend))
        fall = trust * fall + (1 - trust) * foreseen
        added = fall / np.sqrt((move * fall).sum(axis=1, keepdims=True))
        removed = foreseen / np.sqrt(bend)
        change = removed[:, None] * removed[..., None] - added[:, None] * added[..., None]
    return np.where(np.isfinite(change).all(axis=(1, 2), keepdims=True), hessian + change, hessian)


def _headroom(climber: Floats) -> float:
    return float(HEADROOM * climber[_PROMISED] * climber[_CLIMBING])


def race(surface: Surface, starts: Floats, n_steps: int, tolerance: float) -> Floats:
    """Let each start climb for a few steps. Return where each gets to, the highest first."""
    state = _climb(surface, starts, SAME_PEAK, tolerance, n_steps)
    state = state[np.argsort(-state[:, _VALUE], kind="stable")]
    return state[:, _POSITION : _POSITION + starts.shape[1]]


def climb_across(
    surface: Surface, starts: Floats, held: Ints, n_steps: int, tolerance: float
) -> tuple[Floats, Floats]:
    """Return where each start gets to, and its value there, with one axis of each held still."""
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
    n_starts, (state, trials, room) = len(starts), _set_out(starts, held)
    for step in range(n_steps):
        found = surface.expand(trials[:n_starts])
        if not (n_starts := _advance(state, *found, trials, room, same_peak, tolerance)):
            break
        if step and (state[:, _VALUE] + HEADROOM * state[:, _PROMISED]).max() < floor:
            break
    return state


def _set_out(starts: Floats, held: Ints | int = -1) -> tuple[Floats, Floats, Floats]:
    """Return the climbers' state, their first trials, and room for `_advance`."""
    n = starts.shape[1]
    state = np.zeros((len(starts), _POSITION + 3 * n + n * n))
    state[:, :_HELD], state[:, _HELD] = (-np.inf, FIRST_RADIUS, 0, True), held
    state[:, _POSITION : _POSITION + n] = state[:, _POSITION + n : _POSITION + 2 * n] = starts
    return state, starts.copy(), np.empty((n + 3, n))


@kernel
def _advance(
    state: Floats,
    values: Floats,
    gradients: Floats,
    hessians: Floats,
    trials: Floats,
    room: Floats,
    same_peak: float,
    tolerance: float,
) -> int:
    """Take in what was found at the last trials. Write the next ones, and return how many."""
    n = trials.shape[1]
    n_read = n_written = 0
    for row in state:
        if row[_CLIMBING]:
            _judge_trial(row, values[n_read], gradients[n_read], hessians[n_read])
            n_read += 1
            row[_PROMISED] = _propose(row, room)
            row[_CLIMBING] = row[_PROMISED] > tolerance and _lead(state, row, n) > same_peak
        if row[_CLIMBING]:
            for i in range(n):
                trials[n_written, i] = row[_POSITION + n + i]
            n_written += 1
    return n_written


@inline
def _judge_trial(row: Floats, value: float, slopes: Floats, bends: Floats) -> None:
    """Move to the trial point if it is better, and fit the radius to how well it was foreseen."""
    n = len(slopes)
    position, trial = row[_POSITION:], row[_POSITION + n :]
    gradient, hessian = row[_POSITION + 2 * n :], row[_POSITION + 3 * n :]
    gain, stride, smooth = value - row[_VALUE], 0.0, np.isfinite(value)
    for i in range(n):
        stride = max(stride, abs(trial[i] - position[i]))
        for j in range(n):
            smooth &= np.isfinite(bends[i, j])
    if row[_PROMISED] and not (smooth and gain > 0.25 * row[_PROMISED]):
        row[_RADIUS] = 0.3 * stride
    elif gain > 0.75 * row[_PROMISED]:
        row[_RADIUS] = max(row[_RADIUS], 2 * stride)
    if gain > 0 and (smooth or row[_VALUE] == -np.inf):
        row[_VALUE] = value
        for i in range(n):
            position[i], gradient[i] = trial[i], slopes[i] if smooth else 0.0
            for j in range(n):
                hessian[i * n + j] = bends[i, j] if smooth else 0.0


@inline
def _propose(row: Floats, room: Floats) -> float:
    """Set the trial to the top of the local quadratic, within radius and cube; return its gain.

    Exact steps along one axis at a time cope with bounds and with saddles alike. Between them,
    a Newton step in the axes that are off the bounds copes with narrow ridges.
    """
    n = room.shape[1]
    position, trial, hessian = row[_POSITION:], row[_POSITION + n :], row[_POSITION + 3 * n :]
    slope, direction, is_inside = room[n], room[n + 1], room[n + 2]
    for i in range(n):
        trial[i], slope[i] = position[i], row[_POSITION + 2 * n + i]
    total = 0.0
    for _ in range(20 + 2 * n):
        before = total
        for i in range(n):
            low, high = max(0.0, position[i] - row[_RADIUS]), min(1.0, position[i] + row[_RADIUS])
            if i == row[_HELD]:
                low = high = position[i]
            start, bend, best = trial[i], hessian[i * n + i], 0.0
            for target in (low, high, min(max(start - slope[i] / bend, low), high)):
                gain = (target - start) * (slope[i] + 0.5 * bend * (target - start))
                if gain > best:
                    best, trial[i] = gain, target
            total += best
            is_inside[i] = low < trial[i] < high and bend < 0
            for j in range(n):
                slope[j] += hessian[i * n + j] * (trial[i] - start)

        _solve(hessian, slope, is_inside, room, direction)
        rise, bend, length = 0.0, 0.0, np.inf
        for i in range(n):
            rise += slope[i] * direction[i]
            for j in range(n):
                bend += direction[i] * hessian[i * n + j] * direction[j]
            if direction[i]:
                wall = min(max(position[i] + np.sign(direction[i]) * row[_RADIUS], 0.0), 1.0)
                length = min(length, (wall - trial[i]) / direction[i])
        if rise > 0:
            length = min(length, -rise / bend) if bend < 0 else length
            total += length * (rise + 0.5 * length * bend)
            for i in range(n):
                trial[i] = min(max(trial[i] + length * direction[i], 0.0), 1.0)
                for j in range(n):
                    slope[j] += hessian[i * n + j] * length * direction[i]
        if total - before <= 1e-3 * total:
            break
    return total


@partial(inline, fastmath={"reassoc", "contract"})
def _solve(hessian: Floats, slope: Floats, is_inside: Floats, lower: Floats, out: Floats) -> None:
    """Write the Newton step in the inside axes, by Cholesky's method.

    Where the surface curves up along an axis, given those before it, it is taken to curve down
    by as much, so that the step still goes uphill.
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
