"""Finding the table in a file, a workbook or a DataFrame, and reading its cells as text."""

import csv
import datetime as dt
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from python_calamine import CalamineError, CalamineWorkbook

from cogmaze.arrays import Bools
from cogmaze.data.cells import SECONDS_IN, Codes, Column, encode, fold
from cogmaze.errors import CogmazeError

MAX_ROWS = 20_000_000
MAX_BYTES = 2_000_000_000
MAX_TITLE_ROWS = 200

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
TABLES = (".csv", ".tsv", ".txt", ".parquet", *WORKBOOKS)

Recognise = Callable[[str], bool]
"""Says whether a cell is a header that the caller looks for."""

_UNIT_IN_HEADER = re.compile(rf"(.+?)[\W_]+({'|'.join(SECONDS_IN)})\W*|(.+?)\s*[(\[](.*)[)\]]")


@dataclass(frozen=True)
class Sheet:
    """A table's columns, without its empty rows.

    `name` says where it is, for messages, and `stem` is its short name. `lines` gives each
    row's line there. `preamble` holds the rows above the header.
    """

    name: str
    stem: str
    columns: tuple[Column, ...]
    lines: Codes
    preamble: tuple[tuple[str, ...], ...] = ()
    line_word: str = "line"

    def __len__(self) -> int:
        return len(self.lines)

    def __getitem__(self, rows: Bools | slice) -> Self:
        return replace(self, columns=tuple(c[rows] for c in self.columns), lines=self.lines[rows])


def split_header(header: str) -> tuple[str, str]:
    """Return a header's key and its unit: "Reaction time (ms)" gives reaction_time and ms."""
    name, unit = fold(header), ""
    if match := _UNIT_IN_HEADER.fullmatch(name):
        name, unit = match[1] or match[3], match[2] or match[4]
    return re.sub(r"[\W_]+", "_", name).strip("_"), unit


def read_sheets(path: Path, recognise: Recognise) -> list[Sheet]:
    """Read a text or Parquet file's table, or that of each sheet in a workbook."""
    if path.stat().st_size > MAX_BYTES:
        raise too_large(str(path))
    try:
        if path.suffix.lower() in WORKBOOKS:
            sheets = _read_workbook(path, recognise)
        elif path.suffix.lower() == ".parquet":
            sheets = [_read_parquet(path)]
        else:
            sheets = [_read_text(path, recognise)]
    except (UnicodeDecodeError, csv.Error, CalamineError, pa.ArrowException) as error:
        if isinstance(error, UnicodeDecodeError) or "UTF8" in str(error):
            raise CogmazeError(
                f'{path}: this is not UTF-8 text. Save it as "CSV UTF-8" or as a workbook.'
            ) from None
        raise CogmazeError(f"{path}: this cannot be read ({error}). Export it again.") from None
    if not sheets:
        raise CogmazeError(f"{path}: the file is empty. Export it again.")
    return sheets


def sheet_from_frame(frame: pd.DataFrame, name: str, stem: str) -> Sheet:
    """Read a DataFrame. Its rows are numbered by position, from 0."""
    if len(frame) > MAX_ROWS:
        raise too_large(name)
    if named := [n for n in frame.index.names if n is not None and n not in frame.columns]:
        frame = frame.reset_index(named)
    columns = [Column.from_chunks(str(h), [encode(_as_text(c))]) for h, c in frame.items()]
    return _tidy(Sheet(name, stem, tuple(columns), np.arange(len(frame)), line_word="row"))


def too_large(name: str) -> CogmazeError:
    return CogmazeError(
        f"{name}: this is too large. The limit is {MAX_ROWS:,} rows at a time, and "
        f"{MAX_BYTES / 1e9:g} GB a file. Split the subjects among several runs."
    )


def _read_text(path: Path, recognise: Recognise) -> Sheet:
    with path.open(encoding="utf-8-sig", newline="") as file:
        head = list(islice(file, MAX_TITLE_ROWS))
    if not "".join(head).strip():
        raise CogmazeError(f"{path}: the file is empty. Export it again.")
    marks = [mark for mark in ",;\t|" if mark in "".join(head)] or [","]
    splits = {mark: [_split(line, mark) for line in head] for mark in marks}
    separator = max(splits, key=lambda mark: max(_score(row, recognise) for row in splits[mark]))
    rows = splits[separator]
    top = _find_header(rows, recognise)
    columns, lines = _read_body(path, separator, rows[top], top + 1)
    # Spreadsheets separate with semicolons where the comma is the decimal mark.
    columns = [replace(column, prefers_decimal_comma=separator == ";") for column in columns]
    return _tidy(Sheet(str(path), path.stem, tuple(columns), lines, tuple(rows[:top])))


def _split(line: str, separator: str) -> tuple[str, ...]:
    return tuple(cell.strip() for cell in next(csv.reader([line], delimiter=separator), []))


def _score(row: Sequence[str], recognise: Recognise) -> tuple[int, int]:
    filled = {cell for cell in row if cell}
    return sum(recognise(cell) for cell in filled if not cell[0].isdigit()), len(filled)


def _find_header(rows: Sequence[Sequence[str]], recognise: Recognise) -> int:
    """Return the row with the most known names, or else the first of the fullest."""
    return max(range(min(len(rows), MAX_TITLE_ROWS)), key=lambda i: _score(rows[i], recognise))


def _read_body(
    path: Path, separator: str, header: Sequence[str], skip: int
) -> tuple[list[Column], Codes]:
    ragged: dict[int, tuple[str, ...]] = {}

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        ragged[row.number] = _split(row.text, separator)
        return "skip"

    names = [str(i) for i in range(len(header))]
    chunks: list[list[pa.DictionaryArray]] = [[] for _ in header]
    n_rows = 0
    with pyarrow.csv.open_csv(
        path,
        pyarrow.csv.ReadOptions(skip_rows=skip, column_names=names, use_threads=False),
        pyarrow.csv.ParseOptions(
            delimiter=separator,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
    ) as batches:
        for batch in batches:
            if (n_rows := n_rows + len(batch)) + len(ragged) > MAX_ROWS:
                raise too_large(str(path))
            for found, text in zip(chunks, batch.columns, strict=True):
                found.append(encode(text))

    for line, cells in ragged.items():
        if any(cells[len(header) :]):
            raise CogmazeError(
                f"{path}, line {line}: there are {len(cells)} cells under {len(header)} headers. "
                f"Put a cell in quotes if it holds a {separator!r}."
            )
    # People leave off the blank cells at a row's end. Such rows are padded and put back.
    for i, found in enumerate(chunks):
        found.append(encode(pa.array(["".join(r[i : i + 1]) for r in ragged.values()], "string")))
    columns = list(map(Column.from_chunks, header, chunks))
    lines = np.arange(skip + 1, skip + 1 + n_rows + len(ragged), dtype=np.int32)
    if ragged:
        order = np.argsort(np.argsort(np.isin(lines, list(ragged)), kind="stable"))
        columns = [column[order] for column in columns]

    whole_row = rf"[\r\n]([^\r\n]*[{separator}]){{{min(max(len(header) - 1, 1), 100)}}}"
    cut_short = [n for n, cells in ragged.items() if re.search(whole_row, "".join(cells))]
    for column in columns:
        swallowed = pc.match_substring_regex(column.values, whole_row).to_numpy()
        cut_short += lines[swallowed[column.codes]].tolist()
    if cut_short:
        raise CogmazeError(
            f"{path}, line {min(cut_short)}: a quotation mark opens here and swallows the rows "
            "below. Close it or remove it."
        )
    return columns, lines


def _read_workbook(path: Path, recognise: Recognise) -> list[Sheet]:
    sheets = []
    with CalamineWorkbook.from_path(path) as book:
        for title in book.sheet_names:
            page = book.get_sheet_by_name(title, load_merged_cells=False)
            cells = page.to_python(skip_empty_area=False)
            if not cells:
                continue
            rows = [tuple(_spell(cell).strip() for cell in row) for row in cells[:MAX_TITLE_ROWS]]
            top = _find_header(rows, recognise)
            columns = tuple(
                Column.from_chunks(str(header), [encode(_spell_all(body))])
                for header, *body in zip_longest(rows[top], *cells[top + 1 :], fillvalue="")
            )
            lines = np.arange(top + 2, len(cells) + 1)
            name = f'{path}, sheet "{title}"'
            sheets.append(_tidy(Sheet(name, title, columns, lines, tuple(rows[:top]), "row")))
    return [replace(sheets[0], name=str(path))] if len(sheets) == 1 else sheets


def _read_parquet(path: Path) -> Sheet:
    import pyarrow.parquet

    if pyarrow.parquet.read_metadata(path).num_rows > MAX_ROWS:
        raise too_large(str(path))
    return sheet_from_frame(pd.read_parquet(path), str(path), path.stem)


def _as_text(cells: pd.Series) -> pa.Array:
    if cells.dtype.kind not in "biuf" and not isinstance(cells.dtype, pd.StringDtype):
        codes, values = pd.factorize(cells.map(str) if _holds_lists(cells) else cells)
        return _spell_all(values).take(pa.array(codes, mask=codes < 0))
    return pa.table([pa.array(cells)], ["cells"])[0].cast(pa.string()).combine_chunks()


def _holds_lists(cells: pd.Series) -> bool:
    return cells.dtype == object and not all(map(pd.api.types.is_hashable, cells))


def _spell_all(cells: Iterable[Any]) -> pa.Array:
    return pa.array([_spell(cell) for cell in cells], pa.string())


def _spell(cell: Any) -> str:
    """Write a typed cell as a person would, so that every format is read by the same rules."""
    if isinstance(cell, float):
        return str(cell).removesuffix(".0")
    if isinstance(cell, dt.timedelta):
        return f"0:00:{cell.total_seconds():f}"
    return str(cell)


def _tidy(sheet: Sheet) -> Sheet:
    """Drop the rows that are not data: empty ones, the header again, and a row of units."""
    empty, header_again = np.ones((2, len(sheet)), np.bool_)
    for column in sheet.columns:
        empty &= column.holds("") if empty.any() else False
        header_again &= column.holds(column.header) if header_again.any() else False
    if (empty | header_again).any():
        sheet = sheet[~(empty | header_again)]
    units = [split_header(column.header)[1] for column in sheet.columns]
    below = [fold(column.cell(0)).strip("()[]") for column in sheet.columns if len(sheet)]
    has_units = any(cell in SECONDS_IN for cell in below) or set(below) - {""} == {"-"}
    if has_units and not re.search(r"\b\d", " ".join(below)):
        sheet, units = sheet[1:], [a.strip("-") or b for a, b in zip(below, units, strict=True)]
    named = zip(sheet.columns, units, strict=True)
    return replace(sheet, columns=tuple(replace(c, unit=unit) for c, unit in named if c.header))
