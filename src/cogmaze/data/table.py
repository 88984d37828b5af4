"""Turning a sheet of visits or trials into numbers, row for row."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from cogmaze.arrays import Bools, Floats, Ints
from cogmaze.data.cells import NOT_AVAILABLE, Codes, Column, fold
from cogmaze.data.diagnostics import Diagnostics, quote
from cogmaze.data.layout import Layout, ask_about, key, seconds_in_unit
from cogmaze.data.pieces import LOST, Visits, is_feeder
from cogmaze.data.sheet import Sheet
from cogmaze.data.subject import Timing
from cogmaze.errors import CogmazeError, did_you_mean, listing
from cogmaze.task.task import Task

NOT_A_TIME = "is not a time. Write a number such as 1234.5, or h:mm:ss."
UNREADABLE = np.inf
"""Stands for a duration that has been reported already, so that it is not reported as missing."""

_UNKNOWN = -2
_MOST_LABELS = 100_000
_MOST_UNKNOWN_WORDS = 5
_BLOCKS = ("block", "run", "phase", "stage", "bout")


@dataclass(frozen=True)
class Table:
    """A sheet as numbers. In a trial table, each of `rows` is the visit to the chosen option.

    `origin` is the sheet without its cells, and `headers` says which column had which role.
    ``rows.session`` and ``rows.context`` are indices in `sessions` and `contexts`. `counter`
    is the table's own numbering of its rows, and `attributes` are its unused columns.
    """

    origin: Sheet
    headers: dict[str, str]
    rows: Visits
    subject: Codes
    subjects: list[str]
    sessions: list[str]
    contexts: list[tuple[str, ...]]
    attributes: dict[str, tuple[Codes, list[str]]]
    counter: Floats | None
    reward_in_doubt: Bools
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
        place = trials.choice if trials else "node"
        sheet = self._without_totals(sheet)
        columns, spare = self.layout.assign(sheet, self.diagnostics, settled=names)
        if not len(sheet):
            raise CogmazeError(f"{sheet.name}: there are no rows under the header.")

        subject, subjects = self._read_names(sheet, columns, "subject", names)
        session, sessions = self._read_names(sheet, columns, "session", names)
        node = self._read_nodes(sheet, columns[place])
        reward, reward_in_doubt = self._read_rewards(sheet, columns["reward"], node)
        context, contexts = self._read_contexts(columns, len(sheet))
        timed = self._find_time_columns(sheet, columns, spare)
        times, unit_is_stated = self._read_times(sheet, timed)
        unknown = np.broadcast_to(np.nan, len(sheet))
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
        )
        counter = columns.get("trial" if trials else "visit")
        if any(key(column.header) in _BLOCKS for column in sheet.columns):
            counter = None
        if "simulated" in columns:
            spare.append(columns["simulated"])
        return Table(
            origin=replace(sheet, columns=()),
            headers={role: column.header for role, column in columns.items()},
            rows=rows,
            subject=subject,
            subjects=subjects,
            sessions=sessions,
            contexts=contexts,
            attributes={
                column.header.strip().casefold(): column.labels()
                for column in spare
                if len(column.values) <= _MOST_LABELS
            },
            counter=counter.numbers() if counter else None,
            reward_in_doubt=reward_in_doubt,
            timing="durations" if "duration" in times else "arrivals" if times else "none",
            unit_is_stated=unit_is_stated,
        )

    def _without_totals(self, sheet: Sheet) -> Sheet:
        cells = (key(column.cell(-1)) for column in sheet.columns if len(sheet))
        if next(filter(None, cells), "") not in ("total", "totals", "sum"):
            return sheet
        self.diagnostics.note("the row of totals at the bottom is left out.", sheet.name)
        return sheet[:-1]

    def _read_names(
        self, sheet: Sheet, columns: Mapping[str, Column], role: str, names: Mapping[str, str]
    ) -> tuple[Codes, list[str]]:
        if role not in columns:
            # Files that are named by their session alone are those of one animal.
            default = "1" if "session" in names else sheet.stem
            return np.broadcast_to(np.uint8(0), len(sheet)), [names.get(role, default)]
        cause = f"the {role} is blank. Fill it in on every row, or delete the row."
        self.diagnostics.problem_at(sheet, sheet.lines[columns[role].holds("")], cause)
        return columns[role].labels(any_case=role != "subject")

    def _read_nodes(self, sheet: Sheet, column: Column) -> Codes:
        maze, trials = self.task.maze, self.task.file.trials
        names = trials.options if trials else maze.nodes
        lost = ["?", *NOT_AVAILABLE, *trials.missed] if trials else ["?"]
        known = dict.fromkeys(lost, LOST) | {name: maze.index[name] for name in names}
        node = column.look_up(known, _UNKNOWN)
        self._report_unknown(sheet, column, node == _UNKNOWN, list(names))
        return np.maximum(node, LOST)

    def _read_cues(self, sheet: Sheet, columns: Mapping[str, Column], node: Codes) -> Ints:
        trials = self.task.file.trials
        if not (trials and trials.cue):
            return np.broadcast_to(np.int64(0), len(sheet))
        column = columns[trials.cue]
        cue = column.look_up({name: i for i, name in enumerate(trials.cues)}, _UNKNOWN)
        self._report_unknown(sheet, column, (cue == _UNKNOWN) & (node != LOST), trials.cues)
        return np.maximum(cue, 0).astype(np.int64)

    def _report_unknown(self, sheet: Sheet, column: Column, bad: Bools, known: list[str]) -> None:
        if not bad.any():
            return
        codes, words = column[bad].labels()
        for code in np.unique(codes)[:_MOST_UNKNOWN_WORDS]:
            word = words[code]
            cause = (
                f'{column.header} {quote(word)} is not in the task "{self.task.name}" '
                f"({listing(known)}).{did_you_mean(word, known) or ' Mend it, or check --task.'}"
                if word
                else f"the {column.header} is blank. Fill it in, or delete the row."
            )
            self.diagnostics.problem_at(sheet, sheet.lines[bad][codes == code], cause)

    def _read_rewards(self, sheet: Sheet, column: Column, node: Codes) -> tuple[Floats, Bools]:
        """Return the rewards, and which of the missing ones may not mean "nothing"."""
        reward, missing = column.amounts(), column.is_missing
        if missing.all():
            self.diagnostics.problem(
                f"{sheet.name}: the column {column.header} is empty. Fill it in."
            )
        cause = "is not a reward. Write a number such as 0.5, or yes or no."
        self.diagnostics.bad_cells(sheet, column, np.isnan(reward) & ~missing, cause)
        can_pay = node != LOST if self.task.file.trials else is_feeder(node, self.task.maze)
        # Some people mark the rewards alone. Where misses are written as 0, a blank is a gap.
        in_doubt = missing & can_pay & (can_pay & (reward == 0)).any()
        return np.nan_to_num(reward, copy=False), in_doubt

    def _read_contexts(
        self, columns: Mapping[str, Column], n_rows: int
    ) -> tuple[Ints, list[tuple[str, ...]]]:
        rewards = self.task.file.rewards
        named = [v for payment in (rewards.pay if rewards else ()) for v in payment.when.values()]
        spelling = {fold(word): word for word in (*self.task.maze.feeders, *named)}
        spelling = dict.fromkeys(NOT_AVAILABLE, "") | spelling
        context: Ints = np.broadcast_to(np.int64(0), n_rows)
        contexts: list[tuple[str, ...]] = [()]
        for name, default in self.task.context_columns.items():
            if name not in columns:
                contexts = [(*values, default) for values in contexts]
                continue
            codes, labels = columns[name].labels()
            labels = [spelling.get(fold(label), label) for label in labels]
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
        self, sheet: Sheet, timed: Mapping[str, Column]
    ) -> tuple[dict[str, Floats], bool]:
        """Return the times in seconds by their role, and whether their unit was stated."""
        times, units = {}, {}
        for role, column in timed.items():
            with self.diagnostics.catching(sheet.name):
                units[role] = seconds_in_unit(column, self.time_unit)
            times[role] = column.seconds(units.get(role) or 1.0)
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
        return times, units.get("duration" if "duration" in times else "time") is not None
