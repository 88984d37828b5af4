"""The report: one HTML file that works offline, made from saved tables alone."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from cogmaze.errors import CogmazeError, look_up
from cogmaze.report import (
    change,
    maze_figures,
    overview,
    prediction,
    question,
    subject_figures,
    summary_figures,
    verdict,
)
from cogmaze.report.gallery import Frame, Gallery, Picture
from cogmaze.report.grids import MAX_LABEL
from cogmaze.report.methods import describe_methods
from cogmaze.study.folder import FIGURES, REPORT
from cogmaze.study.results import Outcome, Recovery, Results

MAX_SUBJECTS_WITH_FIGURES = 120
MAX_PARAMETER_FIGURES = 12
MAX_HEAT_MAPS = 8

CURVE = Frame()
MAP = Frame(2.6, 1.75, 0.05, 0.05, 0.05, 0.3)
LARGE_MAP = Frame(3.6, 2.7, 0.05, 0.05, 0.05, 0.45)
GAPS = Frame(5.4, 3.4, 2.2, 0.2)
SCATTER = Frame(2.7, 2.5, 0.65, 0.1)
HEAT_MAP = Frame(3.6, 2.9, 0.65, 0.85)


def render(outcomes: Sequence[Outcome], subjects: Sequence[str] = ()) -> dict[str, str]:
    """Return the report and its figures, by file name. `subjects` limits who gets figures."""
    results, recoveries = _sort_out(outcomes)
    gallery = Gallery()
    context: dict[str, Any] = {
        "task": outcomes[0].task,
        "run": (results or outcomes[0]).run,
        "results": results,
        "caveats": [line for each in outcomes for line in overview.caveats(each)],
        "maps": _draw_maps(gallery, results or outcomes[0]),
        "recoveries": [_present_recovery(gallery, each) for each in recoveries],
        "methods": describe_methods(results, recoveries),
    }
    if results:
        asked = [look_up(name, results.subjects, "fitted subject") for name in subjects]
        drawn = set(asked or results.subjects[:MAX_SUBJECTS_WITH_FIGURES])
        context |= _present_population(gallery, results) | {
            "subjects": [
                _present_subject(gallery, results, name, name in drawn) for name in results.subjects
            ]
        }
    templates = Environment(
        loader=PackageLoader("cogmaze.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"number": _number, "rows": lambda table: table.to_dict("records")}
    page = templates.get_template("report.html").render(context)
    return {REPORT: page} | {f"{FIGURES}/{name}": svg for name, svg in gallery.files.items()}


def _sort_out(outcomes: Sequence[Outcome]) -> tuple[Results | None, list[Recovery]]:
    fitted = [outcome for outcome in outcomes if isinstance(outcome, Results)]
    recoveries = [outcome for outcome in outcomes if isinstance(outcome, Recovery)]
    if len(fitted) > 1:
        raise CogmazeError("A report joins one fit or search with its recoveries. Give only one.")
    if len({outcome.task for outcome in outcomes}) > 1:
        raise CogmazeError("These results are of different tasks, so they cannot share a report.")
    for recovery in recoveries:
        for name, counts in recovery.run["subjects"].items():
            if fitted and fitted[0].run["subjects"].get(name) != counts:
                raise CogmazeError(f'The recovery of "{name}" is not of the data that were fitted.')
    return next(iter(fitted), None), recoveries


def _number(value: float, form: str = ".3g") -> str:
    return "–" if math.isnan(value) else format(value, form)


def _room_for(labels: Iterable[str]) -> float:
    """Return the inches that the longest of some small labels needs."""
    return 0.1 + 0.063 * min(max(map(len, labels)), MAX_LABEL)


def _draw_maps(gallery: Gallery, outcome: Outcome) -> list[Picture]:
    task = outcome.task
    frame = MAP if sum(map(len, task.maze.nodes)) <= 12 else LARGE_MAP
    maps = [
        gallery.draw(f"map {name or 'of the maze'}", frame, maze_figures.plot_maze, task, name)
        for name in maze_figures.named_maps(task)
    ]
    if isinstance(outcome, Results) and (layouts := maze_figures.list_layouts(outcome)):
        frame = Frame(*maze_figures.size_of_layouts(len(layouts)), 0, 0, 0)
        maps.append(gallery.draw("layouts", frame, maze_figures.plot_layouts, outcome))
    return maps


def _present_subject(
    gallery: Gallery, results: Results, name: str, with_figures: bool
) -> dict[str, Any]:
    said = verdict.Verdict(results, name)
    parameters = results.table("parameters", name)
    return {
        "name": name,
        "verdict": said,
        "parts": results.table("parts", name),
        "answers": results.table("answers", name),
        "places": said.best["decides_at"],
        "parameters": parameters[parameters["model"] == said.best["model"]],
        "families": results.table("families", name).query("weight >= 0.005 or support >= 0.005"),
        "learning": _rank_learners(results.table("candidate_curves", name), said.ranking),
        "figures": _draw_subject(gallery, results, said) if with_figures else {},
    }


def _rank_learners(curves: pd.DataFrame, fits: pd.DataFrame) -> str:
    if curves.empty or curves["model"].nunique() < 2:
        return ""
    means = curves.groupby("model")["success"].mean().sort_values(ascending=False)
    means.index = means.index.map(subject_figures.short_names(fits.set_index("model")))
    fastest, slowest = (
        verdict.join([f"{name} ({share:.0%})" for name, share in part.items()])
        for part in (means[: min(3, len(means) // 2)], means[-min(3, len(means) // 2) :])
    )
    return f"Over all of training, the most rewarded are {fastest}; the least, {slowest}."


def _draw_subject(gallery: Gallery, results: Results, said: verdict.Verdict) -> dict[str, Any]:
    name, task = said.subject, results.task
    figures: dict[str, Any] = {}

    def draw(key: str, frame: Frame, plot: Any, *more: Any) -> None:
        figures[key] = gallery.draw(f"{key} {name}", frame, plot, results, name, *more)

    left = 0.3 + _room_for(said.ranking["representation"].unique()[:10])
    grid = Frame(left + 4.2, 3.03, left, 0.1, 0.63)
    right = _room_for(results.table("curves", name)["measure"].unique()) + 0.45
    shares = CURVE._replace(width=4.1 + right, right=right)
    draw("bic", grid, subject_figures.plot_bic)
    has_yardstick = len(results.table("earnings", name))
    draw(
        "success",
        CURVE,
        subject_figures.plot_earnings if has_yardstick else subject_figures.plot_success,
    )
    draw("shares", shares, subject_figures.plot_route_shares)
    if len(results.table("standard_plot", name)):
        draw("question", CURVE, question.plot_question)
    draw("entropy", CURVE, subject_figures.plot_entropy)
    if len(results.table("predictive", name)):
        draw("free-shares", shares, subject_figures.plot_route_shares, True)
    if len(results.table("candidate_curves", name)):
        draw("candidates", Frame(7.5, 2.9, right=2.7), subject_figures.plot_candidate_curves)
    if results.table("regression", name)["slope"].notna().all():
        draw("duration", CURVE, subject_figures.plot_duration_on_entropy)
    if len(results.table("gaps", name)):
        draw("gaps", GAPS, prediction.plot_gaps)
    if len(results.table("evidence", name)):
        draw("evidence", Frame(5.9, right=1.8), change.plot_evidence)
    for row in results.table("switches", name).to_dict("records"):
        if row["switched"]:
            draw("switch", CURVE, change.plot_switch)
            for side in ("before", "after") if task.maze.approaches else ():
                arguments = maze_figures.plot_maze, task, row[f"{side}_map"]
                figures[side] = gallery.draw(f"{side} {name}", LARGE_MAP, *arguments)
    maps = []
    if task.maze.approaches:
        winner = said.best["representation"]
        maps.append(gallery.draw(f"winner {name}", LARGE_MAP, maze_figures.plot_maze, task, winner))
    places = results.table("places", name)
    maps += [
        gallery.draw(
            f"places {name} {terms}", LARGE_MAP, maze_figures.plot_places, results, name, terms
        )
        for terms in (places["terms"].unique() if len(places) else ())
    ]
    density, plot = results.table("position_density", name), subject_figures.plot_positions
    heat_maps = [
        gallery.draw(f"positions {name} {feeder}", HEAT_MAP, plot, results, name, feeder)
        for feeder in (density["feeder"].unique()[:MAX_HEAT_MAPS] if len(density) else ())
    ]
    return figures | {"maps": maps, "heat_maps": heat_maps}


def _present_population(gallery: Gallery, results: Results) -> dict[str, Any]:
    figures = []
    if len(results.subjects) > 1:
        figures.append(
            gallery.draw("success rates", CURVE, summary_figures.plot_success_rates, results)
        )
    if len(results.population):
        frame = Frame(left=1.9, right=0.2)
        figures.append(
            gallery.draw("frequencies", frame, summary_figures.plot_frequencies, results)
        )
    tests = results.group_tests
    plots = {
        "behaviour": summary_figures.plot_group_behaviour,
        "parameter": summary_figures.plot_group_parameter,
    }
    tested = zip(tests["kind"], tests["measure"], strict=True) if len(tests) else ()
    return {
        "on_search": overview.on_search(results),
        "on_population": overview.on_population(results) + change.on_switches(results),
        "on_groups": overview.on_groups(results),
        "on_prediction": prediction.on_study(results),
        "on_conditions": change.on_conditions(results),
        "condition_figures": [
            gallery.draw(f"conditions {name}", SCATTER, change.plot_conditions, results, name)
            for name in dict.fromkeys(results.conditions.get("parameter", ()))
        ],
        "on_priors": prediction.on_priors(results),
        "gaps": len(results.table("gaps"))
        and gallery.draw("gaps", GAPS, prediction.plot_gaps, results),
        "population_figures": figures,
        "group_figures": [
            gallery.draw(f"groups {name}", SCATTER, plots[kind], results, name)
            for kind, name in dict.fromkeys(tested)
            if kind in plots
        ],
    }


def _present_recovery(gallery: Gallery, recovery: Recovery) -> dict[str, Any]:
    label, pairs = recovery.subject or "plan", recovery.parameter_recovery
    margin = 0.3 + _room_for(recovery.run["models"])
    matrix = Frame(margin + 4.1, margin + 3.9, margin, 0.05, margin)
    scatters = []
    if len(pairs):
        learners = pairs["model"].map(recovery.table("recovered").set_index("model")["learner"])
        cases = zip(learners, pairs["parameter"], strict=True)
        plot = summary_figures.plot_parameter_recovery
        scatters = [
            gallery.draw(f"recovery {label} {rule} {name}", SCATTER, plot, recovery, rule, name)
            for rule, name in list(dict.fromkeys(cases))[:MAX_PARAMETER_FIGURES]
        ]
    return {
        "sentences": overview.on_recovery(recovery),
        "matrices": [
            gallery.draw(
                f"{name} {label}", matrix, summary_figures.plot_confusion, recovery, inverse
            )
            for name, inverse in (("confusion", False), ("inversion", True))
        ],
        "scatters": scatters,
    }
