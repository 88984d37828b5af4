"""Which of the files that a user names hold tracks. Each of the others is named in a note."""

from collections.abc import Sequence
from pathlib import Path

from cogmaze.data.files import TABLES, find_files, positions_beside
from cogmaze.data.formats import read_sheets
from cogmaze.errors import CogmazeError
from cogmaze.tracking.exports import ExportReader
from cogmaze.tracking.pose_files import is_hdf5

# A file with such a name is meant to be read, so it is an error if it cannot be.
_TRACK_FILES = (*TABLES, ".h5", ".hdf5", ".slp")


def find_tracks(paths: Sequence[Path], log: Path | None, reader: ExportReader) -> list[Path]:
    """Return the files to read, with a folder standing for the tracks in it."""
    files = [file for file in find_files(paths) if not (log and file.samefile(log))]
    in_hdf5 = {file.with_suffix("") for file in files if is_hdf5(file)}
    tracks = []
    for file in files:
        if file.suffix == ".csv" and positions_beside(file).exists():
            cause = "it is the visit table of an earlier conversion"
        elif file.with_suffix("") in in_hdf5 and _is_deeplabcut_csv(file):
            cause = "DeepLabCut's H5 file beside it has the same content"
        elif file in paths or file.suffix.lower() in _TRACK_FILES or _holds_tracks(file, reader):
            tracks.append(file)
            continue
        else:
            # A note for each suffix, so that a long list of videos hides no other file.
            cause = f"no track was found in this {file.suffix or 'kind of'} file"
        reader.diagnostics.note(f"left out, as {cause}.", str(file))
    return tracks


def _is_deeplabcut_csv(path: Path) -> bool:
    with path.open("rb") as file:
        return b"scorer" in file.read(10)


def _holds_tracks(path: Path, reader: ExportReader) -> bool:
    if is_hdf5(path):
        return True
    try:
        sheets = read_sheets(path, reader)
    except CogmazeError:
        return False
    return any(sum(reader.locates(c.header) for c in sheet.columns) > 1 for sheet in sheets)
