"""Reading the tracks in a file of any kind, or in a DataFrame."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import pandas as pd

from cogmaze.data.files import names_from_pattern
from cogmaze.data.sheet import TABLES, read_sheets, sheet_from_frame
from cogmaze.tracking.exports import ExportReader
from cogmaze.tracking.poses import POSE_FILES, is_pose_file, read_pose
from cogmaze.tracking.track import Track

TRACK_FILES = (*TABLES, *POSE_FILES)


def read_tracks(
    source: Path | pd.DataFrame, reader: ExportReader, *, needs_zones: bool = True
) -> Iterator[Track]:
    """Yield the track of each session in a source."""
    if isinstance(source, pd.DataFrame):
        sheet = sheet_from_frame(source, "DataFrame", "1")
        yield from reader.read(sheet, {}, needs_zones=needs_zones)
        return
    pattern = reader.settings.pattern
    names = names_from_pattern(pattern, source) if pattern else {}
    if is_pose_file(source):
        yield replace(read_pose(source, reader.settings), names=names)
        return
    sheets = read_sheets(source, reader.recognises)
    # EthoVision adds sheets for its hardware and its trial control.
    tracked = [s for s in sheets if any(reader.locates(c.header) for c in s.columns)]
    for sheet in tracked or sheets[:1]:
        yield from reader.read(sheet, names, needs_zones=needs_zones)
