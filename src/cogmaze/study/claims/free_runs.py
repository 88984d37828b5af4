"""Running each subject's models through its own experiment."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from cogmaze.analysis import predictive
from cogmaze.analysis.predictive import Curves
from cogmaze.analysis.schedule import compare_with_schedule
from cogmaze.arrays import boundaries
from cogmaze.data.subject import Subject
from cogmaze.engine.experiment import Experiment, copy_experiment
from cogmaze.errors import CogmazeError
from cogmaze.inference.fitting import Fit, ranked
from cogmaze.inference.jobs import Job, Runner
from cogmaze.study.claims.earnings import BY_LUCK, Earnings
from cogmaze.study.inquiry import Inquiry
from cogmaze.study.results.schema import count_drawn
from cogmaze.study.thresholds import THRESHOLDS
from cogmaze.task.task import Task

MAX_RIVALS = 12
BATCH = 48
FURTHER = 5
"""A winner runs this many times as often, if its verdict would hang on the luck of the runs."""


class Effort(NamedTuple):
    """How many times each model runs."""

    winner: int
    rival: int


USUAL, QUICK = Effort(100, 10), Effort(39, 4)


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


@dataclass
class FreeRuns:
    """One subject's free runs.

    Attributes
    ----------
    earnings, why_not
        What its experiment can pay; or else why that cannot be simulated.
    curves
        What each model did.
    findings
        How the first model compares with the animal.
    """

    earnings: Earnings | None = None
    why_not: str = ""
    curves: dict[Fit[Any], Curves] = field(default_factory=dict)
    findings: dict[str, Any] = field(default_factory=dict)


def list_leaders(inquiries: Mapping[Subject, Inquiry]) -> dict[Subject, list[Fit[Any]]]:
    """Return each winner, and for the subjects that get figures, their leading candidates too."""
    leaders = {}
    for i, (subject, inquiry) in enumerate(inquiries.items()):
        fits = list(dict.fromkeys([inquiry.winner, *ranked(inquiry.candidates.values())]))
        leaders[subject] = fits[: MAX_RIVALS if i < count_drawn(len(inquiries)) else 1]
    return leaders


def run_freely(
    runner: Runner, leaders: Mapping[Subject, list[Fit[Any]]], effort: Effort, seed: int
) -> Iterator[tuple[Subject, FreeRuns]]:
    """Simulate each subject's fits, and judge the first of them against the animal.

    An experiment takes as much memory as its record, so a batch is made at a time. Each runs
    while the caller works on the one before.
    """
    planned = list(leaders.items())
    n_before = boundaries([len(fits) for _, fits in planned]).tolist()

    def begin(first: int) -> Callable[[], dict[Subject, FreeRuns]]:
        def progress(stage: str, n_done: int, _: int) -> None:
            runner.show(stage, n_before[first] + n_done, n_before[-1])

        batch = dict(planned[first : first + BATCH])
        found = {subject: _prepare(fits[0].model.task, subject) for subject, fits in batch.items()}
        wait = _begin(replace(runner, progress=progress), "Simulating", found, batch, effort, seed)

        def finish() -> dict[Subject, FreeRuns]:
            wait()
            doubtful = {
                subject: fits[:1]
                for subject, fits in batch.items()
                if found[subject].findings.get("runs_undecided") == BY_LUCK
            }
            if doubtful:
                more = Effort(FURTHER * effort.winner, 0)
                _begin(runner, "Simulating further", found, doubtful, more, seed)()
            return found

        return finish

    finish = begin(0)
    for first in range(BATCH, len(planned), BATCH):
        finish, earlier = begin(first), finish
        yield from earlier().items()
    yield from finish().items()


def _prepare(task: Task, subject: Subject) -> FreeRuns:
    if task.assay:
        # Its trials have measures of their own, which say more than a route's reward would.
        return FreeRuns()
    try:
        return FreeRuns(Earnings(own_experiment(task, subject), subject))
    except CogmazeError as error:
        return FreeRuns(why_not=str(error))


def _begin(
    runner: Runner,
    stage: str,
    found: Mapping[Subject, FreeRuns],
    leaders: Mapping[Subject, list[Fit[Any]]],
    effort: Effort,
    seed: int,
) -> Callable[[], None]:
    """Set runs going, and return what waits to put them in `found`. Each winner comes first."""
    jobs = {}
    for subject, fits in leaders.items():
        if not (earnings := found[subject].earnings):
            continue
        for fit in fits:
            followed = predictive.commonest_routes(subject) if fit is fits[0] else ()
            n_runs = effort.winner if fit is fits[0] else effort.rival
            arguments = fit.model, fit.values, followed, n_runs, earnings.experiment, seed
            label = f"{subject.name}, simulating {fit.model.name}"
            jobs[subject, fit] = Job(label, predictive.simulate_curves, arguments)
    wait = runner.begin(stage, list(jobs.values()))

    def finish() -> None:
        for (subject, fit), curves in zip(jobs, wait(), strict=True):
            runs = found[subject]
            if curves:
                runs.curves[fit] = {name: np.array(rows) for name, rows in curves.items()}
            if curves and runs.earnings and fit is leaders[subject][0]:
                observed = predictive.trace_subject(fit.model.task, subject)
                runs.findings = runs.earnings.judge_runs(observed, runs.curves[fit])

    return finish
