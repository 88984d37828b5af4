"""Drawing zones over a track, and the quality of a conversion."""

from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure
from matplotlib.ticker import MaxNLocator

from cogmaze.arrays import Floats
from cogmaze.data.diagnostics import Diagnostics
from cogmaze.errors import CogmazeError
from cogmaze.task.task import Task
from cogmaze.tracking.exports import ExportReader
from cogmaze.tracking.heatmaps import label_plane
from cogmaze.tracking.sources import read_tracks
from cogmaze.tracking.track import Settings

FEEDER, JUNCTION, TRACK = "#D55E00", "#0072B2", "#555555"
MOST_POINTS = 50_000
MOST_TRACKS = 6
MOST_LABELS = 40


def draw_zones(task: Task, track_file: str | PathLike[str], **settings: Any) -> Figure:
    """Draw a task's zones over a file's raw track, on a grid from which to read coordinates.

    The task need not have zones yet. `settings` are those of `extract_visits`, such as
    ``body_part``.
    """
    diagnostics, given = Diagnostics(), Settings(**settings)
    # Only positions are drawn, so any frame rate will do.
    reader = ExportReader(task, replace(given, fps=1.0), diagnostics)
    tracks = list(read_tracks(Path(track_file), reader, needs_zones=False))
    xy = np.concatenate([track.xy for track in tracks])
    diagnostics.raise_problems()
    if not np.isfinite(xy).any():
        raise CogmazeError(
            f"{track_file}: there are no positions to draw. Name their columns with --column "
            "x=HEADER and --column y=HEADER."
        )
    figure = Figure(figsize=(9, 7.5), layout="constrained")
    _plot_track(task, xy, ax := figure.add_subplot())
    label = " (simulated)" if tracks[0].simulated else ""
    ax.set_title(f"Zones over {Path(track_file).name}{label}", parse_math=False)
    ax.xaxis.set_major_locator(MaxNLocator(10, steps=[1, 2, 5, 10]))
    ax.yaxis.set_major_locator(MaxNLocator(10, steps=[1, 2, 5, 10]))
    ax.minorticks_on()
    ax.grid(which="major", alpha=0.5)
    ax.grid(which="minor", alpha=0.15)
    return figure


def _plot_track(task: Task, xy: Floats, ax: Axes) -> None:
    shown = xy[:: len(xy) // MOST_POINTS + 1]
    size = 3 if len(shown) > MOST_POINTS / 10 else 5
    ax.plot(*shown.T, ".", color=TRACK, markersize=size, markeredgewidth=0, alpha=0.4)
    for node, zone in task.zones.items():
        shape, colour = zone.shape(), FEEDER if task.maze.is_feeder(node) else JUNCTION
        ax.plot(*shape.exterior.xy, color=colour, linewidth=1.5)
        ax.text(
            shape.centroid.x,
            shape.bounds[3],
            node,
            color=colour,
            fontweight="bold",
            ha="center",
            va="center",
            parse_math=False,
            bbox={"facecolor": "white", "edgecolor": "none", "alpha": 0.8, "pad": 1},
        )
    label_plane(ax)


def draw_quality(
    task: Task, quality: pd.DataFrame, positions: pd.DataFrame, *, simulated: bool
) -> Figure:
    """Draw every session's losses, visits and irregular share, and the worst sessions' tracks."""
    worst = quality.fillna({"irregular_share": 1}).nlargest(MOST_TRACKS, "irregular_share")
    n_rows = -(-len(worst) // 3) if len(positions) else 0
    figure = Figure(figsize=(11, 5.5 + 3 * n_rows), layout="constrained")
    label = " (simulated)" if simulated else ""
    figure.suptitle(f"Tracking quality{label}", fontweight="bold")
    if not n_rows:
        _plot_measures(quality, figure)
        return figure

    halves = figure.add_gridspec(2, height_ratios=[5.5, 3 * n_rows])
    above, below = figure.add_subfigure(halves[0]), figure.add_subfigure(halves[1])
    _plot_measures(quality, above)
    which = "" if len(worst) == len(quality) else " of the sessions with most irregular pieces"
    below.suptitle(f"Cleaned tracks{which}")
    for i, row in enumerate(worst.sort_index().itertuples(), start=1):
        ax = below.add_subplot(n_rows, min(len(worst), 3), i)
        its = (positions.subject == row.subject) & (positions.session == row.session)
        _plot_track(task, positions.loc[its, ["x", "y"]].to_numpy(), ax)
        ax.set_title(f"{row.subject}, session {row.session}", fontsize=10, parse_math=False)
    return figure


def _plot_measures(quality: pd.DataFrame, figure: Figure | SubFigure) -> None:
    measures = {
        "Frames lost\n(%)": 100 * quality.lost_share,
        "Visits": quality.visits,
        "Irregular\npieces (%)": 100 * quality.irregular_share,
    }
    at = np.arange(len(quality))
    axes = figure.subplots(len(measures), sharex=True)
    for ax, (label, values) in zip(axes, measures.items(), strict=True):
        ax.vlines(at, 0, values, color=JUNCTION)
        ax.plot(at, values, "o", color=JUNCTION, markersize=4, clip_on=False)
        ax.set(ylabel=label, ylim=(0, max(5, 1.1 * values.fillna(0).max())))
        ax.spines[["top", "right"]].set_visible(False)
    every = len(at) // MOST_LABELS + 1
    names = (quality.subject + ", " + quality.session)[::every].str.slice(-24)
    tilt = {"rotation": 45, "ha": "right"} if len(at) > 4 else {}
    axes[-1].set_xticks(at[::every], names, fontsize=8, parse_math=False, **tilt)
    axes[-1].set(xlabel="Subject, session", xlim=(-1, len(at)))
