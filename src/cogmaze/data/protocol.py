"""The columns that say what the experimenter did: carry the animal, shut nodes, force a route."""

import re
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from cogmaze.arrays import Bools, Ints
from cogmaze.data.cells import NOT_AVAILABLE, Codes, Column
from cogmaze.data.diagnostics import Diagnostics, quote
from cogmaze.data.pieces import Visits
from cogmaze.data.sheet import Sheet
from cogmaze.errors import CogmazeError, did_you_mean, listing
from cogmaze.task.barriers import Shut
from cogmaze.task.names import Names, fold
from cogmaze.task.task import Task

BLANK = -1
"""For a trial or a layout: the same as on the row before."""

_MOST_UNKNOWN_NAMES = 5


def read_trial_numbers(task: Task, sheet: Sheet, columns: Mapping[str, Column]) -> Ints:
    """Return a number for each row that changes when the animal is carried."""
    column = columns.get(task.file.carried or "")
    if task.is_carried and "simulated" in columns:
        # A simulated trial may be cut short, whether or not the task says that real ones are.
        column = column or next((each for each in sheet.columns if each.header == "trial"), None)
    if task.file.trials or not column:
        return np.empty(0, np.int64)
    return np.where(column.is_missing, BLANK, column.labels(fold)[0].astype(np.int64))


def seems_put(task: Task, node: Codes, trial: Ints) -> Bools:
    """Find the rows that follow a goal, or name a new trial."""
    is_put = np.roll(task.maze.is_goal(node), 1)
    if len(trial):
        is_put |= (trial != BLANK) & (trial != np.roll(trial, 1))
    return is_put


def read_forced(
    task: Task, sheet: Sheet, columns: Mapping[str, Column], diagnostics: Diagnostics
) -> Bools:
    if "forced" not in columns or "forced" in task.columns:
        return np.empty(0, np.bool_)
    column = columns["forced"]
    amount = column.amounts()
    # Some labs write which way the animal was forced.
    is_forced = (amount == 1) | column.holds("forced", *filter(str.isalpha, task.maze.nodes))
    is_free = (amount == 0) | column.holds("free", "none", *NOT_AVAILABLE)
    cause = "is neither 1 nor 0. If the column does not mark forced routes, pass --column forced=."
    diagnostics.bad_cells(sheet, column, is_forced == is_free, cause)
    return is_forced


def read_closed(
    task: Task, sheet: Sheet, columns: Mapping[str, Column], diagnostics: Diagnostics
) -> tuple[Ints, list[Shut]]:
    """Return each row's index among the layouts, or BLANK, and the layouts."""
    if "closed" not in columns or "closed" in task.columns:
        return np.empty(0, np.int64), [()]
    codes, cells = columns["closed"].labels()
    known = task.file.trials.options if task.file.trials and task.is_one_step else task.maze.nodes
    names = Names(known)
    layouts: dict[Shut, int] = {(): 0}
    layout, n_unknown = np.full(len(cells), BLANK), 0
    for code in np.unique(codes).tolist():
        try:
            if (shut := _read_cell(task, names, cells[code])) is not None:
                layout[code] = layouts.setdefault(shut, len(layouts))
        except CogmazeError as error:
            if (n_unknown := n_unknown + 1) <= _MOST_UNKNOWN_NAMES:
                diagnostics.problem_at(sheet, sheet.lines[codes == code], str(error))
    return layout[codes], list(layouts)


def _read_cell(task: Task, names: Names, cell: str) -> Shut | None:
    if not names.fitting(cell) and fold(cell) in ("none", *NOT_AVAILABLE):
        return () if fold(cell) == "none" else None
    shut, words = set(), re.findall(r"[^\s,;]+", cell)
    while words:
        # A name may itself have spaces in it.
        tries = (" ".join(words[:n]) for n in range(min(len(words), 4), 0, -1))
        if not (spelt := next(filter(names.only, tries), None)):
            mend = did_you_mean(words[0], names.names) or " List shut nodes, or write none."
            raise CogmazeError(
                f'closed names {quote(words[0])}, which is not in the task "{task.name}" '
                f"({listing(names.names)}).{mend} If the column means something else, pass "
                "--column closed=."
            )
        shut.add(task.maze.index[names.look_up(spelt, "node")])
        words = words[spelt.count(" ") + 1 :]
    return tuple(sorted(shut))


def hold_over_blanks(visits: Visits) -> Visits:
    """Let each trial and layout hold until the next is given, or the session ends."""

    def held(codes: Ints) -> Ints:
        is_given = (codes != BLANK) | visits.opens_session
        return codes[np.maximum.accumulate(np.arange(len(codes)) * is_given)]

    return replace(visits, trial=held(visits.trial), layout=np.maximum(held(visits.layout), 0))
