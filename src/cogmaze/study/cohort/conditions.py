"""What a condition changes within each subject, and whether subjects agree."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import combinations, product
from typing import Any

import numpy as np
import pandas as pd

from cogmaze.arrays import Floats
from cogmaze.data.subject import Subject
from cogmaze.engine.variation import Variation
from cogmaze.errors import CogmazeError
from cogmaze.inference.contrasts import correlations, difference_interval, paired_test
from cogmaze.inference.fitting import Fit, Fitter, fit_locally
from cogmaze.inference.groups import holm
from cogmaze.inference.intervals import Interval, Intervals
from cogmaze.inference.jobs import Job
from cogmaze.models.catalogue import Catalogue
from cogmaze.models.model import Model
from cogmaze.study.thresholds import THRESHOLDS

NOT_MET, NOT_IDENTIFIED = "the subject never met this level", "the data cannot identify it here"


def check_levels_are_fitted(catalogue: Catalogue, whole: Mapping[Subject, Subject]) -> None:
    """Refuse a level that comes only in held-out sessions. `whole` is by the fitted part."""
    variations = [setting.variation for setting in catalogue.settings if setting.variation]
    for (part, subject), variation in product(whole.items(), variations):
        fitted, every = (variation.by_piece(catalogue.task, s)[s.regular] for s in (part, subject))
        for level in np.setdiff1d(every, fitted):
            raise CogmazeError(
                f'"{subject.name}" meets {variation.column} "{variation.levels[level]}" only in '
                f"the held-out sessions, so {variation.parameter} cannot be fitted there. Hold out "
                "a smaller share, or use --folds."
            )


def tabulate_conditions(
    fitter: Fitter[Model], fits: Mapping[Subject, Fit[Model]], intervals: Intervals
) -> dict[str, pd.DataFrame]:
    """Return the tables of the parameters that vary, from one model's fit to every subject."""
    rows = pd.DataFrame(
        row for s, fit in fits.items() for row in _estimates(s, fit, intervals.get(fit, {}))
    )
    if rows.empty:
        return {}
    by_name = {subject.name: (subject, fit) for subject, fit in fits.items()}
    tests = pd.DataFrame(
        row
        | paired_test(
            differences.round(9).to_numpy(),
            _fall_if_equal(fitter, [by_name[name] for name in differences.index], row),
        )
        for row, differences in list_differences(rows)
    )
    if len(tests):
        tests["p_holm"] = holm(tests["p_value"])
        tests["differs"] = tests["p_holm"] < THRESHOLDS.significance
        tests["confounded"] = tests["stage_gap"].abs() > THRESHOLDS.stage_gap
    return {"conditions": rows, "condition_tests": tests}


def list_differences(conditions: pd.DataFrame) -> Iterator[tuple[dict[str, Any], pd.Series]]:
    """Yield each two levels of each parameter, with the difference in each subject."""
    for (name, column), rows in conditions.groupby(["parameter", "column"], sort=False):
        estimates, stages = (
            rows.pivot(index="subject", columns="level", values=each)
            for each in ("estimate", "stage")
        )
        for a, b in combinations(rows["level"].unique(), 2):
            if len(differences := (estimates[b] - estimates[a]).dropna()):
                both = differences.index
                row = {"parameter": name, "column": column, "level_a": a, "level_b": b}
                row |= {"model": rows["model"].iloc[0], "n_subjects": len(both)}
                row |= {
                    "median_a": estimates[a][both].median(),
                    "median_b": estimates[b][both].median(),
                }
                yield row | {"stage_gap": (stages[b] - stages[a])[both].mean()}, differences


def _fall_if_equal(
    fitter: Fitter[Model], fits: list[tuple[Subject, Fit[Model]]], pair: dict[str, Any]
) -> Floats:
    """Return how far each subject's log-likelihood falls if two levels must share one value."""
    name, a, b, model = pair["parameter"], pair["level_a"], pair["level_b"], fits[0][1].model
    settings = (
        replace(s, variation=s.variation.joining(a, b))
        if s.variation and (name == s.parameter or (s.rule and name.endswith(f"_{s.parameter}")))
        else s
        for s in model.settings
    )
    tied = replace(model, settings=tuple(settings))
    jobs = [
        Job(
            f"{subject.name}, {name} alike at {a} and {b}",
            fit_locally,
            (tied, subject, fitter.seed, fit.values | {f"{name}:{a}": start}),
        )
        for subject, fit in fits
        for start in (fit.values[f"{name}:{a}"], fit.values[f"{name}:{b}"])
    ]
    found = [
        sum(each["by_session"]) if each else np.inf
        for each in fitter.runner.run("Comparing conditions", jobs)
    ]
    best = np.reshape(found, (-1, 2)).max(axis=1)
    return np.maximum([fit.log_likelihood for _, fit in fits] - best, 0)


def _estimates(
    subject: Subject, fit: Fit[Model], intervals: dict[str, Interval]
) -> Iterator[dict[str, Any]]:
    together = correlations(fit, subject) if fit.free and fit.model.variations else {}
    for variation in fit.model.variations:
        first = next((name for name in variation.names if name in fit.free), "")
        for name, row in zip(
            variation.names, _describe_levels(subject, fit, variation), strict=True
        ):
            row["note"] = "" if name in fit.free else NOT_IDENTIFIED if row["n_routes"] else NOT_MET
            if name in fit.free:
                row["estimate"] = fit.values[name]
                row["ci_low"], row["ci_high"], _ = intervals.get(name, (np.nan, np.nan, ""))
            if name in fit.free and name != first:
                row["versus"] = variation.levels[variation.names.index(first)]
                row["difference"] = fit.values[name] - fit.values[first]
                if intervals.keys() >= {first, name}:
                    row["difference_low"], row["difference_high"] = difference_interval(
                        fit.values[first],
                        intervals[first],
                        fit.values[name],
                        intervals[name],
                        together[first, name],
                    )
            yield row


def _describe_levels(
    subject: Subject, fit: Fit[Model], variation: Variation
) -> Iterator[dict[str, Any]]:
    """Yield each level's row, with its count of routes and how far into training they came."""
    level = variation.by_piece(fit.model.task, subject)[subject.regular]
    for i, label in enumerate(variation.levels):
        when = (np.flatnonzero(level == i) + 0.5) / len(level)
        yield (
            {"subject": subject.name, "model": fit.model.name, "parameter": variation.parameter}
            | {"column": variation.column, "level": label, "n_routes": len(when)}
            | {"stage": when.mean() if len(when) else np.nan}
            | dict.fromkeys(("estimate", "ci_low", "ci_high"), np.nan)
            | {"versus": ""}
            | dict.fromkeys(("difference", "difference_low", "difference_high"), np.nan)
        )
