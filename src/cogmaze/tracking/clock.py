"""The clock of a table of frames: its times, its frame numbers, or else its rows."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from cogmaze.arrays import Floats, Ints
from cogmaze.data.cells import Codes, Column
from cogmaze.data.diagnostics import Diagnostics
from cogmaze.data.layout import ask_about
from cogmaze.data.sheet import EMPTY, Sheet
from cogmaze.data.times import NOT_A_TIME, read_moments, seconds_in_unit
from cogmaze.errors import CogmazeError, at
from cogmaze.tracking.animals import MOST_DOUBLES
from cogmaze.tracking.track import Settings, Track

# Cameras' clocks stutter by a frame or two. More than this is another recording.
_STUTTER = 0.5
_SLOWEST_FRAME, _FASTEST_FRAME = 5.0, 2e-4
# As a share of the track's width. No animal gets this far within one tick of a clock.
_APART = 0.1


class Clock(NamedTuple):
    """Each row's time in seconds. `fps` is given where that comes from frame numbers."""

    time: Floats
    fps: float | None = None
    unit_is_stated: bool = True


def read_clock(
    sheet: Sheet,
    columns: Mapping[str, Column],
    spare: Sequence[Column],
    sessions: Sequence[Codes],
    settings: Settings,
    diagnostics: Diagnostics,
) -> Clock:
    time, frame = columns.get("time"), columns.get("frame")
    if time and time.unit == "frames" and settings.fps:
        time, frame = None, time
    if time:
        with at(sheet.name):
            unit = seconds_in_unit(time, settings.time_unit)
            (seconds,) = read_moments([time], [unit or 1.0], sessions)
        diagnostics.bad_cells(sheet, time, np.isnan(seconds), NOT_A_TIME)
        return Clock(seconds, None, unit is not None)
    rate = settings.frame_rate(sheet.name)
    if frame:
        numbers = frame.numbers()
        diagnostics.bad_cells(sheet, frame, np.isnan(numbers), "is not a frame's number.")
        return Clock(numbers / rate, rate)
    question = ask_about("frame", "frame|^index$|^unnamed_0$", spare)
    if question and "frame" not in map(str.casefold, settings.columns):
        raise CogmazeError(f"{sheet.name}: {question}")
    if "individual" in columns and len(columns["individual"].labels()[1]) > 1:
        raise CogmazeError(
            f"{sheet.name}: with several individuals, rows are not frames. Add a column frame."
        )
    return Clock(_count_rows(sheet) / rate, rate)


def _count_rows(sheet: Sheet) -> Floats:
    """Number the frames of a table that does not. Rows that were dropped or left blank count."""
    # R and pandas write the rows' own numbers in a first column with no header.
    if not sheet.columns[0].header:
        numbers = sheet.columns[0].numbers()
        if (np.diff(numbers) >= 1).all() and (numbers % 1 == 0).all():
            return numbers if (np.diff(numbers) > 1).any() else numbers - numbers[0]
    # Some programs leave an empty line after every row.
    is_spaced = len(sheet) > 1 and np.diff(sheet.lines).min() > 1
    blanks = np.searchsorted(sheet.left_out.get(EMPTY, ()), sheet.lines)
    return (np.arange(len(sheet)) + (0 if is_spaced else blanks)).astype(np.float64)


def in_time_order(sheet: Sheet, track: Track, rows: Ints, diagnostics: Diagnostics) -> Ints:
    """Return one animal's rows without those that repeat a moment."""
    time = track.time[rows]
    step = time - np.maximum.accumulate(np.append(-np.inf, time))[:-1]
    cause = "time runs backwards. Give each session its own file, or add a session column."
    diagnostics.problem_at(sheet, sheet.lines[rows[step < -_STUTTER][:1]], cause)
    again = np.flatnonzero(step == 0)
    if len(again) > MOST_DOUBLES * len(rows) and _are_apart(track, rows, again):
        raise CogmazeError(
            f"{sheet.name}, {sheet.line_word} {sheet.lines[rows[again[0]]]}: this row and many "
            "others give a second place for one moment, as with several animals. Name the column "
            "that tells them apart with --column individual=HEADER."
        )
    if 2 * len(again) > len(rows):
        raise CogmazeError(
            f"{sheet.name}: most frames have the time of the frame before. Export finer "
            "times, or pass --column time= and --fps."
        )
    return rows[step > 0]


def _are_apart(track: Track, rows: Ints, again: Ints) -> bool:
    here, before = rows[again], rows[again - 1]
    xy = track.xy[rows][np.isfinite(track.xy[rows]).all(axis=1)]
    if len(xy):
        width = np.hypot(*np.ptp(xy, axis=0))
        apart = np.hypot(*(track.xy[here] - track.xy[before]).T) > _APART * width
    elif track.zone is not None:
        apart = track.zone[here] != track.zone[before]
    else:
        return False
    return bool(apart.mean() > 0.25)


def check_unit(track: Track, clock: Clock) -> None:
    if not clock.unit_is_stated and not _FASTEST_FRAME < track.frame_time < _SLOWEST_FRAME:
        unit, word = ("ms", "milliseconds") if track.frame_time > 1 else ("days", "days")
        raise CogmazeError(
            f"{track.source}: frames are {track.frame_time:g} apart, which looks like {word}. "
            f"Pass --time-unit {unit}, or --time-unit s if it is not."
        )
