"""One model for all the subjects, chosen on their pooled evidence and blind to group."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from cogmaze.data.subject import Subject
from cogmaze.inference.fitting import Fit, Fitter, Request
from cogmaze.inference.pooling import Fits, pooled_gain, refit
from cogmaze.models.model import Model
from cogmaze.models.parts import OnView, Part
from cogmaze.study.cohort.screening import screen_parts, with_part
from cogmaze.study.inquiry import Inquiry
from cogmaze.study.search.draft import Draft
from cogmaze.study.search.space import Space
from cogmaze.study.thresholds import THRESHOLDS

MAX_ADDED, TRIED_A_ROUND = 6, 2
LARGEST_SHORTFALL = 50
"""In AIC. No one subject counts for more against a candidate."""


@dataclass
class CommonModel:
    """One model, with its fit to every subject."""

    model: Model
    fits: Fits[Model]
    suits: pd.Series
    """For each subject, whether its candidate is as good as any."""


def fit_common_models(
    fitter: Fitter[Model], inquiries: Mapping[Subject, Inquiry], space: Space, count: int
) -> list[CommonModel]:
    """Fit everyone with the best few candidates, each with its parts. The fits are then listed."""
    cores = [m for m in space.candidates if all(m in i.candidates for i in inquiries.values())]
    fits = pd.DataFrame([[each.candidates[core] for core in cores] for each in inquiries.values()])
    bic, aic = fits.map(lambda fit: fit.bic), fits.map(lambda fit: fit.aic)
    suits = find_suited(bic, aic).set_axis([subject.name for subject in inquiries])
    # Under --vary, add any part that owns a parameter that is to vary.
    terms = space.terms if any(each.variation for core in cores for each in core.settings) else ()
    models = [
        core.adding(part for part in terms if core.adding([part]).variations != core.variations)
        for core in cores
    ]
    n_varied = [len(model.variations) for model in models]
    found = []
    for i in np.lexsort((total_shortfall(aic), np.negative(n_varied)))[:count]:
        starts = {subject: each.candidates[cores[i]].values for subject, each in inquiries.items()}
        own = add_needed_parts(fitter, models[i], starts, space.terms)
        for subject, fit in own.items():
            # The search may have fitted this model too. One fit must stand for it everywhere.
            own[subject] = inquiries[subject].include(fit)
            fitter.keep(subject, own[subject])
        model = next((fit.model for fit in own.values()), models[i])
        found.append(CommonModel(model, own, suits[i]))
    return found


def find_suited(bic: pd.DataFrame, aic: pd.DataFrame) -> pd.DataFrame:
    """Say which candidates (columns) are near each subject's (rows) best, by BIC or by AIC.

    AIC counts too, since a subject that hardly forgets is still suited by a rule that could.
    """
    by_bic, by_aic = (scores.sub(scores.min(axis=1), axis=0) for scores in (bic, aic))
    return by_bic.clip(upper=by_aic) <= THRESHOLDS.suited_margin


def total_shortfall(scores: pd.DataFrame) -> pd.Series:
    """Return how far each candidate (columns) is behind each subject's best, in all."""
    return scores.sub(scores.min(axis=1), axis=0).clip(upper=LARGEST_SHORTFALL).sum()


def add_needed_parts(
    fitter: Fitter[Model],
    model: Model,
    starts: Mapping[Subject, Mapping[str, float]],
    parts: Sequence[Part],
) -> Fits[Model]:
    """Add one part at a time, the one that gains most of those that a fair minority needs."""
    fits = refit(fitter, model, starts) if parts else {}
    # A part with no score test keeps its last gain, and is fitted again only while that leads.
    gains = {part: math.inf for part in parts if not isinstance(part, OnView)}
    for _ in range(MAX_ADDED if fits else 0):
        screened = screen_parts(fitter, fits, parts)
        likely = sorted(screened, key=lambda part: -_gain(screened[part].gains))[:TRIED_A_ROUND]
        gains = {part: gain for part, gain in gains.items() if not isinstance(part, OnView)}
        gains |= {part: _gain(screened[part].gains) for part in likely}
        best, most = fits, 0.0
        for part in sorted(gains, key=lambda part: -gains[part]):
            if gains[part] > most and part not in Draft.of(model, {}).elements:
                wider = with_part(fitter, fits, part, screened.get(part))
                gains[part] = _gain([fits[s].bic - fit.bic for s, fit in wider.items()])
                if gains[part] > most and len(wider) == len(fits):
                    best, most = wider, gains[part]
        if not most:
            break
        fits, model = best, next(iter(best.values())).model
    return fit_fully(fitter, model, {subject: fits.get(subject) for subject in starts})


def _gain(by_subject: Sequence[float]) -> float:
    return pooled_gain(by_subject, THRESHOLDS.common_part)


def fit_fully(
    fitter: Fitter[Model], model: Model, like: Mapping[Subject, Fit[Model] | None]
) -> Fits[Model]:
    fitter.fit("Fitting a common model", (Request(s, model, fit) for s, fit in like.items()))
    return {s: fit for s in like for fit in fitter.fits(s, [model]) if fit.bic < math.inf}
