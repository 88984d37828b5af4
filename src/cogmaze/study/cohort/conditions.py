"""What a condition changes within each subject, and whether subjects agree."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from cogmaze.arrays import Floats
from cogmaze.data.subject import Subject
from cogmaze.engine.variation import Variation
from cogmaze.errors import CogmazeError
from cogmaze.inference.contrasts import compare_conditions, correlations, difference_interval
from cogmaze.inference.fitting import Fit, Fitter
from cogmaze.inference.intervals import Interval, Intervals
from cogmaze.inference.measure import PARAMETER, Measure
from cogmaze.inference.pooling import Fits, refit
from cogmaze.models.catalogue import Catalogue
from cogmaze.models.model import Model
from cogmaze.study.cohort.groups import Cohort, limits
from cogmaze.study.results.schema import Tables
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


def tabulate_conditions(cohort: Cohort, fits: Fits[Model], intervals: Intervals) -> Tables:
    """Return the tables of the parameters that vary, from one model's fit to every subject."""
    rows = pd.DataFrame(
        row
        for subject, fit in fits.items()
        for row in _estimates(subject, fit, intervals.get(fit, {}), cohort.baselines)
    )
    if rows.empty:
        return {}
    measures, accounts = cohort.measure(list(fits), fits)
    falls = partial(_fall_if_equal, cohort.fitter, fits)
    tests = compare_conditions(measures, falls, accounts, limits())
    if len(tests):
        tests = with_stage_gaps(tests.assign(model=rows["model"].iloc[0]), rows)
    return {"conditions": rows, "condition_tests": tests}


def with_stage_gaps(tests: pd.DataFrame, rows: pd.DataFrame) -> pd.DataFrame:
    """Add how far apart in training each pair of levels came, from each subject's `stage`."""
    stages = rows.pivot_table("stage", "subject", ["column", "level"], dropna=False)
    pairs = tests[["column", "level_a", "level_b"]].to_numpy()
    gaps = np.array([(stages[name, b] - stages[name, a]).mean() for name, a, b in pairs])
    return tests.assign(stage_gap=gaps, confounded=np.abs(gaps) > THRESHOLDS.stage_gap)


def _fall_if_equal(
    fitter: Fitter[Model], fits: Fits[Model], measure: Measure, a: str, b: str
) -> Floats | None:
    """Return how far each subject's log-likelihood falls if two levels must share one value."""
    if measure.kind != PARAMETER:
        return None
    name, model = measure.name, next(iter(fits.values())).model
    settings = (
        replace(s, variation=s.variation.joining(a, b))
        if s.variation and (name == s.parameter or (s.rule and name.endswith(f"_{s.parameter}")))
        else s
        for s in model.settings
    )
    tied, falls = replace(model, settings=tuple(settings)), []
    both = {s: fit for s, fit in fits.items() if {f"{name}:{a}", f"{name}:{b}"} <= set(fit.free)}
    for level in (a, b):
        starts = {
            s: f.values | {f"{name}:{a}": f.values[f"{name}:{level}"]} for s, f in both.items()
        }
        again = refit(fitter, tied, starts)
        falls.append([f.log_likelihood - again.get(s, f).log_likelihood for s, f in fits.items()])
    return np.maximum(np.min(falls, axis=0), 0)


def _estimates(
    subject: Subject, fit: Fit[Model], intervals: dict[str, Interval], baselines: Mapping[str, str]
) -> Iterator[dict[str, Any]]:
    together = correlations(fit, subject) if fit.free and fit.model.variations else {}
    for each in fit.model.variations:
        levels = sorted(each.levels, key=lambda level: level != baselines[each.column])
        variation = replace(each, levels=tuple(levels))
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
