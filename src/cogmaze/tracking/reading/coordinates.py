"""The columns of a table that give one point: its x, its y and the tracker's confidence in it."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

import numpy as np

from cogmaze.arrays import Floats
from cogmaze.data.diagnostics import Diagnostics, quote
from cogmaze.data.sheets.cells import TextColumn
from cogmaze.data.sheets.sheet import Sheet
from cogmaze.data.tables.roles import key
from cogmaze.errors import CogmazeError
from cogmaze.tracking.track import choose_part

_AXES = {"x": "x", "y": "y", **dict.fromkeys(("confidence", "likelihood", "score"), "confidence")}
# These mean the confidence only at a header's end: Nose_p, but not p_x.
_SHORT_FOR_CONFIDENCE = ("p", "prob", "probability", "conf")
# TRex writes an infinity where it has lost the animal.
_INFINITE = tuple(sign + word for sign in ("", "+", "-") for word in ("inf", "infinity", "∞"))
# SLEAP's scores pass 1 by a little. Percentages pass it by far.
_HIGHEST_CONFIDENCE = 5


def split_axis(header: str) -> tuple[str, str] | None:
    """Return the body part and the axis of a header such as "X nose" or "Centre posn Y"."""
    spaced = re.sub(r"(?<=[a-z])(?=[XY]\b)|(?<=\b[xyXY])(?=\d)|(?<=\b[xy])(?=[A-Z])", " ", header)
    words = key(spaced).split("_")
    if words[-1] in _SHORT_FOR_CONFIDENCE and _AXES.keys().isdisjoint(words):
        words[-1] = "confidence"
    axes = [word for word in words if word in _AXES]
    part = " ".join(word for word in words if word not in (*_AXES, "posn", "pos", "position"))
    return (part, _AXES[axes[0]]) if len(axes) == 1 else None


def find_point(
    sheet: Sheet,
    columns: Mapping[str, TextColumn],
    spare: Sequence[TextColumn],
    body_part: str | None,
    chosen: Collection[str],
) -> tuple[dict[str, TextColumn], list[TextColumn]]:
    """Return the columns of the point to follow, and the spare columns of no other point.

    The first is empty if there is no x and y. `chosen` are the roles for which the user named a
    column, or said that there is none; those are never overridden.
    """
    parts: dict[str, dict[str, TextColumn]] = defaultdict(dict)
    for column in spare:
        if found := split_axis(column.header):
            parts[found[0]][found[1]] = column
    tracked = [part for part, axes in parts.items() if {"x", "y"} <= axes.keys()]
    point = {axis: columns[axis] for axis in ("x", "y", "confidence") if axis in columns}
    has_xy = {"x", "y"} <= point.keys()
    if tracked and (body_part or not has_xy):
        own = parts[choose_part(body_part, tracked, sheet.name)]
        point |= {axis: column for axis, column in own.items() if axis not in chosen}
    elif has_xy:
        part, _ = split_axis(point["x"].header) or ("", "x")
        if "confidence" in parts[part] and "confidence" not in chosen:
            point.setdefault("confidence", parts[part]["confidence"])
    if not {"x", "y"} <= point.keys():
        return {}, list(spare)
    points = [point, *(parts[part] for part in tracked)]
    taken = {id(column) for axes in points for column in axes.values()}
    return point, [column for column in spare if id(column) not in taken]


def read_point(
    sheet: Sheet, point: Mapping[str, TextColumn], least: float, diagnostics: Diagnostics
) -> Floats:
    """Return each row's x and y, as (rows, 2). They are NaN below a confidence of `least`."""
    read = {axis: read_numbers(sheet, column, diagnostics) for axis, column in point.items()}
    xy = np.column_stack([read["x"], read["y"]])
    if "confidence" in read:
        if (read["confidence"] > _HIGHEST_CONFIDENCE).any():
            raise CogmazeError(
                f"{sheet.name}: {quote(point['confidence'].header)} reaches "
                f"{np.nanmax(read['confidence']):g}, but a confidence is from 0 to 1. Rescale it "
                "or, if it is something else, pass --column confidence=."
            )
        xy[read["confidence"] < least] = np.nan
    return xy


def read_numbers(sheet: Sheet, column: TextColumn, diagnostics: Diagnostics) -> Floats:
    """Return a column's numbers, and report the cells that are neither numbers nor missing."""
    numbers = column.amounts()
    if (bad := np.isnan(numbers)).any():
        cause = "is not a number. Leave the cell blank if the animal was lost."
        is_lost = column.is_missing | column.holds(*_INFINITE)
        diagnostics.bad_cells(sheet, column, bad & ~is_lost, cause)
    return numbers
