"""Finding the highest point of a likelihood: scatter points widely, then climb from the best."""

from collections.abc import Sequence
from functools import lru_cache
from types import ModuleType

import numpy as np

from cogmaze.arrays import Bools, Floats, Ints
from cogmaze.engine.terms import BIAS_LIMIT, BIAS_PREFIX, KINDS_OF_HABIT, bias_slots
from cogmaze.errors import CogmazeError
from cogmaze.inference import newton, quasi_newton
from cogmaze.inference.likelihood import Likelihood

MAX_NEWTON_DIMENSIONS = 5
SCATTERED = {1: 16, 2: 48, 3: 128}
SCATTERED_OTHERWISE = 256
MAX_STARTS = 6
MANY_STARTS = 10
MAX_RIVALS = 3
_SIGHTLINE = np.outer([-1, 1], [0.005, 0.012, 0.03, 0.07, 0.14, 0.25, 0.45, 1]).ravel()


def maximise(likelihood: Likelihood, seed: int, hints: Sequence[Floats] = ()) -> Floats:
    """Return the best point found. Climbs also start from each of the `hints`."""
    is_bias = np.array([name.startswith(BIAS_PREFIX) for name in likelihood.free])
    n_points = SCATTERED.get(len(is_bias), SCATTERED_OTHERWISE)
    n_starts = MAX_STARTS if len(is_bias) <= MAX_NEWTON_DIMENSIONS else MANY_STARTS
    starts = _find_starts(likelihood, is_bias, n_points, seed)[:n_starts]
    summit = climb(likelihood, np.vstack([starts, *hints]))
    if is_bias.all() or not np.isfinite(summit.height):
        return summit.point

    hills, outposts = _look_around(likelihood, summit, np.flatnonzero(~is_bias))
    if len(is_bias) <= 2:
        outposts = outposts[:0]  # in a plane, the scatter is dense enough to find each summit
    if "habit" in likelihood.model.terms:
        here = likelihood.values(summit.point)
        outposts = np.vstack(
            [outposts, *(likelihood.point(here | kind) for kind in KINDS_OF_HABIT)]
        )
    is_rugged, height = summit.has_rivals or len(hills) > 0, summit.height
    if len(hills) or len(outposts):
        summit = climb(likelihood, np.vstack([summit.point, hills, outposts]))
    is_rugged |= summit.height > height + newton.SAME_HEIGHT
    if is_rugged and len(is_bias) <= MAX_NEWTON_DIMENSIONS:
        # Where there are two hills there may be more, so it is worth a closer look.
        starts = _find_starts(likelihood, is_bias, 3 * n_points, seed + 1)[:MANY_STARTS]
        summit = climb(likelihood, np.vstack([summit.point, starts]))
    return summit.point


def _find_starts(likelihood: Likelihood, is_bias: Bools, n_points: int, seed: int) -> Floats:
    """Scatter points. Return, best first, those that top their neighbours and so mark a hill."""
    n = int((~is_bias).sum())
    scatter, neighbours = _scatter(n + int(is_bias.any()), n_points, seed)
    points = np.empty((n_points, len(is_bias)))
    points[:, ~is_bias] = scatter[:, :n]
    if is_bias.any():
        # Biases are too many to scatter. They get one dimension between them: how much of the
        # animal's overall preferences they account for.
        none, full = likelihood.point({}), likelihood.point(overall_preferences(likelihood))
        points[:, is_bias] = (none + scatter[:, n:] * (full - none))[:, is_bias]
    values = likelihood(points)
    order = np.argsort(-values, kind="stable")
    is_top = values > values[neighbours].max(axis=1)
    is_top[order[:2]] = True
    return points[order[is_top[order]]]


def _look_around(
    likelihood: Likelihood, summit: newton.Summit, axes: Ints
) -> tuple[Floats, Floats]:
    """Look from a summit along each axis, for what a thin scatter may have missed.

    Return the tops of other hills, and the far end of each line: a climb from there comes
    back along any ridge from its other end, and meets a second summit on it first.
    """
    positions = np.clip(summit.point[axes, None] + _SIGHTLINE, 0, 1)
    lines = np.tile(summit.point, (len(axes), len(_SIGHTLINE), 1))
    lines[np.arange(len(axes)), :, axes] = positions
    values = likelihood(lines.reshape(-1, len(summit.point))).reshape(positions.shape)
    # Going outward on either side, the likelihood should only ever fall.
    sides = values.reshape(len(axes), 2, -1)
    nearer = np.concatenate([np.full((len(axes), 2, 1), summit.height), sides[..., :-1]], axis=2)
    rises = (sides > nearer + 1e-3).reshape(values.shape)
    outposts = lines[
        np.arange(len(axes)), np.abs(positions - summit.point[axes, None]).argmax(axis=1)
    ]
    return lines[rises][np.argsort(-values[rises])[:MAX_RIVALS]], outposts


def climb(likelihood: Likelihood, starts: Floats) -> newton.Summit:
    """Return the highest of the local maxima above the starts."""
    if starts.shape[1] == 0:
        return newton.Summit(starts[0], likelihood(starts)[0])
    if starts.shape[1] <= MAX_NEWTON_DIMENSIONS:
        return newton.climb(likelihood, starts)
    return quasi_newton.climb(likelihood, starts)


@lru_cache(maxsize=64)
def _scatter(n: int, count: int, seed: int) -> tuple[Floats, Ints]:
    """Return evenly spread points (Roberts's sequence, shifted at random) and their neighbours."""
    ratio = 2.0
    for _ in range(40):
        ratio = (1 + ratio) ** (1 / (n + 1))
    counts = np.arange(count)[:, None]
    points = (np.random.default_rng(seed).random(n) + counts / ratio ** np.arange(1, n + 1)) % 1
    # Maxima often lie on a bound, so some of the points are put there.
    points = np.clip(1.1 * points - 0.05, 0, 1)
    distances = np.linalg.norm(points[:, None] - points, axis=2)
    return points, np.argsort(distances, axis=1, kind="stable")[:, 1 : n + 2]


def overall_preferences(likelihood: Likelihood) -> dict[str, float]:
    """Return the biases that would account for the choices with no learning at all."""
    tape, chart = likelihood.replay.tape, likelihood.model.chart
    chosen = tape.options.slot[tape.choices["option"]]
    log_counts = np.log(np.bincount(chosen, minlength=len(chart.actions)) + 0.5)
    odds = np.clip(log_counts - log_counts[chart.slots.first], -BIAS_LIMIT, BIAS_LIMIT)
    return {name: odds[slot] for name, slot in bias_slots(chart).items()}


def import_pygmo() -> ModuleType:
    try:
        import pygmo
    except ImportError:
        raise CogmazeError('The optimizer "sade" needs pygmo: pip install pygmo') from None
    return pygmo


def maximise_by_sade(likelihood: Likelihood, seed: int, hints: Sequence[Floats] = ()) -> Floats:
    """Return the best point found by the paper's self-adaptive differential evolution."""
    pygmo = import_pygmo()
    n = len(likelihood.free)

    class Problem:
        def fitness(self, point: Floats) -> Floats:
            return np.minimum(-likelihood(point[None]), 1e300)

        def get_bounds(self) -> tuple[Floats, Floats]:
            return np.zeros(n), np.ones(n)

    population = pygmo.population(Problem(), size=max(30, 10 * n), seed=seed % 2**32)
    for hint in hints:
        population.push_back(hint)
    algorithm = pygmo.algorithm(pygmo.sade(gen=150 * n, ftol=1e-4, xtol=0, seed=seed % 2**32))
    return algorithm.evolve(population).champion_x


OPTIMIZERS = {"default": maximise, "sade": maximise_by_sade}
