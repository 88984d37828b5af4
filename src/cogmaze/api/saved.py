"""Saved results, and their report."""

import logging
from collections.abc import Sequence
from os import PathLike
from pathlib import Path

from cogmaze.data.subject import Dataset, Remarks
from cogmaze.rules.library import RuleSource
from cogmaze.study.folder import FIGURES, REPORT, load, replace_report
from cogmaze.study.migration import from_format_1
from cogmaze.study.results import Outcome, Recovery, Results

logger = logging.getLogger("cogmaze")


def render(outcomes: Sequence[Outcome], subjects: Sequence[str] = ()) -> dict[str, str]:
    """Make a report. Matplotlib is slow to import, so that waits until one is wanted."""
    from cogmaze.report import page

    return page.render(outcomes, subjects)


def load_results(
    folder: str | PathLike[str], rules: Sequence[RuleSource] = ()
) -> Results | Recovery:
    """Load a folder that `save` or the command line wrote.

    No code in the folder is run. To replay a model with a rule of your own, give it in `rules`.
    """
    (task, run, tables, code, subjects), version = load(Path(folder))
    if version == 1:
        from_format_1(run, tables)
    if run["command"] == "recover":
        return Recovery(task, run, tables, code, render)
    notes: Remarks = dict.fromkeys(run["notes"], ())
    data = Dataset(task, subjects, run["skipped"], notes, run["inputs"], run["simulated"])
    return Results(task, run, tables, code, render, data, tuple(rules))


def rebuild_report(folders: Sequence[str | PathLike[str]], subjects: Sequence[str] = ()) -> Path:
    """Build the first folder's report again, joining the results in all the folders.

    With `subjects`, only they get figures of their own.
    """
    texts, folder = render([load_results(each) for each in folders], subjects), Path(folders[0])
    matrices = {path.name for path in (folder / FIGURES).glob("confusion-*.svg")}
    replace_report(folder, texts)
    if matrices - {Path(name).name for name in texts}:
        logger.warning("A recovery that was joined before is left out. Name its folder to keep it.")
    return folder / REPORT
