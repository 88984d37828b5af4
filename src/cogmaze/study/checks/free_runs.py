"""Running each subject's models through its own experiment."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from cogmaze.analysis.predictive import Curves, commonest_routes, simulate_curves, trace_subject
from cogmaze.analysis.schedule import compare_with_schedule
from cogmaze.data.subject import Subject
from cogmaze.engine.experiment import Experiment, copy_experiment
from cogmaze.errors import CogmazeError
from cogmaze.inference.fitting import Fit
from cogmaze.inference.jobs import Job, Runner
from cogmaze.models.model import Model
from cogmaze.parameters import Values
from cogmaze.study.checks.earnings import BY_LUCK, Earnings
from cogmaze.study.thresholds import THRESHOLDS
from cogmaze.task.task import Task

FURTHER = 5
"""A winner runs this many times as often, if its verdict would hang on the luck of the runs."""


class Effort(NamedTuple):
    """How many times each model runs."""

    winner: int
    rival: int


USUAL, QUICK = Effort(100, 10), Effort(39, 4)


@dataclass
class FreeRuns:
    """One subject's free runs. Whatever could not be measured is empty.

    Attributes
    ----------
    why_not
        Why its winner could not be run.
    curves
        What each model did, by its name.
    findings
        How the first model compares with the animal.
    improvement
        The animal's own earnings, early and late.
    bounds
        What "chance" and the "best" policy earn at each stage of training.
    """

    why_not: str = ""
    curves: dict[str, Curves] = field(default_factory=dict)
    findings: dict[str, Any] = field(default_factory=dict)
    improvement: dict[str, float] = field(default_factory=dict)
    bounds: dict[str, list[float]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for model, curves in self.curves.items():
            self.curves[model] = {name: np.array(rows) for name, rows in curves.items()}


def run_freely(
    runner: Runner, leaders: Mapping[Subject, list[Fit[Any]]], effort: Effort, seed: int
) -> dict[Subject, FreeRuns]:
    """Simulate each subject's fits, and judge the first of them against the animal."""
    jobs = {}
    for subject, fits in leaders.items():
        # An assay's trials have measures of their own, which say more than a route's reward would.
        if not fits[0].model.task.assay:
            arguments = subject, tuple((fit.model, fit.values) for fit in fits), effort, seed
            jobs[subject] = Job(f"{subject.name}, simulating", simulate_subject, arguments)
    found = dict(zip(jobs, runner.run("Simulating", list(jobs.values())), strict=True))
    return {subject: FreeRuns(**(found.get(subject) or {})) for subject in leaders}


def simulate_subject(
    subject: Subject, estimates: tuple[tuple[Model, Values], ...], effort: Effort, seed: int
) -> dict[str, Any]:
    """Return the fields of `FreeRuns`, in a form that JSON can hold."""
    (winner, values), *rivals = estimates
    found: dict[str, Any] = {}
    try:
        experiment = own_experiment(winner.task, subject)
        earnings = Earnings(experiment, subject)
        found |= {"improvement": earnings.measure_improvement(), "bounds": earnings.bounds()}
        observed, followed = trace_subject(winner.task, subject), commonest_routes(subject)
        for n_runs in (effort.winner, FURTHER * effort.winner):
            runs = simulate_curves(winner, values, followed, n_runs, experiment, seed)
            found["findings"] = earnings.judge_runs(observed, runs)
            if found["findings"]["runs_undecided"] != BY_LUCK:
                break
    except CogmazeError as error:
        return found | {"why_not": str(error), "findings": {}}
    curves = {winner.name: runs}
    for model, values in rivals:
        # A rival whose values diverge has no curve to draw.
        with suppress(CogmazeError):
            curves[model.name] = simulate_curves(model, values, (), effort.rival, experiment, seed)
    as_lists = {name: {n: c.tolist() for n, c in each.items()} for name, each in curves.items()}
    return found | {"curves": as_lists}


def own_experiment(task: Task, subject: Subject) -> Experiment:
    """Return the experiment that a subject went through, unless the task describes another."""
    found = compare_with_schedule(task, subject)
    if found.p_value < THRESHOLDS.schedule_p:
        where = f'"{found.route}"' if found.route else "some routes"
        raise CogmazeError(
            f'The rewards logged for "{subject.name}" do not follow the reward rule of the task '
            f'"{task.name}": by the rule {where} would pay {found.expected:.0%} of '
            f"{found.n_routes:,} times, and the log has {found.observed:.0%}. Give your own rule "
            'in a task file, with the chances in columns if they change: probability = "p_left".'
        )
    return copy_experiment(task, subject)
