"""Collecting the problems, which stop the reading of data, and the notes, which do not."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from cogmaze.arrays import Bools
from cogmaze.data.sheets.cells import Codes, TextColumn
from cogmaze.data.sheets.sheet import Sheet
from cogmaze.data.subject import Remarks, as_notes
from cogmaze.errors import CogmazeError

MOST_PROBLEMS = 20


class Diagnostics:
    """Collects all that is wrong, so that a user can mend a file in one sitting."""

    def __init__(self) -> None:
        self._problems: list[str] = []
        self._lines: dict[tuple[str, str, str], list[Codes]] = defaultdict(list)
        self._notes: dict[str, list[str]] = {}

    def problem(self, message: str) -> None:
        self._problems.append(message)

    def problem_at(self, sheet: Sheet, lines: Codes, cause: str) -> None:
        """Record one cause for these lines, if there are any."""
        if len(lines):
            self._lines[sheet.name, sheet.line_word, cause].append(lines)

    def bad_cells(self, sheet: Sheet, column: TextColumn, bad: Bools, cause: str) -> None:
        """Record the cells that cannot be read, quoting the first."""
        if bad.any():
            cell = quote(column.cell(int(bad.argmax())))
            self.problem_at(sheet, sheet.lines[bad], f"{column.header} {cell} {cause}")

    @contextmanager
    def catching(self, place: str = "") -> Iterator[None]:
        """Record an error as a problem, and go on after the block."""
        try:
            yield
        except CogmazeError as error:
            self.problem(f"{place}: {error}" if place else str(error))

    def note(self, message: str, about: str = "") -> None:
        """Record a note once, however many subjects or files it is about."""
        concerned = self._notes.setdefault(message, [])
        if about:
            concerned.append(about)

    def has_problems_in(self, sheet: Sheet) -> bool:
        """Say whether any of a sheet's lines has been found faulty."""
        return any(name == sheet.name for name, _, _ in self._lines)

    @property
    def problems(self) -> list[str]:
        found = list(dict.fromkeys(self._problems))
        for (name, word, cause), groups in self._lines.items():
            first, *rest = np.unique(np.concatenate(groups)).tolist()
            others = f" (and {len(rest):,} more, from {word} {rest[0]})" if rest else ""
            found.append(f"{name}, {word} {first}{others}: {cause}")
        return found

    @property
    def remarks(self) -> Remarks:
        return {message: tuple(dict.fromkeys(about)) for message, about in self._notes.items()}

    @property
    def notes(self) -> tuple[str, ...]:
        return as_notes(self.remarks)

    def raise_problems(self) -> None:
        if problems := self.problems:
            rest = len(problems) - MOST_PROBLEMS
            more = [f"There are {rest} more problems."] if rest > 0 else []
            raise CogmazeError("\n".join(problems[:MOST_PROBLEMS] + more))


def quote(cell: str) -> str:
    """Show a cell in a message: short, on one line, and with nothing invisible in it."""
    shown = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in cell[:40])
    return f'"{shown}{"..." if len(cell) > 40 else ""}"'


def no_effect(option: str, cause: str) -> str:
    """Return the message that refuses an option that would have no effect."""
    return f"{option} would have no effect, as {cause}. Leave it out."
