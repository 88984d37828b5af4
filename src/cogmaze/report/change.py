"""What changed, and when: conditions, switches and the evidence over training."""

import textwrap
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from cogmaze.errors import CogmazeError, join, listing, look_up
from cogmaze.report.figures import style
from cogmaze.report.figures.plotting import public
from cogmaze.report.figures.subject_figures import ROUTE_NUMBER
from cogmaze.report.groups import group_names, why_unclear
from cogmaze.report.wording import (
    capital,
    number,
    p_is,
    parameter_in_words,
    route_word,
    session_in_words,
)
from cogmaze.study.results.outcomes import Results, Row

SIDES = ("before", "after")


def on_switch(results: Results, subject: str) -> Iterator[str]:
    """Say whether a subject switched, when, and what differs."""
    for row in results.rows("switches", subject):
        if not row["before"]:
            yield "Its record is too short to look for a switch."
        elif not row["switched"]:
            yield "There is no sign of a switch of model."
        else:
            unit, low, high = route_word(results), row["after_route_low"], row["after_route_high"]
            sureness = "95% sure" if low == high else f"95% interval {low:,} to {high:,}"
            session = session_in_words(results, subject, row["after_session"])
            yield (
                f"It changes after {session}{session and ', at '}{unit} {row['after_route']:,} "
                f"({sureness}), which beats the best single model by {row['gain']:.1f} BIC points."
            )
            yield from _on_what_differs(results, row)


def _on_what_differs(results: Results, switch: Row) -> Iterator[str]:
    meanings, rows = results.meanings, results.rows("switch_parameters", switch["subject"])
    values = [
        {row["parameter"].removeprefix(f"{side}_"): row["estimate"] for row in rows}
        for side in SIDES
    ]
    before, after = (
        [
            clause[:1].lower() + clause[1:]
            for clause in meanings.model(switch[side], own)[:-1].split("; ")
        ]
        for side, own in zip(SIDES, values, strict=True)
    )
    for side, own, other in zip(SIDES, (before, after), (after, before), strict=True):
        if clauses := [clause for clause in own if clause not in other]:
            yield f"{capital(side)} that, it {join(clauses)} [{switch[side]}]."
    if before == after and switch["before"] != switch["after"]:
        yield f"Its model goes from [{switch['before']}] to [{switch['after']}]."
    elif before == after:
        changes = [
            f"{parameter_in_words(results, switch['before'], name)} from {number(value, '2')} to "
            f"{number(values[1][name], '2')}"
            for name, value in values[0].items()
            if value != values[1].get(name, value)
        ]
        yield f"It keeps its map and rule, and its estimates go: {'; '.join(changes)}."


def on_switches(results: Results) -> list[str]:
    if len(table := results.switches) < 2:
        return []
    return [f"{table['switched'].sum()} of {table['switched'].count()} subjects switch model."]


def on_conditions(results: Results) -> list[str]:
    if (estimates := results.conditions).empty:
        return []
    model, tests = estimates["model"].iloc[0], results.condition_tests.to_dict("records")
    said = []
    for name, rows in estimates.groupby("parameter", sort=False):
        own = [row for row in tests if row["parameter"] == name]
        said += _on_parameter(parameter_in_words(results, model, str(name)), rows, own)
    for column, rows in estimates.groupby("column", sort=False):
        if any(row["confounded"] for row in tests if row["column"] == column):
            stages = rows.groupby("level")["stage"].mean().sort_values()
            order = ", then ".join(f"{level} ({stage:.0%})" for level, stage in stages.items())
            said.append(
                f"Beware: training may be the cause of any difference by {column}. On average its "
                f"levels came this far into training: {order}."
            )
    lacking: dict[tuple[str, str], list[str]] = defaultdict(list)
    for (subject, note), rows in estimates.query("note != ''").groupby(["subject", "note"]):
        lacking[join(list(rows["level"].unique())), str(note)].append(str(subject))
    for (levels, note), subjects in lacking.items():
        said.append(f"Subject {listing(subjects, 4)} lacks an estimate at {levels}: {note}.")
    return [*said, f"Conditions are compared under one model for all, {model}."]


def _on_parameter(what: str, estimates: pd.DataFrame, tests: list[dict[Any, Any]]) -> list[str]:
    """With more than two levels, only the pairs that differ get a sentence of their own."""
    if not tests:
        return [
            f"No subject has an estimate at two levels of: {what}. For a column that differs only "
            "between subjects, use --group."
        ]
    possible = [row for row in tests if not np.isnan(row["ci_low"])]
    said = [_compare(row, what) for row in possible if _is_notable(row) or len(tests) == 1]
    if len(tests) == len(said) == 1:
        return said
    medians = estimates.groupby("level", sort=False)["estimate"].median().dropna()
    values = join([f"{number(value)} with {level}" for level, value in medians.items()])
    outcome = "No two levels clearly differ." if possible else "A paired test takes six subjects."
    summary = f"{capital(what)}, by {tests[0]['column']}: the median is {values}."
    return [f"{summary} {'' if said else outcome}".strip(), *said]


def _is_notable(test: Row) -> bool:
    return bool(test["differs"] or test.get("explained_by"))


def _compare(row: Row, what: str) -> str:
    a, b = (f"{row['column']} {row[level]}" for level in ("level_a", "level_b"))
    if why := row.get("explained_by"):
        return (
            f"Choices differ between {a} and {b}, but the data do not say in what: {what} seems "
            f"to, but {why_unclear(why)}."
        )
    outcome = ("higher" if row["difference"] > 0 else "lower") if row["differs"] else ""
    count = f"{row['n_beyond']} of " if outcome and "n_beyond" in row else ""
    return (
        f"{capital(what)} is {outcome or 'not clearly different'} with {b} than with {a}, in "
        f"{count}{row['n_subjects']} subjects: the median is {number(row['median_b'])} against "
        f"{number(row['median_a'])} (difference {_effect(row)}; {p_is(row['p_holm'])} after Holm's "
        "correction)."
    )


def _effect(test: Row) -> str:
    difference, low, high = (number(test[key], "2") for key in ("difference", "ci_low", "ci_high"))
    return f"{difference}, 95% interval {low} to {high}"


def _rows(results: Results, table: str, subject: str, lack: str) -> pd.DataFrame:
    if (rows := results.table(table, look_up(subject, results.subjects, "fitted subject"))).empty:
        raise CogmazeError(lack)
    return rows


def _mark_rule_changes(results: Results, subject: str, ax: Axes) -> None:
    if routes := [row["route_number"] - 0.5 for row in results.rows("rule_changes", subject)]:
        look: dict[str, Any] = {"colors": style.PALE, "linewidths": 1, "zorder": 0}
        ax.vlines(
            routes, 0, 1, transform=ax.get_xaxis_transform(), label="Task's rule changes", **look
        )


@public('results, "sim1"')
def plot_evidence(results: Results, subject: str, ax: Axes | None = None) -> Axes:
    """Draw how other maps and rules gain on the winner, or lose to it, over training."""
    rows, ax = _rows(results, "evidence", subject, "The winner had no rival."), style.axes(ax)
    _mark_rule_changes(results, subject, ax)
    ax.axhline(0, color=style.INK, linewidth=1, label="The winner")
    for ((kind, name), own), colour in zip(
        rows.groupby(["kind", "name"], sort=False), style.COLOURS, strict=False
    ):
        x, y = (np.append(0, own[column]) for column in ("route_number", "lead"))
        label = f"{str(kind).title()} {style.literal(style.shorten(str(name), 44))}"
        ax.plot(x, y, "-" if kind == "map" else "--", color=colour, label=label)
    style.legend_below(ax)
    return style.label(ax, f"{subject}: evidence over training", ROUTE_NUMBER, "Lead (nats)")


@public(
    'results, "sim1"',
    'results = cogmaze.fit(data, ["Paths.Q", "Paths@2.Q"], switch=True, quick=True)',
)
def plot_switch(results: Results, subject: str, ax: Axes | None = None) -> Axes:
    """Draw the probability that a subject has switched, if it ever does, by each point."""
    rows = _rows(results, "switch_times", subject, "No switch was sought. Fit with switch=True.")
    ax, n_routes = style.axes(ax), len(results.table("routes", subject))
    _mark_rule_changes(results, subject, ax)
    x, y = [0, *rows["after_route"], n_routes], [0, *rows["probability"].cumsum(), 1]
    ax.step(x, y, where="post", color=style.BLUE, label="Has switched")
    ax.set_ylim(-0.03, 1.03)
    style.legend_below(ax)
    return style.label(ax, f"{subject}: when it switches", ROUTE_NUMBER, "Probability")


@public(
    'results, "alpha"',
    'drug, rates = {"alpha": "drug"}, {"alpha:saline": 0.1, "alpha:muscimol": 0.3}',
    'table = cogmaze.simulate("Paths.Q", "bandit", subjects=4, vary=drug, values=rates)',
    'results = cogmaze.fit(cogmaze.read_visits(table, "bandit"), "Paths.Q", vary=drug, quick=True)',
)
def plot_conditions(results: Results, parameter: str, ax: Axes | None = None) -> Axes:
    """Draw each subject's estimate of a parameter at each level, and the medians."""
    if (rows := results.conditions).empty:
        raise CogmazeError("No parameter varies in these results. Fit with vary={...}.")
    rows = rows[rows["parameter"] == look_up(parameter, rows["parameter"].unique(), "parameter")]
    levels, ax = rows["level"].unique(), style.axes(ax)
    table = rows.pivot(index="level", columns="subject", values="estimate").loc[levels]
    model, name = rows["model"].iloc[0], rows["parameter"].iloc[0]
    bounded = results.parameters.query("model == @model and at_bound")
    on_bound = set(zip(bounded["subject"], bounded["parameter"], strict=True))
    places, limits = np.arange(len(levels)), style.without_strays(table.iterrows())
    groups, labels = group_names(results), results.table("subject_groups")
    for i, group in enumerate(groups or [""]):
        own = (
            table.loc[:, table.columns.isin(labels.query("group == @group")["subject"])]
            if groups
            else table
        )
        for subject, values in own.items():
            flags = np.array([(subject, f"{name}:{level}") in on_bound for level in levels])
            ax.plot(values.clip(*limits).to_numpy(), color=style.colour(i), alpha=0.4, lw=0.7)
            style.dots(ax, places.astype(np.float64), values.to_numpy(), flags, limits, i)
        ax.plot([], color=style.colour(i), label=style.group_label(group or "all", own.shape[1]))
    ax.hlines(table.median(axis=1), places - 0.2, places + 0.2, color=style.INK, zorder=3)
    ax.set_xticks(places, [style.literal(style.shorten(level, 12)) for level in levels])
    style.legend_below(ax)
    tests = [row for row in results.condition_tests.to_dict("records") if row["parameter"] == name]
    for test in sorted(tests, key=lambda row: (not row["differs"], row["p_holm"]))[:1]:
        verdict = f", {p_is(test['p_holm'])}" if test["differs"] else "; not a clear difference"
        if not np.isnan(test["ci_low"]):
            said = f"{test['level_b']} less {test['level_a']}: {_effect(test)}{verdict}"
            style.note(ax, said, results.run["simulated"])
    term = results.meanings.parameter(model, name)
    unit = textwrap.fill(capital(term.unit or "estimate"), 24)
    return style.label(ax, capital(term.meaning), rows["column"].iloc[0], unit)
