"""The result of converting tracks, and the files that hold it."""

from collections.abc import Collection
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import pandas as pd

from cogmaze.atomic import new_file, refuse_to_replace
from cogmaze.data.files import positions_beside
from cogmaze.data.writing import write_csv
from cogmaze.errors import CogmazeError
from cogmaze.task.task import Task


@dataclass(frozen=True)
class Conversion:
    """A visit table made from tracks.

    Attributes
    ----------
    visits
        The visit table. Its column ``reward_source`` says ``log``, ``rule`` or ``none``.
    positions
        The cleaned positions, ten a second: subject, session, time, x, y.
    quality
        A row for each session: frames, the share of them lost, visits, gaps, routes, the
        irregular share of its pieces, and rewards.
    notes
        What the user should know, such as where the rewards came from.
    inputs
        The files that were read. `save` never replaces one.
    """

    task: Task
    visits: pd.DataFrame
    positions: pd.DataFrame
    quality: pd.DataFrame
    notes: tuple[str, ...]
    inputs: tuple[Path, ...] = ()

    def __repr__(self) -> str:
        return f"<Conversion: {len(self.visits)} visits in {len(self.quality)} sessions>"

    def save(self, path: str | PathLike[str], *, overwrite: bool = False) -> None:
        """Write the table as CSV, with the positions and a figure of the quality beside it.

        `read_visits` finds the positions there, and the report then has heat maps.
        """
        from cogmaze.tracking.figures import draw_quality

        table, positions, figure = claim_outputs(Path(path), overwrite, self.inputs)
        # None of the three appears until all are written, and the table appears last.
        with new_file(table) as rows, new_file(positions) as points, new_file(figure) as drawing:
            with rows.open("wb") as file:
                write_csv(self.visits, file)
            self.positions.to_parquet(points, index=False)
            simulated = "simulated" in self.visits
            drawn = draw_quality(self.task, self.quality, self.positions, simulated=simulated)
            drawn.savefig(drawing, dpi=110)


def claim_outputs(
    table: Path, overwrite: bool, inputs: Collection[Path | str | None]
) -> tuple[Path, Path, Path]:
    """Return where the table, the positions and the figure go, if they may be written."""
    if table.suffix.lower() != ".csv":
        raise CogmazeError(f"{table}: the table is written as CSV. End its name in .csv.")
    targets = table, positions_beside(table), table.with_name(f"{table.stem}.quality.png")
    for target in targets:
        refuse_to_replace(target, overwrite, inputs)
    return targets
