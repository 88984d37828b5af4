"""The states' shares, as measures in which groups and conditions are compared."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from cogmaze.analysis.states import StateCourse
from cogmaze.arrays import Floats
from cogmaze.data.subject import Subject
from cogmaze.engine.variation import Variation
from cogmaze.inference.contrasts import compare_conditions
from cogmaze.inference.measure import Measure
from cogmaze.study.cohort.conditions import with_stage_gaps
from cogmaze.study.cohort.groups import limits

STATE = "state"
Courses = Mapping[str, StateCourse]


def share_measures(
    courses: Courses, records: Sequence[Subject], condition: Variation | None = None
) -> list[Measure]:
    """Return each state's share of each record's scored routes, or of those at each level.

    Of two states, the second's share says nothing more.
    """
    names = next(iter(courses.values())).names
    shares = np.array([_shares(courses.get(r.name), r, len(names), condition) for r in records])
    levels, column = (condition.levels, condition.column) if condition else (("",), "")
    return [
        Measure(STATE, f"share of {name}", shares[..., i], levels, column=column)
        for i, name in enumerate(names[:1] if len(names) == 2 else names)
    ]


def _shares(
    course: StateCourse | None, record: Subject, n_states: int, condition: Variation | None
) -> Floats:
    """Return (levels, states), with NaN at a level that was never met."""
    found = np.full((len(condition.levels) if condition else 1, n_states), np.nan)
    if course:
        level = np.zeros(len(record.route), np.int64)
        level = condition.by_piece(course.model.task, record) if condition else level
        scored = course.probabilities[: record.n_routes][record.is_scored]
        means = pd.DataFrame(scored).groupby(level[record.scored]).mean()
        found[means.index] = means
    return found


def tabulate_by_condition(
    courses: Courses, conditions: Sequence[Variation]
) -> dict[str, pd.DataFrame]:
    """Return each animal's shares at each level, and paired tests of them."""
    records = [course.subject for course in courses.values()]
    rows = pd.DataFrame(row for each in conditions for row in _list_shares(courses, each))
    measures = [m for each in conditions for m in share_measures(courses, records, each)]
    tests = compare_conditions(measures, lambda *_: None, dict, limits())
    if len(tests):
        tests = with_stage_gaps(tests, rows).drop(columns=["kind", "explained_by"])
        tests = tests.rename(columns={"parameter": "measure"})
    return {"state_conditions": rows, "state_tests": tests}


def _list_shares(courses: Courses, condition: Variation) -> Iterator[dict[str, object]]:
    for name, course in courses.items():
        subject = course.subject
        level = condition.by_piece(course.model.task, subject)[subject.scored]
        shares = _shares(course, subject, len(course.names), condition)
        for i in np.unique(level):
            when = (np.flatnonzero(level == i) + 0.5) / len(level)
            row = {"subject": name, "column": condition.column, "level": condition.levels[i]}
            for state, share in zip(course.names, shares[i], strict=True):
                yield row | {
                    "state": state,
                    "share": share,
                    "n_routes": len(when),
                    "stage": when.mean(),
                }
