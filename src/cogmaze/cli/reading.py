"""The arguments of every command that reads data, and what it tells the user about them."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cogmaze.cli.progress import note
from cogmaze.errors import CogmazeError

if TYPE_CHECKING:
    from cogmaze.data.subject import Dataset
    from cogmaze.task.task import Task

DataArgument = Annotated[
    list[Path],
    typer.Argument(
        metavar="DATA...", help="Visit or trial tables (CSV, xlsx, Parquet, mat, NWB), or folders."
    ),
]
TaskOption = Annotated[
    str, typer.Option("--task", metavar="NAME|FILE", help="A built-in task, or a task file.")
]
ColumnOption = Annotated[
    list[str] | None,
    typer.Option(
        "--column", metavar="ROLE=HEADER", help="Your name for a column, as in subject=Animal."
    ),
]
TimeUnitOption = Annotated[
    str | None,
    typer.Option(
        "--time-unit", metavar="UNIT", help="Of times, if the header gives none: s, ms, min, 30fps."
    ),
]
SubjectOption = Annotated[
    list[str] | None,
    typer.Option("--subject", metavar="ID", help="Use only this subject. May be repeated."),
]


def parse_columns(columns: Iterable[str] | None) -> dict[str, str | list[str]]:
    """Read the values of --column. A role that is given more than once gets a list."""
    chosen: dict[str, list[str]] = {}
    for column in columns or ():
        role, equals, header = (part.strip() for part in column.partition("="))
        if not equals:
            raise CogmazeError(f'--column "{column}": write ROLE=HEADER, as in subject=Animal.')
        # Letter case may tell two nodes apart, but not two rewards.
        role = role.casefold() if role.casefold() in ("reward", "session", "words") else role
        chosen.setdefault(role, []).append(header)
    return {role: headers if headers[1:] else headers[0] for role, headers in chosen.items()}


def read_data(
    paths: Sequence[Path],
    task: "str | Task",
    columns: Iterable[str] | None = None,
    time_unit: str | None = None,
    subjects: Sequence[str] | None = None,
) -> "Dataset":
    """Read the tables, and print the notes and the skipped subjects on standard error."""
    from cogmaze.data.visits import read_visits

    dataset = read_visits(paths, task, columns=parse_columns(columns), time_unit=time_unit)
    for name in subjects or ():
        if name in dataset.skipped:
            raise CogmazeError(f'Subject "{name}" cannot be fitted: {dataset.skipped[name]}')
    if subjects:
        dataset = dataset.select(subjects)
    for remark in remarks(dataset):
        note(remark)
    return dataset


def refuse_reading_options(
    columns: Sequence[str] | None, time_unit: str | None, subjects: object
) -> None:
    """Refuse the options for reading data, in a command that was given none."""
    for name, given in (("--column", columns), ("--time-unit", time_unit), ("--subject", subjects)):
        if given:
            raise CogmazeError(f"{name} is for real subjects to copy. Give the data too.")


def remarks(dataset: "Dataset") -> list[str]:
    notes = [f"Note: {text}" for text in dataset.notes]
    return notes + [f'Skipped subject "{name}": {why}' for name, why in dataset.skipped.items()]
