"""Keeping a table's other columns with its subject, for features and rules to read."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from cogmaze.data.subject import Subject
from cogmaze.data.tables.table import ParsedTable, each_table


def keep_columns(subject: Subject, tables: Sequence[ParsedTable]) -> Subject:
    """Give each piece the cells of the line where it ends. `tables` has each session's table."""
    numbers: dict[str, dict[str, int]] = {name: {} for t in tables for name in t.attributes}
    cells: np.ndarray = np.zeros((len(subject.route), len(numbers)), dtype=np.int32)
    for table, here in each_table(tables, subject.session):
        lines = table.origin.lines
        rows = np.searchsorted(lines, subject.last_row[here].astype(lines.dtype))
        for place, (name, known) in enumerate(numbers.items()):
            if name in table.attributes:
                codes, labels = table.attributes[name]
                used, label = np.unique(codes[rows], return_inverse=True)
                renumbered = [known.setdefault(labels[code], len(known)) for code in used]
                cells[here, place] = np.array(renumbered, dtype=np.int32)[label]
            else:
                cells[here, place] = known.setdefault("", len(known))
    columns = {name: tuple(known) for name, known in numbers.items()}
    return replace(subject, columns=columns, cells=cells)
