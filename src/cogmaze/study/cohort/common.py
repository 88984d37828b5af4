"""Models for all the subjects at once: the candidates that suit most, with the parts many need."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from cogmaze.data.subject import Subject
from cogmaze.inference.fitting import Fit, Fitter, Request
from cogmaze.models.model import Model
from cogmaze.study.inquiry import Inquiry
from cogmaze.study.search.draft import Draft, is_rule
from cogmaze.study.search.space import Space
from cogmaze.study.thresholds import THRESHOLDS


@dataclass
class CommonModel:
    model: Model
    fits: dict[str, Fit[Model]]
    suits: pd.Series
    """For each subject, whether its candidate is as good as any."""


def fit_common_models(
    fitter: Fitter[Model], inquiries: Mapping[Subject, Inquiry], space: Space, count: int
) -> list[CommonModel]:
    """Fit everyone with the most suitable few, blind to group. The fits join those listed."""
    cores = [m for m in space.candidates if all(m in i.candidates for i in inquiries.values())]
    bic = pd.DataFrame(
        [[inquiry.candidates[core].bic for core in cores] for inquiry in inquiries.values()],
        [subject.name for subject in inquiries],
    )
    shortfall = bic.sub(bic.min(axis=1), axis=0)
    suits = shortfall <= THRESHOLDS.suited_margin
    needs = Counter(
        part for each in inquiries.values() for part in Draft.of(each.winner.model, {}).elements
    )
    models = []
    for core in cores:
        has = Draft.of(core, {}).elements
        models.append(
            core.adding(
                part
                for part in space.terms
                if part not in has
                and (
                    (needs[part] >= THRESHOLDS.common_part * len(inquiries) and not is_rule(part))
                    or core.adding([part]).variations != core.variations
                )
            )
        )
    # It must have the parameters that vary. Of those that suit as many, the one that fits best.
    n_varied = [len(model.variations) for model in models]
    ranked = np.lexsort((shortfall.clip(upper=1e6).sum(), -suits.sum(), np.negative(n_varied)))
    return [
        CommonModel(models[i], _fit_to_all(fitter, inquiries, cores[i], models[i]), suits[i])
        for i in ranked[:count]
    ]


def _fit_to_all(
    fitter: Fitter[Model], inquiries: Mapping[Subject, Inquiry], core: Model, model: Model
) -> dict[str, Fit[Model]]:
    requests = (Request(s, model, inquiry.candidates[core]) for s, inquiry in inquiries.items())
    fitter.fit("Fitting a common model", requests)
    return {
        subject.name: inquiry.include(fit)
        for subject, inquiry in inquiries.items()
        for fit in fitter.fits(subject, [model])
    }
