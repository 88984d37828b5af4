"""Figures of the maze itself."""

import re
import textwrap
from collections.abc import Mapping
from functools import lru_cache

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from cogmaze.arrays import Floats
from cogmaze.errors import CogmazeError
from cogmaze.report import style
from cogmaze.study.results import Results
from cogmaze.task.maze import Approach
from cogmaze.task.representation import find_map, state_view
from cogmaze.task.task import Task, load_task

MAX_LABELLED_NODES = 40
LABEL_WIDTH = 10
MAX_MAPS_DRAWN = 11


def named_maps(task: Task) -> list[str | None]:
    """Return what is worth drawing: None for the bare maze, then its named maps."""
    names = (task.file.representations or task.maps) if task.maze.approaches else ()
    return [None, *names][: 1 + MAX_MAPS_DRAWN]


def plot_maze(task: Task | str, representation: str | None = None, ax: Axes | None = None) -> Axes:
    """Draw a maze: feeders as squares, and an arrow at each of a representation's decisions."""
    task = load_task(task)
    ax = _draw_graph(task, style.axes(ax))
    if representation:
        # A view changes nothing in the drawing.
        places = find_map(task, re.split("[@:]", representation)[0], state_view(task)).places
        _draw_approaches(task, dict.fromkeys(places, style.VERMILION), ax)
    return style.label(ax, style.shorten(representation or task.name, 40))


def plot_places(
    results: Results, subject: str, terms: str = "none", ax: Axes | None = None
) -> Axes:
    """Draw the weight of evidence that a subject decides at each approach."""
    if results.places.empty:
        raise CogmazeError("The evidence for each place comes from an exhaustive search only.")
    rows = results.table("places", subject).query("terms == @terms")
    approaches = [tuple(approach.split(">")) for approach in rows["approach"]]
    weights = dict(zip(approaches, rows["weight"], strict=True))
    ax = _draw_graph(results.task, style.axes(ax))
    colours = {a: colormaps["Oranges"](0.2 + 0.7 * weight) for a, weight in weights.items()}
    for approach, (spot, way) in _draw_approaches(results.task, colours, ax).items():
        ax.annotate(
            f"{weights[approach]:.2f}",
            tuple(spot),
            xytext=(-13 * way[1], 10 * way[0]),
            textcoords="offset points",
            **style.CENTRED,
        )
    which = "no terms" if terms == "none" else f"+{terms}"
    return style.label(ax, f"{subject}: weight of deciding here\n{which}")


def _draw_graph(task: Task, ax: Axes) -> Axes:
    maze, xy = task.maze, _lay_out(task)
    lines = [xy[[maze.index[a], maze.index[b]]] for a, b in maze.edges]
    ax.add_collection(LineCollection(lines, colors=style.PALE, linewidths=3, zorder=1))
    for a, b in maze.one_way:
        start, end = xy[maze.index[a]], xy[maze.index[b]]
        # Two opposite edges are drawn apart. The arrowhead is halfway, clear of both labels.
        aside = 0.1 * ((b, a) in maze.one_way) * (end - start)[::-1] * [1, -1]
        middle = (start + end) / 2 + aside
        ax.plot(*np.transpose([start, middle, end]), color=style.GREY, linewidth=1, zorder=1)
        head = {"arrowstyle": "->", "color": style.GREY, "shrinkA": 0, "shrinkB": 0}
        ax.annotate("", middle, 0.95 * middle + 0.05 * start, arrowprops=head)
    is_small, n_feeders = len(maze.nodes) <= MAX_LABELLED_NODES, len(maze.feeders)
    if is_small:
        for i, node in enumerate(maze.nodes):
            shape, fill = ("square", style.BLUE) if i < n_feeders else ("round", "white")
            ax.text(
                xy[i, 0],
                xy[i, 1],
                style.literal(textwrap.fill(node, LABEL_WIDTH, break_long_words=False)),
                color="white" if i < n_feeders else style.INK,
                bbox={"boxstyle": shape, "facecolor": fill, "edgecolor": style.BLUE},
                zorder=3,
                **style.CENTRED,
            )
    else:
        ax.plot(*xy[:n_feeders].T, "s", markersize=3, color=style.BLUE)
        ax.plot(*xy[n_feeders:].T, "o", markersize=3, color=style.BLUE, markerfacecolor="white")
    longest = max(len(word) for node in maze.nodes for word in node.split())
    margin = np.array([0.1 + 0.018 * min(longest, 16), 0.12]) * np.ptp(xy, axis=0).max()
    low, high = xy.min(axis=0) - margin, xy.max(axis=0) + margin
    ax.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]))
    ax.set_axis_off()
    return ax


def _draw_approaches(
    task: Task, colours: Mapping[Approach, object], ax: Axes
) -> dict[Approach, tuple[Floats, Floats]]:
    """Draw an arrowhead on the way into each junction. Return its place and direction."""
    xy, drawn = _lay_out(task), {}
    for approach in sorted(colours):
        origin, junction = (xy[task.maze.index[node]] for node in approach)
        way = junction - origin
        spot = junction - 0.34 * way
        arrow = {"arrowstyle": "-|>,head_length=0.75,head_width=0.4", "color": colours[approach]}
        arrow |= {"shrinkA": 0, "shrinkB": 0}
        ax.annotate("", tuple(spot + 0.1 * way), tuple(spot), arrowprops=arrow, zorder=2)
        drawn[approach] = spot, way / (np.hypot(*way) or 1)
    return drawn


@lru_cache(maxsize=8)
def _lay_out(task: Task) -> Floats:
    """Return the task's positions; failing those, ones whose distances follow the graph's."""
    from scipy.sparse.csgraph import shortest_path

    maze, n = task.maze, len(task.maze.nodes)
    if len(task.positions) == n:
        return np.array([task.positions[node] for node in maze.nodes])
    joined = np.zeros((n, n))
    for a, b in maze.edges + maze.one_way:
        joined[maze.index[a], maze.index[b]] = 1
    wanted = shortest_path(joined, directed=False)
    wanted[np.isinf(wanted)] = wanted[np.isfinite(wanted)].max() + 1
    centring = np.eye(n) - 1 / n
    xy = np.linalg.eigh(centring @ wanted**2 @ centring)[1][:, :2]
    # Twin leaves start on one spot, and need a nudge to part.
    xy = xy + np.random.default_rng(0).normal(0, 0.01, xy.shape)
    for _ in range(100):  # stress majorisation
        apart = xy[:, None] - xy
        xy = (apart * (wanted / (np.hypot(*apart.T) + 1e-9))[..., None]).mean(axis=1)
    return xy
