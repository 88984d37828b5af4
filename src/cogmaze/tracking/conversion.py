"""What comes of converting tracks, and the files that hold it."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from cogmaze.data.files import positions_beside
from cogmaze.data.writing import refuse_to_replace, write_csv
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
    """

    task: Task
    visits: pd.DataFrame
    positions: pd.DataFrame
    quality: pd.DataFrame
    notes: tuple[str, ...]

    def __repr__(self) -> str:
        return f"<Conversion: {len(self.visits)} visits in {len(self.quality)} sessions>"

    def save(self, path: str | PathLike[str], *, overwrite: bool = False) -> None:
        """Write the table as CSV, with the positions and a figure of the quality beside it.

        `read_visits` finds the positions there, and the report then has heat maps.
        """
        from cogmaze.tracking.figures import draw_quality

        table, positions, figure = targets = claim_outputs(Path(path), overwrite)
        table.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=table.parent, prefix=".") as folder:
            drafts = Path(folder)
            write_csv(self.visits, drafts / table.name)
            self.positions.to_parquet(drafts / positions.name, index=False)
            draw_quality(self).savefig(drafts / figure.name, dpi=110)
            for target in reversed(targets):
                (drafts / target.name).replace(target)


def claim_outputs(table: Path, overwrite: bool) -> tuple[Path, Path, Path]:
    """Return where the table, the positions and the figure go, if they may be written."""
    if table.suffix.lower() != ".csv":
        raise CogmazeError(f"{table}: the table is written as CSV. End its name in .csv.")
    targets = table, positions_beside(table), table.with_name(f"{table.stem}.quality.png")
    for target in targets:
        refuse_to_replace(target, overwrite)
    return targets
