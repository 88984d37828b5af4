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
from cogmaze.study.inquiry import Inquiry
from cogmaze.study.results.schema import CLAIMS, typed_table

Fits = Mapping[Subject, list[Fit[Model]]]
Whole = Mapping[Subject, Subject]
"""For each record that was fitted, the one that also has the held-out sessions, or itself."""


def claims_table(inquiries: Mapping[Subject, Inquiry]) -> pd.DataFrame:
    rows = ({"subject": s.name} | row for s, each in inquiries.items() for row in each.claims)
    return typed_table(rows, CLAIMS)


def fits_table(inquiries: Mapping[Subject, Inquiry], whole: Whole, seed: int) -> pd.DataFrame:
    """Return a row for each subject and model, in the order of fitting."""
    rows = []
    for subject, inquiry in inquiries.items():
        found, best = inquiry.listed, inquiry.winner
        supports = support(found, subject.scored_per_session > 0, seed_for(seed, subject.name))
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
                "delta_bic": fit.bic - best.bic,
                "aic": fit.aic,
                "support": share,
                "weight": weight,
                "best": fit is best,
                "converged": not fit.headroom,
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


def baselines_table(inquiries: Mapping[Subject, Inquiry], whole: Whole) -> pd.DataFrame:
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
        for subject, inquiry in inquiries.items()
        for baseline in fit_baselines(
            inquiry.winner.model.task,
            whole[subject],
            np.arange(whole[subject].n_scored) < subject.n_scored,
            {model.representation.view for model in inquiry.candidates},
        )
    )
