"""Writing tables so that users' text stays text in a spreadsheet, and files appear whole."""

from pathlib import Path
from typing import TextIO

import pandas as pd

from cogmaze.errors import CogmazeError

# A spreadsheet runs a cell that begins with one of these. An apostrophe in front stops it.
_FORMULA_START = r"'*[=+\-@\t\r]"


def protect(cells: pd.Series) -> pd.Series:
    return cells.mask(cells.str.match(_FORMULA_START, na=False), "'" + cells)


def unprotect(cells: pd.Series) -> pd.Series:
    """Undo `protect`."""
    return cells.mask(cells.str.match("'" + _FORMULA_START, na=False), cells.str[1:])


def write_csv(table: pd.DataFrame, target: Path | TextIO) -> None:
    text = table.select_dtypes(include=["str", "object", "category"])
    safe = table.copy(deep=False)
    for column in text:
        cells = text[column].astype("category")
        labels = protect(pd.Series(cells.cat.categories, dtype="str"))
        safe[column] = cells.cat.rename_categories(list(labels))
    header = list(protect(pd.Series(table.columns, dtype="str")))
    safe.to_csv(target, index=False, header=header, lineterminator="\n")


def refuse_to_replace(path: Path, overwrite: bool) -> None:
    if path.exists() and not overwrite:
        raise CogmazeError(f"{path} already exists. Choose another name, or pass --overwrite.")


def save_table(table: pd.DataFrame, path: Path, *, overwrite: bool = False) -> None:
    """Write a CSV file, whole or not at all."""
    refuse_to_replace(path, overwrite)
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.draft")
    try:
        write_csv(table, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
