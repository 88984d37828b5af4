"""Gathering one subject's rows from every table, and checking their order and their times."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import fields, replace

import numpy as np
import pandas as pd

from cogmaze.arrays import Bools, Floats, Ints
from cogmaze.data.cells import Codes, fold
from cogmaze.data.columns import keep_columns
from cogmaze.data.diagnostics import Diagnostics
from cogmaze.data.pieces import Visits, cut_into_pieces, is_feeder
from cogmaze.data.sessions import order_sessions
from cogmaze.data.subject import Subject, Timing
from cogmaze.data.table import UNREADABLE, Table
from cogmaze.errors import CogmazeError
from cogmaze.task.task import Task

# No animal's usual step takes two minutes, and none takes less than 120 ms.
LONGEST_USUAL_STEP = 120.0

Part = tuple[Table, Codes]
"""A table, and the rows of it that belong to one subject."""


def build_subject(
    task: Task, name: str, parts: Sequence[Part], diagnostics: Diagnostics
) -> Subject:
    """Put a subject's sessions in order, work out its durations and cut it into pieces."""
    table_of = _find_sessions(name, parts)
    try:
        sessions = order_sessions(tuple(table_of), listed_in_order=len(parts) == 1)
    except CogmazeError as error:
        raise CogmazeError(f'{parts[0][0].origin.name}, subject "{name}": {error}') from None
    if len(parts) == 1 and sessions != tuple(table_of):
        diagnostics.note("the sessions were not in order, and are sorted by their labels.", name)
    for table, rows in parts:
        _check_rows(table, rows, diagnostics)

    visits, contexts = _gather(parts, sessions)
    timing = _find_timing(task, name, parts, visits)
    if timing in ("arrivals", "departures"):
        visits = replace(visits, duration=_travel_times(visits))
    if task.file.trials:
        visits = _unfold_trials(visits)
    subject, edges = cut_into_pieces(task, name, sessions, visits, timing)
    tables = [table_of[session] for session in sessions]
    if timing != "none":
        _check_durations(task, name, edges, tables, diagnostics)
    subject = keep_columns(subject, tables)
    return replace(subject, contexts=contexts, attributes=_find_attributes(parts))


def _find_sessions(name: str, parts: Sequence[Part]) -> dict[str, Table]:
    """Return the table of each session, in the order in which they are listed."""
    table_of: dict[str, Table] = {}
    began: dict[str, str] = {}
    for table, rows in parts:
        session, sheet = table.rows.session[rows].astype(np.int64), table.origin
        for row in rows[np.diff(session, prepend=-1) != 0]:
            label = table.sessions[table.rows.session[row]]
            place = f"{sheet.name}, {sheet.line_word} {sheet.lines[row]}"
            if fold(label) in began:
                raise CogmazeError(
                    f'{place}: session "{label}" of subject "{name}" appears twice; it began at '
                    f"{began[fold(label)]}. Keep a session's rows together, remove a copy, or "
                    "rename one."
                )
            # A blank label has been reported as such.
            if label:
                began[fold(label)] = place
            table_of[label] = table
    return table_of


def _check_rows(table: Table, rows: Codes, diagnostics: Diagnostics) -> None:
    visits, sheet = table.rows[rows], table.origin
    diagnostics.problem_at(
        sheet,
        visits.row[table.reward_in_doubt[rows] & ~visits.opens_session],
        "the reward is missing, though other rows say 0. Write 0 if there was none.",
    )
    clock = np.column_stack([visits.arrival, visits.departure]).ravel()
    diagnostics.problem_at(
        sheet,
        np.repeat(visits.row, 2)[_falls(clock, np.repeat(visits.session, 2))],
        "time runs backwards. Sort the rows by time, or start a new session here.",
    )
    if table.counter is not None:
        role = "trial" if "trial" in table.headers else "visit"
        diagnostics.problem_at(
            sheet,
            visits.row[_falls(table.counter[rows], visits.session)],
            f"the {role} number goes down within a session. Sort the rows, or start a new "
            f"session here; if the order is right, pass --column {role}=.",
        )


def _falls(values: Floats, session: Ints) -> Ints:
    """Return where a value is below the last known one of its session."""
    known = np.flatnonzero(~np.isnan(values))
    return known[1:][(np.diff(values[known]) < 0) & (session[known[1:]] == session[known[:-1]])]


def _gather(
    parts: Sequence[Part], sessions: Sequence[str]
) -> tuple[Visits, tuple[tuple[str, ...], ...]]:
    """Join a subject's rows, numbering sessions and contexts for this subject alone."""
    rank = {label: i for i, label in enumerate(sessions)}
    contexts: dict[tuple[str, ...], int] = {}
    blocks = []
    for table, rows in parts:
        block = table.rows[rows]
        session, used_sessions = pd.factorize(block.session)
        context, used_contexts = pd.factorize(block.context)
        numbers = [contexts.setdefault(table.contexts[i], len(contexts)) for i in used_contexts]
        blocks.append(
            replace(
                block,
                session=np.array([rank[table.sessions[i]] for i in used_sessions])[session],
                context=np.array(numbers)[context],
                node=block.node.astype(np.int64),
                row=block.row.astype(np.int64),
            )
        )
    joined = Visits(*(np.concatenate([getattr(b, f.name) for b in blocks]) for f in fields(Visits)))
    return joined[np.argsort(joined.session, kind="stable")], tuple(contexts)


def _find_timing(task: Task, name: str, parts: Sequence[Part], visits: Visits) -> Timing:
    (timing, first), *others = {table.timing: table.origin.name for table, _ in parts}.items()
    if others:
        raise CogmazeError(
            f'{first} and {others[0][1]} time subject "{name}" in different ways. Give all of a '
            "subject's tables durations, or clock times, or neither."
        )
    at_feeder = is_feeder(visits.node, task.maze)
    left = visits.departure[at_feeder & ~np.roll(visits.opens_session, -1)]
    return "departures" if timing == "arrivals" and not np.isnan(left).any() else timing


def _travel_times(visits: Visits) -> Floats:
    travel = visits.arrival - np.roll(visits.leaving, 1)
    # Time that runs backwards has been reported as such.
    return np.where(visits.opens_session, np.nan, np.where(travel < 0, UNREADABLE, travel))


def _unfold_trials(trials: Visits) -> Visits:
    """Make each trial a walk from the start to the choice and back, where the reward is."""
    n_visits = 2 + trials.opens_session
    visits = trials[np.repeat(np.arange(len(n_visits)), n_visits)]
    at_choice: Bools = np.zeros(len(visits.node), np.bool_)
    at_choice[np.cumsum(n_visits) - 2] = True
    return replace(
        visits,
        node=np.where(at_choice, visits.node, 0),
        duration=np.where(at_choice, visits.duration, 0.0),
        reward=np.where(np.roll(at_choice, 1), visits.reward, 0.0),
    )


def _check_durations(
    task: Task, name: str, edges: Visits, tables: Sequence[Table], diagnostics: Diagnostics
) -> None:
    """Check the edges of scored routes. Elsewhere a duration is never used."""
    place = "choice" if task.file.trials else "node"
    for table in {id(table): table for table in tables}.values():
        here = np.array([other is table for other in tables])[edges.session]
        duration, line, sheet = edges.duration[here], edges.row[here], table.origin
        what = "duration" if table.timing == "durations" else "time, here or on the row before,"
        cause = f"the {what} is missing inside a route. Fill it in, or write ? for the {place}."
        if task.file.trials and table.timing == "durations":
            cause = (
                "the reaction time is missing. Fill it in, write ? for the choice, or do without "
                f"reaction times: --column {task.file.trials.reaction_time}=."
            )
        diagnostics.problem_at(sheet, line[np.isnan(duration)], cause)
        diagnostics.problem_at(sheet, line[duration < 0], "the duration is negative. Mend it.")
        positive = duration[(duration > 0) & (duration != UNREADABLE)]
        if len(duration) and (duration == 0).all():
            diagnostics.problem(
                f'{sheet.name}: every duration of subject "{name}" is 0. Fill them in, or remove '
                "the column."
            )
        elif not table.unit_is_stated and len(positive) and _looks_like_milliseconds(positive):
            diagnostics.problem(
                f"{sheet.name}: the times look like milliseconds, as most steps take over "
                f"{LONGEST_USUAL_STEP:g}. Pass --time-unit ms, or --time-unit s if they are not."
            )


def _looks_like_milliseconds(durations: Floats) -> bool:
    return bool(np.median(durations) > LONGEST_USUAL_STEP)


def _find_attributes(parts: Sequence[Part]) -> dict[str, str]:
    """Return the columns with one value for the subject. Blanks do not count against that."""
    values: dict[str, dict[str, str]] = defaultdict(dict)
    for table, rows in parts:
        for header, (codes, labels) in table.attributes.items():
            # Three labels are enough to tell: a blank, and two that differ.
            seen = (labels[code] for code in pd.unique(codes[rows])[:3])
            values[header] |= {fold(label): label for label in seen if label}
    return {header: found.popitem()[1] for header, found in values.items() if len(found) == 1}
