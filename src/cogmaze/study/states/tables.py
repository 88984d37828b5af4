"""Hidden states as tables."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from cogmaze.analysis.states import StateCourse
from cogmaze.arrays import Floats
from cogmaze.data.subject import Subject
from cogmaze.inference.fitting import Fit
from cogmaze.inference.intervals import Z
from cogmaze.inference.jobs import Job, Runner
from cogmaze.inference.objective import as_fitted
from cogmaze.inference.states import find_covariance
from cogmaze.models.states.chains import START, STEP
from cogmaze.models.states.model import StateModel
from cogmaze.study.states.selection import STEADY, StateComparison
from cogmaze.study.thresholds import THRESHOLDS
from cogmaze.task.levels import loose_level

Row = dict[str, Any]
ONLY_STATE = "state1"


def tabulate_fits(
    runner: Runner, comparisons: Mapping[Subject, StateComparison]
) -> dict[str, pd.DataFrame]:
    """Return the tables that have rows for each record that was fitted, pooled or not."""
    shown = {record: each.shown for record, each in comparisons.items() if each.shown}
    jobs = [
        Job(
            f"{r.name}, the intervals of {f.model.name}", covariance, (f.model, r, f.values, f.free)
        )
        for r, f in shown.items()
    ]
    covariances = dict(zip(shown, runner.run("Finding intervals", jobs), strict=True))
    rows: dict[str, list[Row]] = defaultdict(list)
    for record, comparison in comparisons.items():
        found = {"state_fits": _list_fits(comparison)}
        if fit := comparison.shown:
            errors = _Errors(fit, covariances[record])
            found["state_weights"] = _list_weights(fit, errors)
            found["state_transitions"] = _list_transitions(fit)
            found["state_parameters"] = _list_parameters(fit, errors)
        for name, own in found.items():
            rows[name] += [{"subject": record.name} | row for row in own]
    return {name: pd.DataFrame(own) for name, own in rows.items()}


def covariance(
    model: StateModel, record: Subject, values: dict[str, float], free: list[str]
) -> Any:
    likelihood = model.likelihood(record)
    if not free:
        return []
    return find_covariance(as_fitted(likelihood, values, free), likelihood, values).tolist()


class _Errors:
    """Standard errors of a fit's estimates. They are NaN if their job failed."""

    def __init__(self, fit: Fit[StateModel], found: Any) -> None:
        self._fit, n = fit, len(fit.free)
        self._covariance = np.array(found) if found else np.full((n, n), np.nan)

    def of(self, name: str, less: str = "") -> float:
        """Return that of one estimate, or of its difference from another."""
        contrast = np.array([(each == name) - (each == less) for each in self._fit.free], float)
        return float(np.sqrt(contrast @ self._covariance @ contrast))

    def interval(self, name: str) -> tuple[float, float]:
        """Return Wald's 95% interval, within the bounds; for a chance, on the scale of log odds."""
        if name not in self._fit.free:
            return np.nan, np.nan
        value, reach = self._fit.values[name], Z * self.of(name) * np.array([-1, 1])
        declared, ends = self._fit.model.parameters.get(name), value + reach
        if declared and declared.scale == "logit" and 0 < value < 1:
            half_log_odds = np.arctanh(2 * value - 1) + reach / (2 * value * (1 - value))
            ends = (1 + np.tanh(half_log_odds)) / 2
        low, high = (ends.clip(declared.low, declared.high) if declared else ends).tolist()
        return low, high


def _list_fits(comparison: StateComparison) -> Iterator[Row]:
    for kind, fit, held_out in comparison.tried:
        yield {
            "model": fit.model.name,
            "kind": kind,
            "n_states": len(fit.model.states) if isinstance(fit.model, StateModel) else 1,
            "n_routes": fit.n_routes,
            "n_params": len(fit.free),
            "log_likelihood": fit.log_likelihood,
            "bic": fit.bic,
            "aic": fit.aic,
            "cv_loss": -held_out / fit.n_routes,
            "cv_gain": held_out - comparison.best(STEADY) if comparison.verdict else np.nan,
            "converged": not fit.headroom,
            "shown": fit is comparison.shown,
            "verdict": comparison.verdict,
        }


def _list_parameters(fit: Fit[StateModel], errors: _Errors) -> Iterator[Row]:
    for name, value in fit.values.items():
        (low, high), is_free = errors.interval(name), name in fit.free
        kind = "one-sided" if name in fit.at_bound else "two-sided"
        yield {
            "model": fit.model.name,
            "parameter": name,
            "estimate": value,
            "fixed": not is_free,
            "at_bound": name in fit.at_bound,
            "ci_low": low,
            "ci_high": high,
            "interval": kind if is_free else "",
        }


def _list_weights(fit: Fit[StateModel], errors: _Errors) -> Iterator[Row]:
    """Yield each state's weights. Copies' are compared in pairs, with Bonferroni's correction."""
    model = fit.model
    for state in model.states:
        own = model.values_in(state, fit.values)
        names = [n for n in own if state.model.is_weight(n) and model.call(state, n)[0] in fit.free]
        others = [other for other in model.states if other is not state and model.is_copies]
        least_z = ndtri(1 - THRESHOLDS.significance / 2 / max(len(names) * len(others), 1))
        for name in names:
            called, sign = model.call(state, name)
            z = {
                other.name: (own[name] - fit.values[theirs]) / errors.of(called, theirs)
                for other in others
                for theirs, _ in [model.call(other, name)]
            }
            low, high = sorted(sign * end for end in errors.interval(called))
            yield {
                "state": state.name,
                "model": state.model.name,
                "parameter": name,
                "estimate": own[name],
                "ci_low": low,
                "ci_high": high,
                "above": " ".join(other for other in z if z[other] > least_z),
                "below": " ".join(other for other in z if z[other] < -least_z),
                "z": max(map(abs, z.values()), default=np.nan),
            }


def _list_transitions(fit: Fit[StateModel]) -> Iterator[Row]:
    names, matrices = [state.name for state in fit.model.states], fit.model.matrices(fit.values)
    for origin, row in (("(start)", matrices[START, 0]), *zip(names, matrices[STEP], strict=True)):
        for name, probability in zip(names, row, strict=True):
            yield {"from_state": origin, "to_state": name, "probability": probability}


def tabulate_courses(
    animals: Iterable[Subject], courses: Mapping[str, StateCourse]
) -> dict[str, pd.DataFrame]:
    """Return the tables that have rows for each animal. One with no course has a single state."""
    rows: dict[str, list[Row]] = defaultdict(list)
    for animal in animals:
        found = {"states": _list_shares(animal, [ONLY_STATE], np.ones((animal.n_routes, 1)))}
        if course := courses.get(animal.name):
            found["states"] = _list_shares(animal, course.names, course.probabilities)
            found["state_changes"], found["uptake"] = _list_changes(course), _list_uptakes(course)
        for name, own in found.items():
            rows[name] += [{"subject": animal.name} | row for row in own]
    tables = {name: pd.DataFrame(own) for name, own in rows.items() if own}
    if "uptake" in tables:
        counts = ["route_number", "route_low", "route_high"]
        tables["uptake"] = tables["uptake"].astype(dict.fromkeys(counts, "Int64"))
    return tables


def _list_shares(subject: Subject, names: list[str], probabilities: Floats) -> Iterator[Row]:
    sessions = pd.DataFrame(probabilities).groupby(subject.session[subject.regular])
    for (session, shares), size in zip(sessions.mean().iterrows(), sessions.size(), strict=True):
        for name, share in zip(names, shares, strict=True):
            label = subject.sessions[session]
            yield {"session": label, "state": name, "share": share, "n_routes": size}


def _session_of(subject: Subject, route: int | None) -> str:
    return "" if route is None else subject.sessions[subject.session[subject.regular[route]]]


def _list_changes(course: StateCourse) -> Iterator[Row]:
    for route, state in course.lasting():
        session = _session_of(course.subject, route)
        yield {"session": session, "route_number": route + 1, "state": course.names[state]}


def _list_uptakes(course: StateCourse) -> Iterator[Row]:
    """Yield a row for each stretch of routes in which one of the task's strategies was right."""
    subject, given = course.subject, course.model.task.file.strategies
    stretches = [
        (start, stop, state)
        for state, name in enumerate(course.names)
        if given and not course.model.is_copies and given.models[name].when
        for start, stop in _find_stretches(course, given.models[name].when)
    ]
    for start, stop, state in sorted(stretches):
        found = course.uptake(state, start, stop)
        route, low, high = (None if r is None else r + 1 for r in found[:3])
        yield {
            "state": course.names[state],
            "rule_from": start + 1,
            "rule_to": stop,
            "session": _session_of(subject, found.route),
            "route_number": route,
            "route_low": low,
            "route_high": high,
            "probability": found.probability,
        }


def _find_stretches(course: StateCourse, when: Mapping[str, str]) -> list[list[int]]:
    """Return the start and stop of each run of routes that have these cells."""
    subject, task = course.subject, course.model.task
    holds = np.ones(subject.n_routes, np.bool_)
    for column, cell in when.items():
        if column not in subject.column_names(task):
            return []
        codes, labels = subject.column(task, column)
        fits = np.array([loose_level(label) == loose_level(cell) for label in labels])
        holds &= fits[codes[subject.regular]]
    return np.flatnonzero(np.diff(holds, prepend=False, append=False)).reshape(-1, 2).tolist()
