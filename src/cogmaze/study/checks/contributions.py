"""What each part of a winner adds: how much worse the rest fit without it."""

from collections.abc import Mapping

import pandas as pd

from cogmaze.data.subject import Subject
from cogmaze.inference.fitting import Fit, Fitter, fit_locally
from cogmaze.inference.jobs import Job
from cogmaze.models.model import Model
from cogmaze.models.parts import NO_RULE


def weigh_parts(fitter: Fitter[Model], winners: Mapping[Subject, Fit[Model]]) -> pd.DataFrame:
    cases = [
        (subject, fit, part, fit.model.without(part))
        for subject, fit in winners.items()
        if fit.model.terms
        for part in (fit.model.rule, *fit.model.terms)
        if part != NO_RULE
    ]
    jobs = [
        Job(
            f"{subject.name}, without {part.label}",
            fit_locally,
            (rest, subject, fitter.seed, fit.values),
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
