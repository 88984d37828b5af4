"""95% profile-likelihood intervals.

A parameter's profile is L_p(θ) = max L over all the others. Its limits are where

    z(θ) = √(2 (L_max - L_p(θ))) = 1.96

(Venzon and Moolgavkar, 1988, doi:10.2307/2347496). Since z is nearly linear in θ, each limit is
found here by extrapolating until it is bracketed, and then by linear interpolation.
"""

import math
from collections.abc import Generator, Iterable
from typing import Any

import numpy as np

from cogmaze.arrays import Floats
from cogmaze.inference.fitting import Fit
from cogmaze.inference.interface import Fittable, NamedRecord
from cogmaze.inference.jobs import Job, Runner
from cogmaze.inference.newton import climb_across
from cogmaze.inference.objective import Objective, as_fitted

Z = 1.959964
Z_TOLERANCE, NARROW = 0.01, 0.01
GAIN_TOLERANCE = 5e-3
FIRST_STEP, MAX_STEPS, MAX_CLIMB = 0.1, 20, 20
MAX_PROFILED_CONCAVE = 30
KINDS = ("two-sided", "one-sided", "not identified")
"""An interval's kind, by how many of the parameter's bounds it meets."""

Limit = tuple[int, int]
"""An axis, and the bound towards which the limit lies."""
LimitSearch = Generator[Floats, tuple[Floats, float], float]
"""Yields two candidate starts (2, n), is sent the profile's point and value, returns the limit."""
Interval = tuple[float, float, str]
Intervals = dict[Fit[Any], dict[str, Interval]]


def find_intervals(runner: Runner, fits: Iterable[tuple[NamedRecord, Fit[Any]]]) -> Intervals:
    """Return the intervals of each fit that has free parameters, running a job for each."""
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
    model: Fittable, subject: NamedRecord, values: dict[str, float], free: list[str]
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
    searches = {
        (a, b): _search_limit(peak, tops[0], covariance[a], a, b) for a in axes for b in (0, 1)
    }
    ends, intervals = _run_searches(objective, searches), {}
    for axis in axes:
        low, high = (_value_at(objective, peak, axis, ends[axis, bound]) for bound in (0, 1))
        n_open = (ends[axis, 0] == 0) + (ends[axis, 1] == 1)
        intervals[objective.free[axis]] = low, high, KINDS[n_open]
    return intervals


def _run_searches(objective: Objective, searches: dict[Limit, LimitSearch]) -> dict[Limit, float]:
    """Advance all the searches in step, since a batch of climbs costs little more than one."""
    ends: dict[Limit, float] = {}
    answers: dict[Limit, Any] = dict.fromkeys(searches)
    while True:
        asked = {}
        for limit, answer in answers.items():
            try:
                asked[limit] = searches[limit].send(answer)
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
    """Return a regularised inverse of -Hessian (n, n), in the unit cube.

    Parameters on a bound are treated as uncorrelated with the others.
    """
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


def _search_limit(
    peak: Floats, top: float, covariance: Floats, axis: int, bound: int
) -> LimitSearch:
    """Find one limit, between the maximum and a `bound` (0 or 1) of one axis.

    `inside` and `outside` are the (distance, z) that bracket it. `slope` predicts how the other
    parameters move along the profile.
    """
    to_bound, direction = abs(bound - peak[axis]), 2 * bound - 1
    if not to_bound:
        return bound
    point, slope = peak, covariance * direction / covariance[axis]
    inside, outside = (0.0, 0.0), None
    distance = min(Z * math.sqrt(covariance[axis]), FIRST_STEP, to_bound)
    for _ in range(MAX_STEPS):
        starts = np.clip([point + slope * (distance - inside[0]), point], 0, 1)
        starts[:, axis] = position = (
            bound if distance >= to_bound else peak[axis] + direction * distance
        )
        found, value = yield starts
        z = math.sqrt(2 * max(top - value, 0))
        if z < Z and position == bound:
            return bound
        if abs(z - Z) < Z_TOLERANCE:
            # Close enough to finish by linear extrapolation.
            return float(peak[axis] + direction * min(distance * Z / z, to_bound))
        if z < Z:
            slope = (found - point) / (distance - inside[0])
            inside, point = (distance, z), found
        else:
            outside = (distance, z)
        if outside is None:
            distance = min(distance * min(Z / max(z, 1e-9), 4), to_bound)
        elif outside[0] - inside[0] < NARROW * outside[0]:
            break
        else:
            part = (Z - inside[1]) / (outside[1] - inside[1])
            distance = inside[0] + min(max(part, 0.1), 0.9) * (outside[0] - inside[0])
    # The profile is discontinuous here. Take the outer end of the bracket, which is the wider.
    return float(peak[axis] + direction * outside[0]) if outside else bound
