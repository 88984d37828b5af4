"""Turning a sheet of visits or trials into numbers, row for row."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from cogmaze.arrays import Bools, Floats, Ints
from cogmaze.data.cells import NOT_AVAILABLE, Codes, Column
from cogmaze.data.diagnostics import Diagnostics
from cogmaze.data.labels import read_names, read_words
from cogmaze.data.layout import Layout, ask_about, key, place_columns
from cogmaze.data.pieces import LOST, Visits, is_feeder
from cogmaze.data.protocol import read_closed, read_forced, read_trial_numbers, seems_put
from cogmaze.data.rewards import check_rows_are_trials, read_amounts
from cogmaze.data.sheet import ABOVE, TOTALS, UNITS, Sheet
from cogmaze.data.subject import Timing
from cogmaze.data.times import NOT_A_TIME, read_durations, read_moments, seconds_in_unit
from cogmaze.data.trials import read_walks
from cogmaze.errors import CogmazeError, at
from cogmaze.task.barriers import Shut
from cogmaze.task.names import Names, fold, whole
from cogmaze.task.rewards import named_values
from cogmaze.task.task import Task

UNREADABLE = np.inf
"""Stands for a duration that has been reported already, so that it is not reported as missing."""

_MOST_LABELS = 100_000
_SUMS = ("total", "totals", "grand total", "subtotal", "sum", "mean", "average")
_DAYS = ("day", "date")
_BLOCKS = ("block", "run", "phase", "stage", "bout")


@dataclass(frozen=True)
class Table:
    """A sheet as numbers. In a trial table, each of `rows` is the visit to the chosen option
    or, where a row holds several steps, has the number of its walk in `walks` for a node.

    `origin` is the sheet without its cells, and `headers` says which column had which role.
    A row's session, context and layout are indices in the lists of those names. `counter`
    is the table's own numbering of its rows, and `attributes` are its unused columns.
    `days` are those of them that a session should not outlast.
    """

    origin: Sheet
    headers: dict[str, str]
    rows: Visits
    subject: Codes
    subjects: list[str]
    sessions: list[str]
    contexts: list[tuple[str, ...]]
    layouts: list[Shut]
    walks: Ints
    attributes: dict[str, tuple[Codes, list[str]]]
    counter: Floats | None
    days: tuple[str, ...]
    reward_in_doubt: Bools
    reward_is_total: bool
    timing: Timing
    unit_is_stated: bool

    def by_subject(self) -> Iterator[tuple[str, Codes]]:
        """Yield each subject's name and rows."""
        order = np.argsort(self.subject, kind="stable").astype(np.int32)
        groups = np.split(order, np.cumsum(np.bincount(self.subject))[:-1])
        yield from ((self.subjects[i], rows) for i, rows in enumerate(groups) if len(rows))


@dataclass(frozen=True)
class TableReader:
    """Reads the sheets of one task, and records what is wrong with their cells."""

    task: Task
    layout: Layout
    time_unit: str | None
    diagnostics: Diagnostics

    def read(self, sheet: Sheet, names: Mapping[str, str]) -> Table:
        """Read a sheet. `names` holds the subject and session if its file's name gives them."""
        trials = self.task.file.trials
        place = place_columns(self.task)[0]
        sheet = self._without_totals(sheet, place)
        columns, spare = self.layout.assign(sheet, self.diagnostics, settled=names)
        if not len(sheet):
            raise CogmazeError(f"{sheet.name}: there are no rows under the header.")
        self._note_what_is_left_out(sheet)

        subject, subjects = self._read_names(sheet, columns, "subject", names)
        session, sessions = self._read_names(sheet, columns, "session", names)
        if self.task.steps:
            node, walks = read_walks(self.task, sheet, columns, self.diagnostics)
        else:
            node, walks = self._read_nodes(sheet, columns[place]), np.empty((0, 0), np.int64)
        layout, layouts = read_closed(self.task, sheet, columns, self.diagnostics)
        reward, reward_in_doubt = self._read_rewards(
            sheet, columns, spare, node, [subject, session]
        )
        context, contexts = self._read_contexts(columns, len(sheet))
        timed = self._find_time_columns(sheet, columns, spare)
        times, unit_is_stated = self._read_times(sheet, timed, [subject, session])
        unknown = np.broadcast_to(np.nan, len(sheet))
        trial = read_trial_numbers(self.task, sheet, columns)
        if self.task.is_carried and not trials:
            # Nothing is earned where the animal is put, so a blank there is no gap.
            reward_in_doubt &= ~seems_put(self.task, node, trial)
        rows = Visits(
            session=session,  # type: ignore[arg-type]
            node=node,  # type: ignore[arg-type]
            duration=times.get("duration", unknown),
            reward=reward,
            cue=self._read_cues(sheet, columns, node),
            context=context,
            row=sheet.lines,  # type: ignore[arg-type]
            arrival=times.get("time", unknown),
            departure=times.get("departure", unknown),
            trial=trial,
            layout=layout,
            forced=read_forced(self.task, sheet, columns, self.diagnostics),
        )
        counter = columns.get("trial" if trials else "visit")
        if any(key(column.header) in _BLOCKS for column in sheet.columns):
            counter = None
        kept = ("simulated", "forced", self.task.file.carried)
        spare += [column for role, column in columns.items() if role in kept]
        attributes = {
            column.header.strip().casefold(): column.labels()
            for column in spare
            if len(column.values) <= _MOST_LABELS
        }
        days = [c.header.casefold() for c in spare if key(c.header) in _DAYS and not c.is_clock]
        # Seconds since the start run on through a night, and would fall back on another day.
        if ("time" in timed and not timed["time"].is_clock) or "session" in self.layout.chosen:
            days = []
        return Table(
            origin=replace(sheet, columns=()),
            headers={role: column.header for role, column in columns.items()},
            rows=rows,
            subject=subject,
            subjects=subjects,
            sessions=sessions,
            contexts=contexts,
            layouts=layouts,
            walks=walks,
            attributes=attributes,
            counter=counter.numbers() if counter else None,
            days=tuple(day for day in days if day in attributes),
            reward_in_doubt=reward_in_doubt,
            reward_is_total=bool(self.layout.reward_is_total),
            timing="durations" if "duration" in times else "arrivals" if times else "none",
            unit_is_stated=unit_is_stated,
        )

    def _without_totals(self, sheet: Sheet, place: str) -> Sheet:
        """Leave out the rows that are labelled as sums, and where the animal went nowhere."""
        nodes = Names(self.task.maze.nodes)
        sums = [word + end for word in _SUMS for end in ("", ":") if not nodes.fitting(word)]
        if len(sheet) and (named := self.layout.named(place, sheet.columns)):
            column = named[0]
            is_first = column.holds(*sums, *NOT_AVAILABLE)
            # In the last row, a column of numbered nodes may have been added up like any other.
            is_first[-1] |= not nodes.fitting(column.cell(-1))
            is_sum = np.zeros(len(sheet), np.bool_)
            for each in sheet.columns:
                if is_first.any():
                    is_sum |= is_first & each.holds(*sums)
                    is_first &= each.holds("")
            return sheet.without(is_sum, TOTALS)
        return sheet

    def _note_what_is_left_out(self, sheet: Sheet) -> None:
        if any(map(any, sheet.preamble)):
            self.diagnostics.note(f"what stands {ABOVE} is left out.", sheet.name)
        for reason in (UNITS, TOTALS):
            if reason in sheet.left_out:
                self.diagnostics.note(f"{reason} is left out.", sheet.name)

    def _read_names(
        self, sheet: Sheet, columns: Mapping[str, Column], role: str, names: Mapping[str, str]
    ) -> tuple[Codes, list[str]]:
        if role not in columns:
            # Files that are named by their session alone are those of one animal.
            default = "1" if "session" in names else sheet.stem
            return np.broadcast_to(np.uint8(0), len(sheet)), [names.get(role, default)]
        return read_names(sheet, columns, role, self.diagnostics)

    def _read_nodes(self, sheet: Sheet, column: Column) -> Codes:
        task, trials = self.task, self.task.file.trials
        names = trials.options if trials else task.maze.nodes
        lost = ["?", *(trials.missed if trials else ())]
        place = read_words(
            sheet, column, task.name, names, self.diagnostics, none=lost, may_be_blank=bool(trials)
        )
        return np.array([*(task.maze.index[name] for name in names), LOST], np.int16)[place]

    def _read_cues(self, sheet: Sheet, columns: Mapping[str, Column], node: Codes) -> Ints:
        trials = self.task.file.trials
        if not (trials and trials.cue):
            return np.broadcast_to(np.int64(0), len(sheet))
        column, name = columns[trials.cue], self.task.name
        cue = read_words(sheet, column, name, trials.cues, self.diagnostics, needed=node != LOST)
        return np.maximum(cue, 0).astype(np.int64)

    def _read_rewards(
        self,
        sheet: Sheet,
        columns: Mapping[str, Column],
        spare: Sequence[Column],
        node: Codes,
        sessions: Sequence[Codes],
    ) -> tuple[Floats, Bools]:
        """Return the rewards, and which of the missing ones may not mean "nothing"."""
        for other in spare if "reward" not in self.layout.chosen else ():
            if re.fullmatch(r"rewards?_?(\d+|left|right|[lrab])", key(other.header)):
                first = f'--column "reward={columns["reward"].header}"'
                self.diagnostics.problem(
                    f'{sheet.name}: does "{other.header}" hold further rewards? To add them, pass '
                    f'{first} --column "reward={other.header}"; if not, pass only the first.'
                )
        reward, blank = read_amounts(sheet, columns, self.layout, sessions, self.diagnostics)
        if self.task.file.trials:
            check_rows_are_trials(sheet, node, reward, self.diagnostics)
        can_pay = node != LOST if self.task.file.trials else is_feeder(node, self.task.maze)
        # Some people mark the rewards alone. Where misses are written as 0, a blank is a gap.
        writes_zeros = (can_pay & ~blank & (reward == 0)).any() and not self.layout.reward_is_total
        return reward, blank & can_pay & writes_zeros

    def _read_contexts(
        self, columns: Mapping[str, Column], n_rows: int
    ) -> tuple[Ints, list[tuple[str, ...]]]:
        context: Ints = np.broadcast_to(np.int64(0), n_rows)
        contexts: list[tuple[str, ...]] = [()]
        for name, default in self.task.context_columns.items():
            if name not in columns:
                contexts = [(*values, default) for values in contexts]
                continue
            codes, words = columns[name].labels()
            named, spelling = named_values(self.task, name), dict.fromkeys(NOT_AVAILABLE, "")
            labels = [named.only(w) or spelling.setdefault(fold(w), whole(w)) for w in words]
            pairs, context = np.unique(context * len(labels) + codes, return_inverse=True)
            contexts = [(*contexts[p // len(labels)], labels[p % len(labels)]) for p in pairs]
        return context, contexts

    def _find_time_columns(
        self, sheet: Sheet, columns: Mapping[str, Column], spare: list[Column]
    ) -> dict[str, Column]:
        if trials := self.task.file.trials:
            roles = {"duration": trials.reaction_time}
        else:
            roles = {role: role for role in ("duration", "time", "departure")}
        timed = {
            role: columns[name]
            for role, name in roles.items()
            if name in columns and not columns[name].is_missing.all()
        }
        if not trials and not {"duration", "time"} & {*columns, *self.layout.chosen}:
            question = ask_about("duration", "dur|latency", spare)
            if question := question or ask_about("time", "time|clock|arriv|^t$|^sec", spare):
                self.diagnostics.problem(f"{sheet.name}: {question}")
        if set(timed) == {"departure"}:
            self.diagnostics.problem(f"{sheet.name}: departures need a column of arrivals, time.")
        return timed

    def _read_times(
        self, sheet: Sheet, timed: Mapping[str, Column], sessions: Sequence[Codes]
    ) -> tuple[dict[str, Floats], bool]:
        """Return the times in seconds by their role, and whether their unit was stated."""
        times: dict[str, Floats] = {}
        units = {}
        for role, column in timed.items():
            # What is in doubt about the unit has been asked, and is not asked again.
            units[role] = 1.0
            with self.diagnostics.catching(sheet.name):
                units[role] = seconds_in_unit(column, self.time_unit) or 0.0
        if "duration" in timed:
            times["duration"] = read_durations(timed["duration"], units["duration"] or 1.0)
        if clock := [role for role in timed if role != "duration"]:
            its_units = [units[role] or 1.0 for role in clock]
            with at(sheet.name):
                moments = read_moments([timed[role] for role in clock], its_units, sessions)
            times |= zip(clock, moments, strict=True)
        for role, column in timed.items():
            # Beside durations, clock times only place the routes on a track.
            if role == "duration" or "duration" not in timed:
                bad = np.isnan(times[role]) & ~column.is_missing
                self.diagnostics.bad_cells(sheet, column, bad, NOT_A_TIME)
                if role == "duration":
                    times[role][bad] = UNREADABLE
        if len(times) == 3:
            stay = times["departure"] - times["time"]
            if np.isclose(stay, times["duration"], atol=0.02)[stay > 0].sum() > 0.9 * len(sheet):
                self.diagnostics.note(
                    "duration is the stay at each node, so travel times come from the clock.",
                    sheet.name,
                )
                del times["duration"]
        return times, bool(units.get("duration" if "duration" in times else "time"))


def each_table(tables: Sequence[Table], session: Ints) -> Iterator[tuple[Table, Bools]]:
    """Given each session's table, yield each distinct one, and which of `session` are in it."""
    for table in {id(table): table for table in tables}.values():
        yield table, np.array([other is table for other in tables])[session]
