"""What each part of a winner adds: how much worse the rest fit without it."""

from collections.abc import Mapping
from dataclasses import replace

import pandas as pd

from cogmaze.data.subject import Subject
from cogmaze.inference.fitting import FULL_STEPS, Fit, Fitter, fit_roughly
from cogmaze.inference.jobs import Job
from cogmaze.models.model import Model
from cogmaze.models.parts import NO_RULE, Part


def weigh_parts(fitter: Fitter[Model], winners: Mapping[Subject, Fit[Model]]) -> pd.DataFrame:
    cases = [
        (subject, fit, part, _without(fit.model, part))
        for subject, fit in winners.items()
        if fit.model.terms
        for part in (fit.model.rule, *fit.model.terms)
        if part != NO_RULE
    ]
    jobs = [
        Job(
            f"{subject.name}, without {part.label}",
            fit_roughly,
            (rest, subject, fitter.seed, fit.values, FULL_STEPS),
        )
        for subject, fit, part, rest in cases
    ]
    rows = []
    for (subject, fit, part, rest), found in zip(
        cases, fitter.runner.run("Weighing parts", jobs), strict=True
    ):
        if found:
            lesser = Fit(rest, **found)
            gain = fit.log_likelihood - lesser.log_likelihood
            rows.append(
                {"subject": subject.name, "model": fit.model.name, "part": part.label}
                | {"n_params": len(fit.free) - len(lesser.free), "log_likelihood_gain": gain}
                | {"gain_a_route": gain / fit.n_routes, "bic_gain": lesser.bic - fit.bic}
            )
    return pd.DataFrame(rows)


def _without(model: Model, part: Part) -> Model:
    if part is model.rule:
        return replace(model, rule=NO_RULE)
    return replace(model, terms=tuple(term for term in model.terms if term is not part))
