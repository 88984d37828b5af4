"""Fits as tables."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from cogmaze.checksum import seed_for
from cogmaze.data.subject import Subject
from cogmaze.inference.comparison import support, weights
from cogmaze.inference.fitting import Fit, aic, bic
from cogmaze.inference.intervals import Intervals
from cogmaze.models.baselines import fit_baselines
from cogmaze.models.model import Model

Fits = Mapping[Subject, list[Fit[Model]]]
Whole = Mapping[Subject, Subject]
"""For each record that was fitted, the one that also has the held-out sessions, or itself."""


def fits_table(fits: Fits, whole: Whole, seed: int) -> pd.DataFrame:
    """Return a row for each subject and model, in the order of fitting."""
    rows = []
    for subject, found in fits.items():
        supports = support(found, subject.scored_per_session > 0, seed_for(seed, subject.name))
        scores = np.array([fit.bic for fit in found])
        lowest, best = scores.min(), found[scores.argmin()]
        for fit, weight, share in zip(found, weights(found), supports, strict=True):
            representation = fit.model.representation
            row = {
                "subject": subject.name,
                "model": fit.model.name,
                "rule": fit.model.rule.label,
                "terms": fit.model.term_names,
                "representation": representation.name,
                "decides_at": representation.listed(" "),
                "memory": representation.view.memory,
                "n_routes": fit.n_routes,
                "n_params": len(fit.free),
                "log_likelihood": fit.log_likelihood,
                "bic": fit.bic,
                "delta_bic": fit.bic - lowest,
                "aic": fit.aic,
                "support": share,
                "weight": weight,
                "best": fit is best,
            }
            if whole[subject] is not subject:
                row["holdout_loss"] = _holdout_loss(fit, whole[subject])
            rows.append(row)
    return pd.DataFrame(rows)


def _holdout_loss(fit: Fit[Model], subject: Subject) -> float:
    """Go on learning through the held-out sessions, parameters frozen. Return nats a route."""
    scored = fit.model.by_route(subject, fit.values)[subject.is_scored]
    return -scored[fit.n_routes :].mean()


def parameters_table(fits: Fits, intervals: Intervals) -> pd.DataFrame:
    return pd.DataFrame(
        [
            (
                *(subject.name, fit.model.name, name, np.nan if name in unmet else value),
                *(name not in fit.free, name in fit.at_bound),
                *intervals.get(fit, {}).get(name, (np.nan, np.nan, "")),
            )
            for subject, found in fits.items()
            for fit in found
            for unmet in [_unmet(fit.model, subject)]
            for name, value in fit.values.items()
        ],
        columns=[
            *("subject", "model", "parameter", "estimate"),
            *("fixed", "at_bound"),
            *("ci_low", "ci_high", "interval"),
        ],
    )


def _unmet(model: Model, subject: Subject) -> set[str]:
    """Return the parameters of the conditions that a subject never met."""
    return {
        each.names[i]
        for each in model.variations
        for i in np.setdiff1d(range(len(each.levels)), each.by_piece(model.task, subject))
    }


def baselines_table(fits: Fits, whole: Whole) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "subject": subject.name,
            "model": baseline.name,
            "n_params": baseline.n_params,
            "log_likelihood": baseline.log_likelihood,
            "bic": bic(baseline.log_likelihood, baseline.n_params, subject.n_scored),
            "aic": aic(baseline.log_likelihood, baseline.n_params),
            **({} if whole[subject] is subject else {"holdout_loss": baseline.holdout_loss}),
        }
        for subject, found in fits.items()
        for baseline in fit_baselines(
            found[0].model.task,
            whole[subject],
            np.arange(whole[subject].n_scored) < subject.n_scored,
            {fit.model.representation.view for fit in found},
        )
    )


def families_table(fits: pd.DataFrame) -> pd.DataFrame:
    """Return the support and weight of each rule and each representation, summed over the other."""
    tables = [
        fits.groupby(["subject", fits[kind].rename("name")], sort=False)[["support", "weight"]]
        .sum(min_count=1)
        .reset_index()
        .assign(kind=kind)
        for kind in ("rule", "representation")
    ]
    return pd.concat(tables, ignore_index=True)[["subject", "kind", "name", "support", "weight"]]
