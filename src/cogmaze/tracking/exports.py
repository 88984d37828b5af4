"""Tracks saved as tables: plain time, x and y, and the exports of EthoVision and ANY-maze."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from cogmaze.arrays import Bools, Floats, Ints
from cogmaze.data.cells import Codes, Column
from cogmaze.data.diagnostics import Diagnostics
from cogmaze.data.labels import read_names
from cogmaze.data.layout import SESSION, SUBJECT, TOTAL, Layout, Role, key, take_setting
from cogmaze.data.sheet import Sheet
from cogmaze.data.subject import says_simulated
from cogmaze.errors import CogmazeError
from cogmaze.task.names import fold
from cogmaze.task.task import Task
from cogmaze.tracking.animals import (
    ABSENT,
    JOINED,
    choose_tracks,
    in_each_session,
    one_row_a_moment,
    points_at,
)
from cogmaze.tracking.clock import check_unit, in_time_order, read_clock
from cogmaze.tracking.track import UNSEEN, Settings, Track, choose_part
from cogmaze.tracking.zone_columns import ZoneColumns

TIME = Role("time", ("trial_time", "timestamp", "timestamps", "t", "seconds"), doubtful="time")
_ROLES = (
    TIME,
    Role("frame", ("frames", "frame_number", "frame_idx", "frame_index", "frame_no", "frame_id")),
    Role("x"),
    Role("y"),
    Role("confidence", ("likelihood", "score")),
    Role("individual", ("individuals", "track", "track_id", "track_name", "identity")),
    Role("body_part", ("bodypart", "bodyparts", "keypoint", "keypoints")),
    SUBJECT,
    SESSION,
    Role("video", ("video_path", "video_name", "video_idx")),
    Role("simulated"),
)
_AXES = {"x": "x", "y": "y", **dict.fromkeys(("confidence", "likelihood", "score"), "confidence")}


class ExportReader:
    """Reads the sheets of one experiment."""

    numbering = "--column time=N --column x=N --column y=N"

    def __init__(self, task: Task, settings: Settings, diagnostics: Diagnostics) -> None:
        self.task, self.settings, self.diagnostics = task, settings, diagnostics
        chosen = dict(settings.columns)
        self.order = take_setting(chosen, "order")
        self.zones = ZoneColumns(task, chosen, [role.name for role in _ROLES])
        # The other roles are those of the log of rewards.
        own = {r: h for r, h in self.zones.other_roles.items() if fold(r) not in ("reward", TOTAL)}
        self.layout = Layout(_ROLES, own)
        self.by_number = self.layout.by_number

    def recognises(self, header: str) -> bool:
        return self.layout.recognises(header) or self.locates(header)

    def locates(self, header: str) -> bool:
        """Say whether a header is that of a coordinate or a zone."""
        is_x = fold(header) == fold(self.layout.chosen.get("x", "x"))
        return is_x or self.by_number or self.zones.recognises(header) or bool(_split_axis(header))

    def read(
        self, sheet: Sheet, named: Mapping[str, str], *, needs_zones: bool = True
    ) -> Iterator[Track]:
        """Yield a track for each subject and session. `named` is what the file's name says."""
        names = {**self._names_above_header(sheet), **named}
        columns, spare = self.layout.assign(sheet, self.diagnostics, settled=names)
        if not len(sheet):
            raise CogmazeError(f"{sheet.name}: there are no rows under the header.")
        if "body_part" in columns:
            sheet = self._of_one_part(sheet, columns["body_part"])
            columns, spare = self.layout.assign(sheet, self.diagnostics, settled=names)
        if "video" in columns and len(columns["video"].labels()[1]) > 1:
            if "session" in names:
                raise CogmazeError(
                    f'{sheet.name}: its column "{columns["video"].header}" shows several videos, '
                    "but it is named as one session. Leave {session} out of --pattern or, if they "
                    "are one session on one clock, pass --column video=."
                )
            columns.setdefault("session", columns["video"])
        xy = self._read_positions(sheet, columns, spare)
        zone = None
        if needs_zones and (xy is None or self.zones.chosen or not self.task.zones):
            inside = self.zones.find(sheet, spare, self.settings.body_part, has_xy=xy is not None)
            numbers = {node: read_numbers(sheet, c, self.diagnostics) for node, c in inside.items()}
            zone = self.zones.combine(numbers, xy)
        if xy is None:
            xy = np.full((len(sheet), 2), np.nan)
        labelled = read_sessions(sheet, columns, self.diagnostics)
        sessions = [codes for codes, _ in labelled.values()]
        clock = read_clock(sheet, columns, spare, sessions, self.settings, self.diagnostics)
        simulated = columns["simulated"].cell(0) if "simulated" in columns else ""
        simulated = simulated if says_simulated(simulated) else ""
        whole = Track(sheet.name, clock.time, xy, zone, names, simulated, clock.fps)
        codes: Codes = np.zeros(len(sheet), np.uint8)
        labels = [""]
        if "individual" in columns:
            codes, labels = columns["individual"].labels()
        groups = list(split_sessions(len(sheet), labelled))
        found = [[labels[code] for code in pd.unique(codes[rows])] for _, rows in groups]
        shown = in_each_session(
            self.settings.individual, found, sheet.name, are_one_subject="subject" not in labelled
        )
        if len(shown) < len(groups):
            self.diagnostics.note(ABSENT, sheet.name)
        for i, given in shown.items():
            its_names, rows = groups[i]
            rows = rows[~np.isnan(clock.time[rows])]
            if len(found[i]) == 1:
                track = _at(whole, in_time_order(sheet, whole, rows, self.diagnostics))
            else:
                tracks = choose_tracks(given, found[i], sheet.name)
                wanted = np.isin(codes[rows], [labels.index(name) for name in tracks])
                track = self._follow(_at(whole, rows), wanted, tracks, given)
            check_unit(track, clock)
            yield replace(track, names=its_names | names)

    def _of_one_part(self, sheet: Sheet, column: Column) -> Sheet:
        """Keep the rows of one body part, where each has rows of its own."""
        codes, parts = column.labels()
        part = choose_part(self.settings.body_part, parts, sheet.name)
        return sheet.without(codes != parts.index(part), "another body part")

    def _follow(self, track: Track, wanted: Bools, names: list[str], given: str | None) -> Track:
        """Return one animal's track, from the `wanted` ones among several animals' rows."""
        seen = np.isfinite(track.xy[:, 0]) if track.zone is None else track.zone != UNSEEN
        time, row = one_row_a_moment(track.time, seen & wanted, names, given, track.source)
        if len(names) > 1 and not given:
            self.diagnostics.note(JOINED, track.source)
        zone = None if track.zone is None else np.append(track.zone, UNSEEN)[row]
        return replace(track, time=time, xy=points_at(track.xy, row), zone=zone)

    def _names_above_header(self, sheet: Sheet) -> dict[str, str]:
        """Read EthoVision's variables. Its own "Subject name" is the same for every animal."""
        stated = {key(row[0]): row[1] for row in sheet.preamble if len(row) > 1 and row[1]}
        animal = [name for name in SUBJECT.synonyms if not name.startswith("subj")]
        wanted = {"subject": animal} | {role: [key(h)] for role, h in self.layout.chosen.items()}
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
                found = _split_axis(column.header)
                if found and not self.zones.is_a_zone(column.header):
                    parts[found[0]][found[1]] = column
            tracked = [part for part, axes in parts.items() if {"x", "y"} <= axes.keys()]
            if not tracked:
                return None
            point |= parts[choose_part(self.settings.body_part, tracked, sheet.name)]
        read = {axis: read_numbers(sheet, c, self.diagnostics) for axis, c in point.items()}
        xy = np.column_stack([read["x"], read["y"]])
        if "confidence" in read:
            xy[read["confidence"] < self.settings.min_confidence] = np.nan
        return xy


def _at(track: Track, rows: Ints) -> Track:
    zone = None if track.zone is None else track.zone[rows]
    return replace(track, time=track.time[rows], xy=track.xy[rows], zone=zone)


def read_numbers(sheet: Sheet, column: Column, diagnostics: Diagnostics) -> Floats:
    numbers = column.amounts()
    if (bad := np.isnan(numbers)).any():
        cause = "is not a number. Leave the cell blank if the animal was lost."
        diagnostics.bad_cells(sheet, column, bad & ~column.is_missing, cause)
    return numbers


def read_sessions(
    sheet: Sheet, columns: Mapping[str, Column], diagnostics: Diagnostics
) -> dict[str, tuple[Codes, list[str]]]:
    """Return each row's subject and session, as far as columns give them."""
    roles = [role for role in ("subject", "session") if role in columns]
    return {role: read_names(sheet, columns, role, diagnostics) for role in roles}


def split_sessions(
    n_rows: int, labelled: Mapping[str, tuple[Codes, Sequence[str]]]
) -> Iterator[tuple[dict[str, str], Ints]]:
    """Yield the names and the rows of each session that `read_sessions` found."""
    if not labelled:
        yield {}, np.arange(n_rows)
        return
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
