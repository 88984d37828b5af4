"""Models for all the subjects at once: the candidates that suit most, with the parts many need."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from cogmaze.data.subject import Subject
from cogmaze.inference.fitting import Fit, Fitter, Request, lowest_bic
from cogmaze.models.model import Model
from cogmaze.models.parts import Part
from cogmaze.study.contest import Contest
from cogmaze.study.population import Evidence
from cogmaze.study.thresholds import THRESHOLDS


@dataclass
class CommonModel:
    model: Model
    fits: dict[str, Fit[Model]]
    suits: pd.Series
    """For each subject, whether its candidate is as good as any."""


def fit_common_models(
    fitter: Fitter[Model], contests: Mapping[Subject, Contest], order: Sequence[Part], count: int
) -> list[CommonModel]:
    """Fit everyone with the most suitable few, blind to group. The fits join the contests."""
    evidence = Evidence(contests)
    if evidence.table.empty:
        return []
    shortfall = 2 * evidence.table.rsub(evidence.table.max(axis=1), axis=0)
    suits = shortfall <= THRESHOLDS.settled_margin
    # It must have the parameters that vary. Of those that suit as many, the one that fits best.
    n_varied = [len(model.adding(order).variations) for model in evidence.models]
    ranked = np.lexsort((shortfall.clip(upper=1e6).sum(), -suits.sum(), np.negative(n_varied)))
    return [
        CommonModel(*_fit_to_all(fitter, contests, evidence.models[i], order), suits.iloc[:, i])
        for i in ranked[:count]
    ]


def _fit_to_all(
    fitter: Fitter[Model], contests: Mapping[Subject, Contest], core: Model, order: Sequence[Part]
) -> tuple[Model, dict[str, Fit[Model]]]:
    nearest = {s: lowest_bic(f for f in c.listed if c.core(f) == core) for s, c in contests.items()}
    needs = Counter(part for fit in nearest.values() for part in fit.model.terms)
    model = core.adding(
        part
        for part in order
        if needs[part] >= THRESHOLDS.common_part * len(contests)
        or core.adding([part]).variations != core.variations
    )
    fitter.fit("Fitting a common model", (Request(s, model, fit) for s, fit in nearest.items()))
    fits = {}
    for subject, contest in contests.items():
        for fit in fitter.fits(subject, [model]):
            fits[subject.name] = fit
            if all(other.model != model for other in contest.listed):
                contest.listed.append(fit)
                contest.cores[model] = core
    return model, fits
