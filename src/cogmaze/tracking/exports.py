"""Tracks saved as tables: plain time, x and y, and the exports of EthoVision and ANY-maze."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from cogmaze.arrays import Floats, Ints
from cogmaze.data.cells import Column, fold
from cogmaze.data.diagnostics import Diagnostics
from cogmaze.data.layout import SESSION, SUBJECT, Layout, Role, key, seconds_in_unit
from cogmaze.data.sheet import Sheet
from cogmaze.data.table import NOT_A_TIME
from cogmaze.errors import CogmazeError, listing
from cogmaze.task.task import Task, plain_name
from cogmaze.tracking.arena import check_coverage
from cogmaze.tracking.track import OUTSIDE, UNSEEN, Settings, Track, choose

TIME = Role("time", ("trial_time", "timestamp", "timestamps", "t", "seconds"), doubtful="time")
_ROLES = (
    TIME,
    Role("frame", ("frames", "frame_number", "frame_idx", "frame_index")),
    Role("x"),
    Role("y"),
    Role("confidence", ("likelihood", "score")),
    SUBJECT,
    SESSION,
    Role("simulated"),
)
_AXES = {"x": "x", "y": "y", **dict.fromkeys(("confidence", "likelihood", "score"), "confidence")}
_ETHOVISION_ZONE = re.compile(r"in zone[ \d]*\((?P<zone>.+) / (?P<part>[^/]+?)(-point)?\)")
_ANYMAZE_ZONE = re.compile(r"in[ _](?P<zone>.+)(?P<part>)")
# Cameras' clocks stutter by a frame or two. More than this is another recording.
_STUTTER = 0.5
_SLOWEST_FRAME = 5.0


class ExportReader:
    """Reads the sheets of one experiment."""

    def __init__(self, task: Task, settings: Settings, diagnostics: Diagnostics) -> None:
        self.task, self.settings, self.diagnostics = task, settings, diagnostics
        nodes = {fold(node): node for node in task.maze.nodes}
        chosen = {fold(role): header for role, header in settings.columns.items()}
        self.zone_headers = {nodes[r]: fold(header) for r, header in chosen.items() if r in nodes}
        self.chosen = {role: header for role, header in chosen.items() if role not in nodes}
        self.layout = Layout(_ROLES, self.chosen)

    def recognises(self, header: str) -> bool:
        return self.layout.recognises(header) or self.locates(header)

    def locates(self, header: str) -> bool:
        """Say whether a header is that of a coordinate or a zone."""
        chosen = (*self.zone_headers.values(), fold(self.chosen.get("x", "x")))
        name = fold(header)
        return name in chosen or bool(_ANYMAZE_ZONE.match(name) or _split_axis(header))

    def read(
        self, sheet: Sheet, named: Mapping[str, str], *, needs_zones: bool = True
    ) -> Iterator[Track]:
        """Yield a track for each subject and session. `named` is what the file's name says."""
        names = {**self._names_above_header(sheet), **named}
        columns, spare = self.layout.assign(sheet, self.diagnostics, settled=names)
        if not len(sheet):
            raise CogmazeError(f"{sheet.name}: there are no rows under the header.")
        xy = self._read_positions(sheet, columns, spare)
        zone = None
        if needs_zones and (xy is None or self.zone_headers or not self.task.zones):
            zone = self._read_zones(sheet, spare, xy)
        if xy is None:
            xy = np.full((len(sheet), 2), np.nan)
        time, unit_is_stated = self._read_times(sheet, columns)
        simulated = columns["simulated"].cell(0) if "simulated" in columns else ""
        for its_names, rows in split_sessions(sheet, columns, self.diagnostics):
            rows = self._in_time_order(sheet, time, rows)
            its_zone = None if zone is None else zone[rows]
            track = Track(sheet.name, time[rows], xy[rows], its_zone, names | its_names, simulated)
            if not unit_is_stated and track.frame_time >= _SLOWEST_FRAME:
                raise CogmazeError(
                    f"{sheet.name}: frames are {track.frame_time:g} apart, which looks like "
                    "milliseconds. Pass --time-unit ms, or --time-unit s if it is not."
                )
            yield track

    def _names_above_header(self, sheet: Sheet) -> dict[str, str]:
        """Read EthoVision's variables. Its own "Subject name" is the same for every animal."""
        stated = {key(row[0]): row[1] for row in sheet.preamble if len(row) > 1 and row[1]}
        animal = [name for name in SUBJECT.synonyms if not name.startswith("subj")]
        wanted = {"subject": animal} | {role: [key(h)] for role, h in self.chosen.items()}
        return {
            role: stated[name]
            for role in ("subject", "session")
            for name in wanted.get(role, ())
            if name in stated
        }

    def _read_positions(
        self, sheet: Sheet, columns: Mapping[str, Column], spare: list[Column]
    ) -> Floats | None:
        point = {axis: columns[axis] for axis in ("x", "y", "confidence") if axis in columns}
        if not {"x", "y"} <= point.keys():
            parts: dict[str, dict[str, Column]] = defaultdict(dict)
            for column in spare:
                if found := _split_axis(column.header):
                    parts[found[0]][found[1]] = column
            tracked = [part for part, axes in parts.items() if {"x", "y"} <= axes.keys()]
            if not tracked:
                return None
            point |= parts[choose(self.settings.body_part, tracked, "--body-part", sheet.name)]
        xy = np.column_stack([self._numbers(sheet, point[axis]) for axis in "xy"])
        if "confidence" in point:
            xy[self._numbers(sheet, point["confidence"]) < self.settings.min_confidence] = np.nan
        return xy

    def _numbers(self, sheet: Sheet, column: Column) -> Floats:
        numbers = column.amounts()
        if (bad := np.isnan(numbers)).any():
            cause = "is not a number. Leave the cell blank if the animal was lost."
            self.diagnostics.bad_cells(sheet, column, bad & ~column.is_missing, cause)
        return numbers

    def _read_zones(self, sheet: Sheet, spare: list[Column], xy: Floats | None) -> Ints:
        columns = self._find_zone_columns(sheet, spare)
        if not columns:
            lack = "x and y" if xy is None else "[zones] in the task file"
            raise CogmazeError(
                f"{sheet.name}: to find visits, it takes either {lack}, or a column such as "
                f'"In {self.task.maze.nodes[0]}" for each node. The columns are '
                f"{listing((c.header for c in sheet.columns), 20)}. Name yours with --column "
                "x=HEADER or --column NODE=HEADER; for zones, see cogmaze task show --over."
            )
        check_coverage(self.task, columns, f"{sheet.name}: there is no zone column")
        inside = {node: self._numbers(sheet, column) for node, column in columns.items()}
        unseen = np.isnan(list(inside.values())).all(axis=0)
        zone = np.full(len(sheet), OUTSIDE)
        # Where zones overlap, the one that is less often occupied is the inner one.
        for node in sorted(inside, key=lambda node: -np.nansum(inside[node])):
            zone[inside[node] > 0] = self.task.maze.index[node]
        return np.where(unseen if xy is None else unseen | np.isnan(xy[:, 0]), UNSEEN, zone)

    def _find_zone_columns(self, sheet: Sheet, spare: list[Column]) -> dict[str, Column]:
        nodes = {plain_name(fold(node)): node for node in self.task.maze.nodes}
        by_part: dict[str, dict[str, Column]] = defaultdict(dict)
        for column in spare:
            header = fold(column.header)
            match = _ETHOVISION_ZONE.fullmatch(header) or _ANYMAZE_ZONE.fullmatch(header)
            if match and (node := nodes.get(plain_name(match["zone"]))):
                by_part[match["part"]][node] = column
        found = {}
        if by_part:
            part = choose(self.settings.body_part, list(by_part), "--body-part", sheet.name)
            found = by_part[part]
        by_header = {fold(column.header): column for column in spare}
        for node, header in self.zone_headers.items():
            if header not in by_header:
                raise CogmazeError(f'{sheet.name}: there is no column "{header}" for {node}.')
            found[node] = by_header[header]
        return found

    def _read_times(self, sheet: Sheet, columns: Mapping[str, Column]) -> tuple[Floats, bool]:
        """Return each frame's time in seconds, and whether the unit was stated."""
        if column := columns.get("time"):
            unit = seconds_in_unit(column, self.settings.time_unit)
            time = column.seconds(unit or 1.0)
            self.diagnostics.bad_cells(sheet, column, np.isnan(time), NOT_A_TIME)
            return time, unit is not None
        rate, frame = self.settings.frame_rate(sheet.name), columns.get("frame")
        return (self._numbers(sheet, frame) if frame else np.arange(len(sheet))) / rate, True

    def _in_time_order(self, sheet: Sheet, time: Floats, rows: Ints) -> Ints:
        rows = rows[~np.isnan(time[rows])]
        step = time[rows] - np.maximum.accumulate(np.append(-np.inf, time[rows]))[:-1]
        cause = "time runs backwards. Give each session its own file, or add a session column."
        self.diagnostics.problem_at(sheet, sheet.lines[rows[step < -_STUTTER][:1]], cause)
        if 2 * (step == 0).sum() > len(rows):
            raise CogmazeError(
                f"{sheet.name}: most frames have the time of the frame before. Export finer "
                "times, or pass --column time= and --fps."
            )
        return rows[step > 0]


def split_sessions(
    sheet: Sheet, columns: Mapping[str, Column], diagnostics: Diagnostics
) -> Iterator[tuple[dict[str, str], Ints]]:
    """Yield the subject and session, as far as columns give them, and the rows of each."""
    labelled = {role: columns[role].labels() for role in ("subject", "session") if role in columns}
    if not labelled:
        yield {}, np.arange(len(sheet))
        return
    for role in labelled:
        cause = f"the {role} is blank. Fill it in on every row."
        diagnostics.problem_at(sheet, sheet.lines[columns[role].holds("")], cause)
    codes = pd.DataFrame({role: codes for role, (codes, _) in labelled.items()})
    groups = map(np.asarray, codes.groupby(list(codes)).indices.values())
    for rows in sorted(groups, key=lambda rows: rows[0]):
        yield {role: labels[codes[rows[0]]] for role, (codes, labels) in labelled.items()}, rows


def _split_axis(header: str) -> tuple[str, str] | None:
    """Return the body part and the axis of a header such as "X nose" or "Centre posn Y"."""
    words = key(re.sub(r"(?<=[a-z])(?=[XY]\b)|(?<=\b[xyXY])(?=\d)", " ", header)).split("_")
    axes = [word for word in words if word in _AXES]
    part = " ".join(word for word in words if word not in (*_AXES, "posn", "pos", "position"))
    return (part, _AXES[axes[0]]) if len(axes) == 1 else None
