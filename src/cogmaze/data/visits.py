"""Reading a visit table."""

from dataclasses import replace
from os import PathLike

import numpy as np
import pandas as pd

from cogmaze.data.pieces import LOST, Visits, cut_into_pieces
from cogmaze.data.subject import Dataset, Timing
from cogmaze.task.task import Task, load_task


def read_visits(source: str | PathLike[str] | pd.DataFrame, task: Task | str = "tmaze") -> Dataset:
    """Read a clean visit table."""
    task = load_task(task)
    table = source if isinstance(source, pd.DataFrame) else pd.read_csv(source, dtype=str)
    table = table.assign(row=np.arange(len(table)) + 2)
    timing: Timing = (
        "durations" if "duration" in table else "arrivals" if "time" in table else "none"
    )
    subjects = []
    for name, rows in table.groupby("subject", sort=False):
        session, sessions = pd.factorize(rows["session"].astype(str))
        blank, zeros = np.full(len(rows), np.nan), np.zeros(len(rows), dtype=np.int64)
        arrival = rows["time"].to_numpy(float) if "time" in rows else blank
        duration = (
            rows["duration"].to_numpy(float) if "duration" in rows else np.diff(arrival, prepend=0)
        )
        labels = rows.reindex(columns=list(task.context_columns)).fillna("")
        context, contexts = pd.factorize(pd.Series(map(tuple, labels.to_numpy())))
        node = rows["node"].map({**task.maze.index, "?": LOST}).to_numpy(np.int64)
        visits = Visits(
            session,
            node,
            duration,
            rows["reward"].to_numpy(float),
            zeros,
            context,
            rows["row"].to_numpy(),
            arrival,
            blank,
        )
        subject, _ = cut_into_pieces(task, str(name), tuple(sessions), visits, timing)
        subjects.append(replace(subject, contexts=tuple(contexts)))
    return Dataset(task, tuple(subjects))
