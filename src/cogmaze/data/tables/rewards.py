"""Columns of rewards: one or several, as amounts or as a running total."""

import re
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from cogmaze.arrays import Bools, Floats
from cogmaze.data.diagnostics import Diagnostics
from cogmaze.data.sheets.cells import Codes, TextColumn
from cogmaze.data.sheets.sheet import Sheet
from cogmaze.data.tables.roles import NO_REWARDS, TOTAL, ColumnFinder, columns_of, key

UNCLEAR_TOTAL = (
    "the running total does not show what this row earned, as it falls or does not start from 0. "
    "Add a column with each row's own reward."
)

_ROWS_TO_JUDGE_BY = 100_000
# A jackpot is seldom over ten times the next largest reward. A run of nines is the usual code for
# a missing value, so it needs a smaller gap, and need not be rare.
_OUTLIER_RATIO = 20
_NINES_RATIO = 9
_MOST_OUTLIERS = 0.2
_SOUNDS_LIKE_A_TOTAL = re.compile(r"cum|so_far|running|total|count|score")


def read_amounts(
    sheet: Sheet,
    columns: Mapping[str, TextColumn],
    finder: ColumnFinder,
    sessions: Sequence[Codes],
    diagnostics: Diagnostics,
) -> tuple[Floats, Bools]:
    """Return the sum of the reward columns, and the rows on which all of them are blank.

    `sessions` are the codes that tell which rows are one session.
    """
    total = np.zeros(len(sheet))
    blank = np.ones(len(sheet), np.bool_)
    for column in columns_of(columns, "reward"):
        amount = column.amounts()
        missing = column.is_missing & ~column.is_error
        cause = "is not a reward. Write a number such as 0.5, or yes or no."
        diagnostics.bad_cells(sheet, column, np.isnan(amount) & ~missing, cause)
        if finder.reward_is_total is None and _only_grows(column.header, amount, sessions):
            diagnostics.problem(
                f'{sheet.name}: "{column.header}" looks like a running total, as it keeps growing. '
                f'If it is one, pass --column "{TOTAL}={column.header}" and no --column reward; '
                f"if each row is its own reward, pass --column {TOTAL}=."
            )
        if finder.reward_is_total and missing.any():
            amount = pd.Series(amount).groupby(list(sessions)).ffill().to_numpy(copy=True)
        total += np.nan_to_num(amount, copy=False)
        blank &= missing
    if blank.all() and "reward" in columns:
        header = columns["reward"].header
        diagnostics.problem(f"{sheet.name}: the column {header} is empty. Fill it in. {NO_REWARDS}")
    return total, blank


def _only_grows(header: str, amount: Floats, sessions: Sequence[Codes]) -> bool:
    """Say whether amounts rise far more often than they fall, as a running total does."""
    known = np.flatnonzero(~np.isnan(amount[:_ROWS_TO_JUDGE_BY]))
    amount = amount[known]
    before = pd.Series(amount).groupby([codes[known] for codes in sessions]).shift().to_numpy()
    rises = (amount - before)[(amount > before) & (before > 0)]
    n_falls = (amount < before).sum()
    if _SOUNDS_LIKE_A_TOTAL.search(key(header)):
        return bool(len(rises) > 2 * n_falls)
    # A few rewards may grow by chance, but hardly in equal steps.
    by_chance = 1 if np.allclose(rises, rises[:1]) else 3
    return bool(len(rises) > by_chance + 5 * n_falls)


def find_outliers(reward: Floats) -> Bools:
    """Say which of a subject's rewards lie far outside all the others."""
    sizes, counts = np.unique(np.abs(reward[reward != 0]), return_counts=True)
    for i in 1 + np.flatnonzero(sizes[1:] >= _NINES_RATIO * sizes[:-1]):
        is_rare = counts[i:].sum() <= _MOST_OUTLIERS * counts.sum()
        are_nines = all(re.fullmatch("9+", f"{size:.15g}") for size in sizes[i:])
        if are_nines or (is_rare and sizes[i] >= _OUTLIER_RATIO * sizes[i - 1]):
            return np.abs(reward) >= sizes[i]
    return np.zeros(len(reward), np.bool_)


def check_rows_are_trials(
    sheet: Sheet, choice: Codes, reward: Floats, diagnostics: Diagnostics
) -> None:
    """Report a log of events, in which each reward has its own row that repeats the choice."""
    paid = np.flatnonzero(reward[:_ROWS_TO_JUDGE_BY] > 0)
    follows_its_choice = (paid > 0) & (choice[paid] == choice[paid - 1]) & (reward[paid - 1] == 0)
    if len(paid) < 2 or not follows_its_choice.all():
        return
    for column in sheet.columns:
        same = [column.cell(row) == column.cell(row - 1) for row in paid.tolist()]
        is_one_trial = re.fullmatch("trial(_no|_number)?", key(column.header)) and all(same)
        if is_one_trial or ("event" in key(column.header) and not any(same)):
            cause = (
                f'by the column "{column.header}", this reward is on a row of its own, and no new '
                "trial. Move each to the row of the choice that earned it, and delete its own row."
            )
            diagnostics.problem_at(sheet, sheet.lines[paid], cause)
            return


def earnings(total: Floats, opens_session: Bools) -> tuple[Floats, Bools]:
    """Return what each row adds to one subject's running total, and the rows where that is unclear.

    The total may start again in each session, or run on through all of them.
    """
    before = np.append(0.0, total[:-1])
    step = total - before
    usual = step[~opens_session].max(initial=0) or 1
    starts_again = (step[opens_session] < 0).any()
    amount = np.where(opens_session & starts_again, total, step)
    # If a session opens with more than the largest step, its total includes rows that are missing.
    in_doubt = (amount < 0) | (opens_session & (amount > 1.001 * usual))
    if not starts_again and (total[opens_session] <= usual).all():
        in_doubt |= opens_session & (before > 0)
    # Round away floating-point error, so that equal rewards compare as equal.
    return amount.round(9), in_doubt
