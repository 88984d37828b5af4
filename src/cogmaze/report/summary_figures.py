"""Figures across subjects and simulations. Each draws on the given axes, or on new ones."""

import textwrap
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from cogmaze.errors import CogmazeError, look_up
from cogmaze.report import style
from cogmaze.report.grids import draw_grid
from cogmaze.report.plotting import public
from cogmaze.report.subject_figures import ROUTE_NUMBER, SUCCESS_RATE
from cogmaze.study.results import Recovery, Results

MAX_BARS = 12
MAX_CURVES = 200


@public("results")
def plot_success_rates(results: Results, ax: Axes | None = None) -> Axes:
    """Draw every subject's success rate: by name if they are few, else by group."""
    curves, ax = results.table("curves"), style.axes(ax)
    curves = curves[curves["measure"] == curves["measure"].iloc[0]]
    names, groups = results.subjects[:MAX_CURVES], results.table("subject_groups")
    if len(names) <= len(style.COLOURS):
        family = {name: name for name in names}
    elif len(groups):
        family = dict(zip(groups["subject"], groups["group"], strict=True))
    else:
        family = dict.fromkeys(names, f"{len(names)} of {len(results.subjects)} subjects")
    families = list(dict.fromkeys(family.values()))
    look: dict[str, Any] = (
        {"linewidth": 1.5} if len(names) <= len(style.COLOURS) else {"lw": 0.7, "alpha": 0.5}
    )
    lines = {}
    for name, rows in curves[curves["subject"].isin(names)].groupby("subject", sort=False):
        colour = style.COLOURS[families.index(family[name]) % len(style.COLOURS)]
        (lines[family[name]],) = ax.plot(rows["route_number"], rows["observed"], c=colour, **look)
    for name, line in lines.items():
        line.set_label(" " + style.literal(style.shorten(name)))
    style.scale_shares(ax)
    style.legend_below(ax)
    return style.label(ax, "Success rate over training", ROUTE_NUMBER, SUCCESS_RATE)


@public("results")
def plot_frequencies(results: Results, ax: Axes | None = None) -> Axes:
    """Draw how common the leading models are among the subjects, in each group if there are any."""
    if results.population.empty:
        raise CogmazeError("Model frequencies need two subjects and two models at least.")
    pooled, ax = results.population.query("kind == 'model'"), style.axes(ax)
    models = pooled.nlargest(MAX_BARS, "frequency")["name"]
    grouped = results.table("group_frequencies")
    rows = grouped.query("kind == 'model'") if len(grouped) else pooled.assign(group="All")
    table = rows.pivot(index="name", columns="group", values="frequency").reindex(models)
    height = 0.8 / table.shape[1]
    for i, (group, frequency) in enumerate(table.items()):
        places = np.arange(len(table)) - 0.4 + (i + 0.5) * height
        colour = style.COLOURS[i % len(style.COLOURS)]
        ax.barh(places, frequency, height, color=colour, label=" " + style.literal(group))
    names = [style.literal(style.shorten(name, 22)) for name in models]
    ax.set_yticks(range(len(table)), names, fontsize="small")
    ax.invert_yaxis()
    if len(grouped):
        style.legend_below(ax)
    return style.label(ax, "Model frequencies", "Estimated share of subjects")


@public('results, "success rate"')
def plot_group_behaviour(results: Results, measure: str, ax: Axes | None = None) -> Axes:
    """Draw a plain measure of each subject's behaviour, by group, with the medians."""
    rows, ax = results.table("behaviour"), style.axes(ax)
    measure = look_up(measure, rows["measure"].unique(), "measure")
    _draw_by_group(results, rows[rows["measure"] == measure], "value", ax)
    return style.label(
        ax, "", results.run["options"]["group"], textwrap.fill(measure.capitalize(), 24)
    )


@public('results, "alpha"')
def plot_group_parameter(results: Results, parameter: str, ax: Axes | None = None) -> Axes:
    """Draw each subject's estimate under the common model, by group, with the medians."""
    model, ax = _groups(results, "groups")["common_model"].iloc[0], style.axes(ax)
    rows = results.parameters[results.parameters["model"] == model]
    parameter = look_up(parameter, rows["parameter"].unique(), "parameter")
    if len(shrunken := results.shrunken):
        # Those are what the groups were compared by.
        rows = pd.concat([shrunken[shrunken["model"] == model], rows])
        rows = rows.drop_duplicates(["subject", "parameter"])[["subject", "parameter", "estimate"]]
    _draw_by_group(results, rows[rows["parameter"] == parameter], "estimate", ax)
    return style.label(ax, parameter, results.run["options"]["group"], "Estimate")


def _groups(results: Results, table: str) -> pd.DataFrame:
    if results.table(table).empty:
        raise CogmazeError("These results compare no groups. Fit them with a group column.")
    return results.table(table)


def _draw_by_group(results: Results, rows: pd.DataFrame, column: str, ax: Axes) -> None:
    groups = rows.merge(_groups(results, "subject_groups")).groupby("group")[column]
    for i, (_, values) in enumerate(groups):
        spread = np.random.default_rng(0).uniform(-0.2, 0.2, len(values))
        colour = style.COLOURS[i % len(style.COLOURS)]
        ax.plot(i + spread, values, "o", color=colour, markersize=3.5, alpha=0.7)
        ax.hlines(values.median(), i - 0.3, i + 0.3, color=style.INK, zorder=3)
    ax.set_xticks(range(len(groups)), [style.literal(name) for name, _ in groups])


@public("recovery")
def plot_confusion(recovery: Recovery, inverse: bool = False, ax: Axes | None = None) -> Axes:
    """Draw P(fitted | simulated) or, with `inverse`, P(simulated | fitted)."""
    given, found = ("fitted", "simulated") if inverse else ("simulated", "fitted")
    table, models = recovery.inversion if inverse else recovery.confusion, recovery.run["models"]
    grid = table.pivot(index=given, columns=found, values="probability").loc[models, models]
    ax = style.axes(ax)
    draw_grid(ax, 100 * grid.where(grid > 0), grid, "{:.0f}")
    ax.tick_params(axis="x", labelrotation=90)
    x, y = (f"{role.capitalize()} model" for role in (found, given))
    return style.label(ax, f"P({found} | {given}), %", x, y)


@public('recovery, "DRL", "alpha"')
def plot_parameter_recovery(
    recovery: Recovery, rule: str, parameter: str, ax: Axes | None = None
) -> Axes:
    """Draw estimated against true values of a parameter, over all the models of one rule."""
    rows, ax = recovery.parameter_recovery, style.axes(ax)
    learners = rows["model"].map(recovery.table("recovered").set_index("model")["learner"])
    rows = rows[learners == look_up(rule, learners.unique(), "rule")]
    rows = rows[rows["parameter"] == look_up(parameter, rows["parameter"].unique(), "parameter")]
    both = rows[["true", "estimated"]].to_numpy()
    ax.plot(*[[both.min(), both.max()]] * 2, color=style.GREY, linewidth=1)
    ax.plot(*both.T, "o", color=style.BLUE, markersize=3, markeredgewidth=0, alpha=0.6)
    return style.label(ax, f"{rule}: {parameter}", "True value (simulated)", "Estimate")
