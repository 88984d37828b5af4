"""One model fitted to many subjects, and the evidence for a part pooled over them."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from cogmaze.arrays import Ints
from cogmaze.inference.fitting import AnyModel, Fit, Fitter, fit_locally
from cogmaze.inference.jobs import Job
from cogmaze.parameters import Values

Fits: TypeAlias = dict[Any, Fit[AnyModel]]
"""By subject."""


def refit(
    fitter: Fitter[AnyModel], model: AnyModel, starts: Mapping[Any, Values]
) -> Fits[AnyModel]:
    """Climb from a start for each subject. Any whose fit fails or diverges is left out."""
    jobs = [
        Job(f"{subject.name}, {model.name}", fit_locally, (model, subject, fitter.seed, dict(own)))
        for subject, own in starts.items()
    ]
    found = zip(starts, fitter.runner.run("Comparing subjects", jobs), strict=True)
    fits = {subject: Fit(model, **outcome) for subject, outcome in found if outcome}
    return {subject: fit for subject, fit in fits.items() if fit.bic < math.inf}


def pooled_gain(gains: Sequence[float], least_share: float) -> float:
    """Return the sum of the positive gains, or 0 if fewer than `least_share` are positive."""
    positive = [gain for gain in gains if gain > 0]
    return sum(positive) if len(positive) >= least_share * len(gains) else 0


def common_stretch(lengths: Ints, group: Ints, share: float) -> int:
    """Return the longest stretch of training that this share of every group completed."""
    by_group = (np.sort(lengths[group == each])[::-1] for each in np.unique(group))
    return int(min(own[math.ceil(round(share * len(own), 9)) - 1] for own in by_group))
