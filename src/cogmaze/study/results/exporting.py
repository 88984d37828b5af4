"""Joining the subjects' `by_choice` or `by_route` tables, whose columns differ with the model."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from cogmaze.study.results.outcomes import Results


def tabulate_subjects(results: Results, models: Mapping[str, str], by_choice: bool) -> pd.DataFrame:
    """Return one table of the subjects in `models`, each under the model that it names.

    The user's own columns come last. They are added once the tables are joined, so that each has
    one name and one type for all subjects.
    """
    tables, logged = [], []
    for name, model in models.items():
        subject = results.data[name]
        own_names = subject.column_names(results.task)
        if by_choice:
            table = _without_logged(results.by_choice(name, model), own_names)
        else:
            table = results.by_route(name, model)
            table.insert(table.columns.get_loc("reward"), "route_number", np.arange(len(table)) + 1)
        table.insert(1, "model", model)
        tables.append(table)
        pieces = subject.regular[table["route_number"].to_numpy() - 1]
        cells = {}
        for column in own_names:
            codes, labels = subject.column(results.task, column)
            cells[column] = pd.Categorical(labels)[codes[pieces]]
        logged.append(pd.DataFrame(cells, index=table.index))

    joined = pd.concat(tables, ignore_index=True)[_merge_columns(tables)]
    if "forced" in joined:
        # A subject with no forced route has no such column.
        joined["forced"] = joined["forced"].eq(True)
    for column, labels in pd.concat(logged, ignore_index=True).items():
        new_name = str(column)
        while new_name in joined:
            new_name += "_logged"
        joined[new_name] = _as_numbers_or_text(labels)
    return joined


def _without_logged(table: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """Drop the user's columns, which `by_choice` has renamed where a name was taken."""
    dropped = []
    for name in names:
        renamed = f"{name}_logged"
        dropped.append(renamed if renamed in table and renamed not in names else name)
    return table.drop(columns=dropped, errors="ignore")


def _merge_columns(tables: Iterable[pd.DataFrame]) -> list[str]:
    """Return all the tables' columns. Each new one follows its neighbour in its own table."""
    merged: list[str] = []
    for table in tables:
        position = 0
        for name in table.columns:
            if name not in merged:
                merged.insert(position, name)
            position = merged.index(name) + 1
    return merged


def _as_numbers_or_text(cells: pd.Series) -> pd.Series:
    """Return a column as numbers if every cell is one or is blank. A code such as 007 is text."""
    text = cells.astype("str")
    if text.str.match(r"[+-]?0\d", na=False).any():
        return text
    try:
        return pd.to_numeric(text)
    except ValueError:
        return text
