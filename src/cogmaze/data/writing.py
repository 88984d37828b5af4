"""Writing tables in the format that their name says, with users' text kept as text."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import BinaryIO

import pandas as pd
import pyarrow as pa
from pyarrow import csv

from cogmaze.atomic import new_file, refuse_to_replace
from cogmaze.data.files import TABLES, find_files, positions_beside
from cogmaze.errors import CogmazeError

# A spreadsheet runs a cell that begins with one of these. An apostrophe in front stops it.
_FORMULA_START = r"'*[=+\-@\t\r]"
_SEPARATORS = {".csv": ",", ".tsv": "\t", ".txt": ",", "": ","}


def protect(cells: pd.Series) -> pd.Series:
    return cells.mask(cells.str.match(_FORMULA_START, na=False), "'" + cells)


def unprotect(cells: pd.Series) -> pd.Series:
    """Undo `protect`."""
    return cells.mask(cells.str.match("'" + _FORMULA_START, na=False), cells.str[1:])


def write_csv(table: pd.DataFrame, file: BinaryIO, separator: str = ",") -> None:
    """Arrow writes the rows, ten times as fast as pandas. It quotes all text, or none."""
    words = table.select_dtypes(include=["str", "object", "category", "bool", "boolean"])
    safe, quoting = table.copy(deep=False), "none"
    for column in words:
        cells = words[column].astype("category")
        labels = protect(pd.Series(cells.cat.categories, dtype="str"))
        safe[column] = cells.cat.rename_categories(labels.array)
        quoting = "needed" if labels.str.contains(f'["\r\n{separator}]').any() else quoting
    header = pd.DataFrame(columns=protect(pd.Series(table.columns, dtype="str")))
    header.to_csv(file, sep=separator, index=False, lineterminator="\n")
    options = csv.WriteOptions(include_header=False, delimiter=separator, quoting_style=quoting)
    csv.write_csv(pa.Table.from_pandas(safe, preserve_index=False), file, options)


def claim_table(
    path: Path, overwrite: bool, inputs: Iterable[str | PathLike[str] | None] = ()
) -> None:
    """Refuse a name that `save_table` cannot write, or that is one of a command's `inputs`.

    A folder among the inputs stands for the tables in it.
    """
    if path.suffix.lower() not in (*_SEPARATORS, ".parquet"):
        raise CogmazeError(
            f"{path}: a table cannot be written as {path.suffix}. End its name in .csv, which "
            "spreadsheets open, or in .tsv or .parquet."
        )
    given = [Path(each) for each in inputs if each and Path(each).exists()]
    files = find_files(given, TABLES)
    refuse_to_replace(path, overwrite, [*files, *map(positions_beside, files)])


def save_table(table: pd.DataFrame, path: Path, *, overwrite: bool = False) -> None:
    """Write a table as CSV, TSV or Parquet, whole or not at all."""
    claim_table(path, overwrite)
    with new_file(path) as draft, draft.open("wb") as file:
        if path.suffix.lower() == ".parquet":
            table.to_parquet(file, index=False)
        else:
            write_csv(table, file, _SEPARATORS[path.suffix.lower()])
