"""The figures that a study opens with: each group's mean, with its 95% interval."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from scipy.special import stdtrit

from cogmaze.arrays import Floats
from cogmaze.errors import CogmazeError
from cogmaze.report.figures import style
from cogmaze.report.figures.plotting import public
from cogmaze.report.figures.subject_figures import ROUTE_NUMBER
from cogmaze.report.groups import group_names
from cogmaze.report.question import Y_LABELS
from cogmaze.study.results.outcomes import Results

N_POINTS = 60
MAX_RULE_CHANGES = 12
"""More lines than this would hide the curves, and are not drawn."""


def by_group(results: Results, rows: pd.DataFrame) -> Iterator[tuple[int, str, pd.DataFrame]]:
    """Yield each group's place, its label with its size, and its rows."""
    labels = results.table("subject_groups")
    for i, name in enumerate(group_names(results) or ["all"]):
        members = labels["subject"][labels["group"] == name] if len(labels) else results.animals
        if len(own := rows[rows["subject"].isin(members)]):
            yield i, style.group_label(name, own["subject"].nunique()), own


def mean_and_margin(table: pd.DataFrame) -> tuple[Floats, Floats]:
    """Return each column's mean over the subjects (rows), and half of Student's 95% interval."""
    return table.mean().to_numpy(), (stdtrit(table.count() - 1, 0.975) * table.sem()).to_numpy()


def _draw_mean_curve(rows: pd.DataFrame, column: str, ax: Axes, **look: Any) -> None:
    """Subjects' stages differ, so they are interpolated. A curve ends where half have ended."""
    curves = [own for _, own in rows.groupby("subject")]
    ends = np.array([own[column].to_numpy()[[0, -1]] for own in curves])
    x = np.unique(
        np.linspace(ends[:, 0].max(), max(np.median(ends[:, 1]), ends[:, 0].max()), N_POINTS)
    )
    table = pd.DataFrame(
        [np.interp(x, own[column], own["observed"], right=np.nan) for own in curves]
    )
    mean, margin = mean_and_margin(table)
    if len(x) == 1:
        ax.errorbar(x, mean, np.nan_to_num(margin), marker="o", capsize=2, **look)
    else:
        ax.plot(x, mean, **look)
        # A share's interval is cut off at 1.
        top = 1 if rows["observed"].max() <= 1 else np.inf
        ax.fill_between(
            x,
            (mean - margin).clip(0),
            (mean + margin).clip(max=top),
            color=look["color"],
            alpha=0.2,
            lw=0,
        )


@public("results")
def plot_learning_curves(results: Results, ax: Axes | None = None) -> Axes:
    """Draw each group's mean success rate over training, with changes of the task's rule."""
    curves, ax = results.table("curves"), style.axes(ax)
    curves = curves[curves["measure"] == curves["measure"].iloc[0]]
    for i, label, rows in by_group(results, curves):
        _draw_mean_curve(rows, "route_number", ax, color=style.colour(i), label=label)
    if len(changes := results.table("rule_changes")):
        nth = changes.groupby(changes.groupby("subject").cumcount())["route_number"]
        routes = nth.median()[2 * nth.size() > len(results.animals)]
        look: dict[str, Any] = {"colors": style.GREY, "linewidths": 0.8, "linestyles": ":"}
        label = "Rule changes" + (" (median)" if nth.nunique().max() > 1 else "")
        if 0 < len(routes) <= MAX_RULE_CHANGES:
            ax.vlines(routes, 0, 1, transform=ax.get_xaxis_transform(), label=label, **look)
    ax.set_ylim(max(ax.get_ylim()[0], -0.02), min(ax.get_ylim()[1], 1.02))
    style.legend_below(ax)
    style.note(ax, "Mean and 95% interval", results.run["simulated"])
    return style.label(ax, "Learning curves", ROUTE_NUMBER, "Share of routes rewarded")


@public(
    "results",
    'rats = cogmaze.simulate("Turns@place.Q", "plus", subjects=3)',
    'results = cogmaze.fit(cogmaze.read_visits(rats, "plus"), quick=True)',
)
def plot_study_question(results: Results, ax: Axes | None = None) -> Axes:
    """Draw the usual plot of a standard experiment for all the subjects, by group."""
    points, question = results.table("standard_plot"), results.task.file.question
    if points.empty or not (question and question.plot):
        raise CogmazeError(f'The task "{results.task.name}" names no plot under [question].')
    ax, is_bars = style.axes(ax), question.plot == "stay probability"
    groups, series = list(by_group(results, points)), list(points["series"].unique())
    for i, label, rows in groups:
        if is_bars:
            _draw_stays(rows, ax, i, len(groups), label)
        for name, dashes in zip(() if is_bars else series, style.DASHES, strict=False):
            if len(own := rows[rows["series"] == name]):
                named = label + (
                    f", {style.literal(style.shorten(name, 14))}" if len(series) > 1 else ""
                )
                _draw_mean_curve(own, "x", ax, color=style.colour(i), ls=dashes, label=named)
    ax.set_ylim(0, None if question.plot == "errors a trial" else 1.02)
    style.legend_below(ax)
    style.note(ax, "Mean and 95% interval", results.run["simulated"])
    x_label = "The trial before" if is_bars else "Trial"
    return style.label(ax, question.plot.capitalize(), x_label, Y_LABELS[question.plot])


def _draw_stays(rows: pd.DataFrame, ax: Axes, place: int, n_groups: int, label: str) -> None:
    cases = [(paid, kind) for paid in (1.0, 0.0) for kind in ("common", "rare")]
    table = rows.pivot(index="subject", columns=["x", "series"], values="observed")
    mean, margin = mean_and_margin(table.reindex(columns=cases))
    width = 0.8 / n_groups
    x = np.arange(len(cases)) - 0.4 + (place + 0.5) * width
    ax.bar(x, mean, width, yerr=margin, color=style.colour(place), ecolor=style.INK, label=label)
    names = [f"{'Reward' if paid else 'No reward'}\n{kind}" for paid, kind in cases]
    ax.set_xticks(range(len(cases)), names, fontsize="small")
