"""95% profile-likelihood intervals."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from cogmaze.arrays import Floats
from cogmaze.inference.fitting import Fit
from cogmaze.inference.interface import Model, Subject
from cogmaze.inference.jobs import Job, Runner
from cogmaze.inference.newton import climb
from cogmaze.inference.objective import Objective

Z = 1.959964
Z_TOLERANCE = 0.003
GAIN_TOLERANCE = 1e-3
MAX_STEPS = 25
MAX_PROFILED_CONCAVE = 30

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
    objective = Objective(model.likelihood(subject))
    objective = objective.holding({n: values[n] for n in objective.free if n not in free})
    peak, skips = objective.point(values), objective.is_concave.sum() > MAX_PROFILED_CONCAVE
    tops, _, hessians = objective.expand(peak[None])
    covariance = _covariance(hessians[0], peak)
    intervals = {}
    for axis, name in enumerate(objective.free):
        if not (skips and objective.is_concave[axis]):
            ends = [
                _find_limit(objective, peak, tops[0], covariance[axis], axis, b) for b in (0, 1)
            ]
            low, high = (_value_at(objective, peak, axis, end) for end in ends)
            n_open = (ends[0] == 0) + (ends[1] == 1)
            intervals[name] = low, high, ("two-sided", "one-sided", "not identified")[n_open]
    return intervals


def _covariance(hessian: Floats, peak: Floats) -> Floats:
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


def _find_limit(
    objective: Objective, peak: Floats, top: float, covariance: Floats, axis: int, bound: int
) -> float:
    """Walk from the peak towards a bound. The root of twice the fall grows almost linearly."""
    room, direction = abs(bound - peak[axis]), 2 * bound - 1
    if not room:
        return bound
    others, drift = (
        np.delete(peak, axis),
        np.delete(covariance, axis) * direction / covariance[axis],
    )
    inside, outside = (0.0, 0.0), None
    distance = min(Z * math.sqrt(covariance[axis]), 0.1, room)
    for _ in range(MAX_STEPS):
        position = bound if distance >= room else peak[axis] + direction * distance
        held = objective.holding({objective.free[axis]: _value_at(objective, peak, axis, position)})
        starts = np.clip([others + drift * (distance - inside[0]), others], 0, 1)
        found = climb(held, starts[[held(starts).argmax()]], GAIN_TOLERANCE)
        z = math.sqrt(2 * max(top - found.value, 0))
        if z < Z and position == bound:
            return bound
        if abs(z - Z) < Z_TOLERANCE:
            return float(position)
        if z < Z:
            drift = (found.point - others) / (distance - inside[0])
            inside, others = (distance, z), found.point
        else:
            outside = (distance, z)
        if outside is None:
            distance = min(distance * min(Z / max(z, 1e-9), 4), room)
        else:
            part = (Z - inside[1]) / (outside[1] - inside[1])
            distance = inside[0] + min(max(part, 0.02), 0.98) * (outside[0] - inside[0])
    # The profile jumps here. The nearest point known to lie outside errs on the wide side.
    return float(peak[axis] + direction * outside[0]) if outside else bound
