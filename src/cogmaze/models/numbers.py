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
    """Return a slope's feature: the user's own, else a built-in number, else a column."""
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
    """Raise an error if a column that a slope reads has a cell that is not a number."""
    if feature.is_users or feature.name == CUED:
        return
    for subject in members_of(record):
        for name in feature.columns:
            codes, labels = subject.column(task, name)
            is_wrong = np.array([read_number(label) is None for label in labels])[codes]
            wrong_pieces = subject.regular[is_wrong[subject.regular]]
            if len(wrong_pieces):
                piece = wrong_pieces[0]
                holds = f'holds "{cell}"' if (cell := labels[codes[piece]]) else "is blank"
                raise CogmazeError(
                    f'slope@{feature.name} reads the column "{name}" as numbers, but it {holds} on '
                    f'line {subject.last_row[piece]}, for subject "{subject.name}". Give every '
                    "trial a number, 0 for none."
                )
