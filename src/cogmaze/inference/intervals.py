"""95% profile-likelihood intervals."""

import math
from collections.abc import Generator, Iterable
from typing import Any

import numpy as np

from cogmaze.arrays import Floats
from cogmaze.inference.fitting import Fit
from cogmaze.inference.interface import Model, Subject
from cogmaze.inference.jobs import Job, Runner
from cogmaze.inference.newton import climb_across
from cogmaze.inference.objective import Objective, as_fitted

Z = 1.959964
Z_TOLERANCE, NARROW = 0.01, 0.01
GAIN_TOLERANCE = 5e-3
FIRST_STRIDE, MAX_STEPS, MAX_CLIMB = 0.1, 20, 20
MAX_PROFILED_CONCAVE = 30
KINDS = ("two-sided", "one-sided", "not identified")
"""An interval's kind, by how many of the parameter's bounds it meets."""

Limit = tuple[int, int]
"""An axis, and the bound towards which the limit lies."""
Walk = Generator[Floats, tuple[Floats, float], float]
"""Yields two starts, is sent the best point across from them and its value, returns the limit."""
Interval = tuple[float, float, str]
Intervals = dict[Fit[Any], dict[str, Interval]]


def find_intervals(runner: Runner, fits: Iterable[tuple[Subject, Fit[Any]]]) -> Intervals:
    jobs = {
        fit: Job(
            f"{subject.name}, the intervals of {fit.model.name}",
            profile_intervals,
            (fit.model, subject, fit.values, fit.free),
        )
        for subject, fit in fits
        if fit.free and math.isfinite(fit.log_likelihood)
    }
    found = runner.run("Finding intervals", list(jobs.values()))
    return {fit: intervals for fit, intervals in zip(jobs, found, strict=True) if intervals}


def profile_intervals(
    model: Model, subject: Subject, values: dict[str, float], free: list[str]
) -> dict[str, Interval]:
    """Return the limits at which the best likelihood over the other parameters falls by 1.92.

    The third item is "two-sided"; "one-sided" if a bound comes first on one side; or
    "not identified" if it does on both. Concave parameters get none where there are very many.
    """
    objective = as_fitted(model.likelihood(subject), values, free)
    peak, skips = objective.point(values), objective.is_concave.sum() > MAX_PROFILED_CONCAVE
    tops, _, hessians = objective.expand(peak[None])
    covariance = guess_covariance(hessians[0], peak)
    axes = np.flatnonzero(~(skips & objective.is_concave)).tolist()
    walks = {(a, b): _walk(peak, tops[0], covariance[a], a, b) for a in axes for b in (0, 1)}
    ends, intervals = _walk_together(objective, walks), {}
    for axis in axes:
        low, high = (_value_at(objective, peak, axis, ends[axis, bound]) for bound in (0, 1))
        n_open = (ends[axis, 0] == 0) + (ends[axis, 1] == 1)
        intervals[objective.free[axis]] = low, high, KINDS[n_open]
    return intervals


def _walk_together(objective: Objective, walks: dict[Limit, Walk]) -> dict[Limit, float]:
    """Take every walk to its end. A batch of climbs costs little more than one."""
    ends: dict[Limit, float] = {}
    answers: dict[Limit, Any] = dict.fromkeys(walks)
    while True:
        asked = {}
        for limit, answer in answers.items():
            try:
                asked[limit] = walks[limit].send(answer)
            except StopIteration as stop:
                ends[limit] = stop.value
        if not asked:
            return ends
        choices = np.array(list(asked.values()))
        better = objective(choices.reshape(-1, choices.shape[2])).reshape(-1, 2).argmax(axis=1)
        starts, held = choices[np.arange(len(choices)), better], np.array([a for a, _ in asked])
        found = climb_across(objective, starts, held, MAX_CLIMB, GAIN_TOLERANCE)
        answers = dict(zip(asked, zip(*found, strict=True), strict=True))


def guess_covariance(hessian: Floats, peak: Floats) -> Floats:
    """Return a guide to how the others move with each parameter. Those on a bound stay there."""
    inside = np.minimum(peak, 1 - peak) > 0
    information = np.nan_to_num(-hessian, posinf=0, neginf=0) * (
        np.outer(inside, inside) | np.eye(len(peak), dtype=bool)
    )
    sizes, axes = np.linalg.eigh(information)
    return (axes / (np.abs(sizes) + 1)) @ axes.T


def _value_at(objective: Objective, peak: Floats, axis: int, position: float) -> float:
    point = peak.copy()
    point[axis] = position
    return objective.values(point)[objective.free[axis]]


def _walk(peak: Floats, top: float, covariance: Floats, axis: int, bound: int) -> Walk:
    """Walk from the peak towards a bound. The root of twice the fall grows almost linearly."""
    room, direction = abs(bound - peak[axis]), 2 * bound - 1
    if not room:
        return bound
    point, drift = peak, covariance * direction / covariance[axis]
    inside, outside = (0.0, 0.0), None
    distance = min(Z * math.sqrt(covariance[axis]), FIRST_STRIDE, room)
    for _ in range(MAX_STEPS):
        starts = np.clip([point + drift * (distance - inside[0]), point], 0, 1)
        starts[:, axis] = position = (
            bound if distance >= room else peak[axis] + direction * distance
        )
        found, value = yield starts
        z = math.sqrt(2 * max(top - value, 0))
        if z < Z and position == bound:
            return bound
        if abs(z - Z) < Z_TOLERANCE:
            # So near the limit, the rest of the way is as good as straight.
            return float(peak[axis] + direction * min(distance * Z / z, room))
        if z < Z:
            drift = (found - point) / (distance - inside[0])
            inside, point = (distance, z), found
        else:
            outside = (distance, z)
        if outside is None:
            distance = min(distance * min(Z / max(z, 1e-9), 4), room)
        elif outside[0] - inside[0] < NARROW * outside[0]:
            break
        else:
            part = (Z - inside[1]) / (outside[1] - inside[1])
            distance = inside[0] + min(max(part, 0.1), 0.9) * (outside[0] - inside[0])
    # The profile jumps here. The nearest point known to lie outside errs on the wide side.
    return float(peak[axis] + direction * outside[0]) if outside else bound
