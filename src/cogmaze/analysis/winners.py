"""Every analysis of each subject's best model, as tables."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from cogmaze.analysis import predictive
from cogmaze.analysis.patterns import longest_pattern
from cogmaze.analysis.regression import regress_duration_on_entropy
from cogmaze.analysis.timecourse import Timecourse
from cogmaze.data.subject import Subject
from cogmaze.engine.world import copy_experiment
from cogmaze.errors import CogmazeError
from cogmaze.inference.fitting import Fit, lowest_bic
from cogmaze.inference.jobs import Job, Runner

MAX_RIVALS = 12

Curves = dict[str, Any]


def analyse_winners(
    runner: Runner, fits: Mapping[Subject, list[Fit]], window: int, seed: int
) -> tuple[dict[str, pd.DataFrame], dict[str, str]]:
    """Return the tables, and for any subject that could not be simulated, the reason."""
    simulated, not_simulated = _run_freely(runner, fits, seed)
    rows: dict[str, list[dict[str, Any]]] = defaultdict(list)
    parts: dict[str, list[pd.DataFrame]] = defaultdict(list)
    for n_done, (subject, found) in enumerate(fits.items(), 1):
        best, runs, label = lowest_bic(found), simulated[subject], {"subject": subject.name}
        task, course = best.model.task, Timecourse(best.model, best.values, subject)
        cycle, length = longest_pattern(subject, window)
        pattern = ", ".join(task.route_names[route] for route in cycle)
        curves = predictive.tabulate_curves(task, subject, course.seen.expected, runs.get("best"))
        regression = regress_duration_on_entropy(course.routes, subject.timing != "none")
        parts["routes"].append(course.routes)
        parts["curves"].append(curves)
        rows["patterns"].append(label | {"pattern": pattern, "length": length})
        rows["regression"].append(label | regression)
        if "best" in runs and "chance" in runs:
            check = predictive.judge(curves, runs["best"], runs["chance"]["simulated"][0][-1])
            rows["predictive"].append(label | {"model": best.model.name} | check)
        if rivals := [fit.model.name for fit in found if fit.model.name in runs]:
            middles = predictive.stage_middles(subject.n_routes)
            learning = {
                "model": np.repeat(rivals, len(middles)),
                "route_number": np.tile(middles, len(rivals)),
                "success": np.ravel([runs[name]["simulated"][0][:-1] for name in rivals]),
            }
            parts["candidate_curves"].append(pd.DataFrame(label | learning))
        if runner.progress:
            runner.progress("Analysing", n_done, len(fits))
    tables = {name: pd.concat(each, ignore_index=True) for name, each in parts.items()}
    return tables | {name: pd.DataFrame(each) for name, each in rows.items()}, not_simulated


def _run_freely(
    runner: Runner, fits: Mapping[Subject, list[Fit]], seed: int
) -> tuple[dict[Subject, dict[str, Curves]], dict[str, str]]:
    """Simulate each subject's "best" model, that model at "chance", and its leading rivals."""
    jobs, not_simulated = {}, {}
    for subject, found in fits.items():
        leaders = sorted((f for f in found if f.bic < np.inf), key=lambda f: f.bic)[:MAX_RIVALS]
        best, followed = leaders[0], predictive.commonest_routes(subject)
        try:
            experiment = copy_experiment(best.model.task, subject)
        except CogmazeError as error:
            not_simulated[subject.name] = str(error)
            continue
        agents = {
            "best": (best.model, best.values, followed, predictive.N_RUNS),
            "chance": (best.model, predictive.at_random(best.values), (), predictive.N_RIVAL_RUNS),
            **{f.model.name: (f.model, f.values, (), predictive.N_RIVAL_RUNS) for f in leaders},
        }
        for role, agent in agents.items():
            label = f"{subject.name}, simulating {agent[0].name}"
            jobs[subject, role] = Job(label, predictive.simulate_curves, (*agent, experiment, seed))
    simulated: dict[Subject, dict[str, Curves]] = defaultdict(dict)
    for (subject, role), curves in zip(
        jobs, runner.run("Simulating", [*jobs.values()]), strict=True
    ):
        if curves:
            simulated[subject][role] = curves
    return simulated, not_simulated
