"""Which of the files in a folder are logs, and why each of the others is not."""

from collections.abc import Sequence
from pathlib import Path

from cogmaze.data.files import TABLES, find_files
from cogmaze.data.formats import read_sheets
from cogmaze.data.layout import Layout
from cogmaze.errors import CogmazeError


def find_logs(paths: Sequence[Path], layout: Layout) -> tuple[list[Path], dict[Path, str]]:
    """Return the files to read, and the reason for leaving out each other file in a folder.

    A file that the user names is read, as is one that is named like a table. Others are judged
    by their content.
    """
    files, named = find_files(paths), {path.resolve() for path in paths}
    tables = {file for file in files if file.suffix.lower() in TABLES or file.resolve() in named}
    stems = {file.with_suffix("") for file in tables}
    left_out = {}
    for file in (file for file in files if file not in tables):
        if stems & {file.with_suffix(""), file.with_suffix("").with_suffix("")}:
            left_out[file] = "it goes with a table of the same name."
        elif file.suffix.lower() == ".mat" and tables:
            left_out[file] = "a MATLAB file among other tables is read only if you name it."
        elif reason := _why_no_log(file, layout):
            left_out[file] = reason
    return [file for file in files if file not in left_out], left_out


def _why_no_log(file: Path, layout: Layout) -> str | None:
    try:
        sheets = read_sheets(file, layout)
    except (CogmazeError, OSError) as error:
        return str(error).removeprefix(str(file)).lstrip(":, ")
    logs = filter(layout.fits, sheets)
    n_known = [sum(layout.recognises(column.header) for column in log.columns) for log in logs]
    # Where columns are given by number, any text would pass for a log.
    if layout.by_number or max(n_known, default=0) < 2:
        return "it has no header that shows it to be a log."
    return None
