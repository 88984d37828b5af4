"""95% profile-likelihood intervals."""

import math
from collections.abc import Iterable

import numpy as np

from cogmaze.arrays import Floats
from cogmaze.data.subject import Subject
from cogmaze.engine.model import Model
from cogmaze.engine.terms import BIAS_PREFIX
from cogmaze.inference.fitting import Fit
from cogmaze.inference.jobs import Job, Runner
from cogmaze.inference.likelihood import Likelihood
from cogmaze.inference.optimise import climb

Z = 1.959964
Z_TOLERANCE = 0.003
MAX_STEPS = 25
MAX_PROFILED_BIASES = 30

Intervals = dict[tuple[Fit, str], tuple[float, float, str]]


def find_intervals(runner: Runner, fits: Iterable[tuple[Subject, Fit]]) -> Intervals:
    """Profile each free parameter of each fit. Biases are left out where there are very many."""
    jobs = {}
    for subject, fit in fits:
        main = [name for name in fit.free if not name.startswith(BIAS_PREFIX)]
        names = fit.free if len(fit.free) - len(main) <= MAX_PROFILED_BIASES else main
        for name in names if math.isfinite(fit.log_likelihood) else ():
            label = f"{subject.name}, {fit.model.name}, the interval of {name}"
            arguments = (fit.model, subject, fit.values, fit.free, name)
            jobs[fit, name] = Job(label, profile_interval, arguments)
    found = runner.run("Finding intervals", list(jobs.values()))
    return {key: interval for key, interval in zip(jobs, found, strict=True) if interval}


def profile_interval(
    model: Model, subject: Subject, values: dict[str, float], free: list[str], name: str
) -> tuple[float, float, str]:
    """Return the limits at which the best likelihood over the other parameters falls by 1.92.

    The third item is "two-sided"; "one-sided" if a bound comes first on one side; or
    "not identified" if it does on both.
    """
    likelihood = Likelihood(model, subject)
    likelihood = likelihood.holding({n: values[n] for n in likelihood.free if n not in free})
    peak = likelihood.point(values)
    ends = [_find_limit(likelihood, peak, name, bound) for bound in (0, 1)]
    low, high = (_value_at(likelihood, peak, name, end) for end in ends)
    n_open = (ends[0] == 0) + (ends[1] == 1)
    return low, high, ("two-sided", "one-sided", "not identified")[n_open]


def _value_at(likelihood: Likelihood, peak: Floats, name: str, position: float) -> float:
    point = peak.copy()
    point[likelihood.free.index(name)] = position
    return likelihood.values(point)[name]


def _find_limit(likelihood: Likelihood, peak: Floats, name: str, bound: int) -> float:
    """Walk from the peak towards a bound. The root of twice the fall grows almost linearly."""
    axis, top = likelihood.free.index(name), likelihood(peak[None])[0]
    room, direction = abs(bound - peak[axis]), 2 * bound - 1
    others = np.delete(peak, axis)
    inside, outside = (0.0, 0.0), None
    distance = min(0.02, room)
    for _ in range(MAX_STEPS):
        position = bound if distance >= room else peak[axis] + direction * distance
        held = likelihood.holding({name: _value_at(likelihood, peak, name, position)})
        summit = climb(held, others[None])
        z = math.sqrt(2 * max(top - summit.height, 0))
        if z < Z and position == bound:
            return bound
        if abs(z - Z) < Z_TOLERANCE:
            return float(position)
        if z < Z:
            inside, others = (distance, z), summit.point
        else:
            outside = (distance, z)
        if outside is None:
            distance = min(distance * min(Z / max(z, 1e-9) + 0.02, 4), room)
        else:
            part = (Z - inside[1]) / (outside[1] - inside[1])
            distance = inside[0] + min(max(part, 0.1), 0.9) * (outside[0] - inside[0])
    # The profile jumps here. The nearest point known to lie outside errs on the wide side.
    return float(peak[axis] + direction * outside[0]) if outside else bound
