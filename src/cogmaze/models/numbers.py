"""Finding the number that a slope names, and checking the cells that it is read from."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from cogmaze.data.pooling import members_of
from cogmaze.data.subject import Subject
from cogmaze.errors import CogmazeError, look_up
from cogmaze.rules.library import Library
from cogmaze.task.features import BUILTIN_PREFIX, COLUMN_PREFIX
from cogmaze.task.numbers import (
    CUED,
    built_in_numbers,
    columns_by_option,
    from_columns,
    read_number,
)
from cogmaze.task.task import Task
from cogmaze.task.views import Feature


def find_number(task: Task, library: Library, columns: Sequence[str], name: str) -> Feature:
    """Look among the user's features, the built-in numbers and the columns, in that order."""
    features = built_in_numbers(task) | {own: library.features[own] for own in library.own_features}
    by_folded = {known.casefold(): each for known, each in features.items()}
    if found := by_folded.get(name.casefold().removeprefix(BUILTIN_PREFIX)):
        return found
    bare = name.removeprefix(COLUMN_PREFIX)
    column = bare if bare.casefold() in by_folded else name
    if not (by_option := columns_by_option(task, column, columns)):
        look_up(name, [*features, *columns], "number or column")
    return replace(from_columns(column, tuple(by_option.items())), name=name)


@lru_cache(maxsize=256)
def check_numbers(task: Task, record: Subject, feature: Feature) -> None:
    """Refuse a route whose cell is no number, where a slope reads a column as one."""
    is_read = not feature.is_users and feature.name != CUED
    for subject in members_of(record):
        for name in feature.columns if is_read else ():
            codes, labels = subject.column(task, name)
            is_wrong = np.array([read_number(label) is None for label in labels])[codes]
            for piece in subject.regular[is_wrong[subject.regular]][:1]:
                holds = f'holds "{cell}"' if (cell := labels[codes[piece]]) else "is blank"
                raise CogmazeError(
                    f'slope@{feature.name} reads the column "{name}" as numbers, but it {holds} on '
                    f'line {subject.last_row[piece]}, for subject "{subject.name}". Give every '
                    "trial a number, 0 for none."
                )
