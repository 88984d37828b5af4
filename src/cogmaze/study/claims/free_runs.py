"""Running each subject's models through its own experiment."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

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
from cogmaze.models.model import Model
from cogmaze.study.inquiry import Inquiry
from cogmaze.study.results.schema import count_drawn
from cogmaze.study.thresholds import THRESHOLDS
from cogmaze.task.task import Task

MAX_RIVALS = 12
BATCH = 48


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
    """One subject's."""

    experiment: Experiment | None = None
    why_not: str = ""
    curves: dict[Fit[Model], Curves] = field(default_factory=dict)


def run_freely(
    runner: Runner, inquiries: Mapping[Subject, Inquiry], effort: Effort, seed: int
) -> Iterator[tuple[Subject, FreeRuns]]:
    """Simulate each winner, and the best fit of each of the leading candidates.

    An experiment takes as much memory as its record, so a batch is made at a time. Each runs
    while the caller works on the one before.
    """
    planned = [
        (subject, _leaders(inquiry)[: MAX_RIVALS if i < count_drawn(len(inquiries)) else 1])
        for i, (subject, inquiry) in enumerate(inquiries.items())
    ]
    n_before = boundaries([len(fits) for _, fits in planned]).tolist()

    def begin(first: int) -> Callable[[], dict[Subject, FreeRuns]]:
        def progress(stage: str, n_done: int, _: int) -> None:
            runner.show(stage, n_before[first] + n_done, n_before[-1])

        batch = dict(planned[first : first + BATCH])
        return _begin(replace(runner, progress=progress), batch, effort, seed)

    finish = begin(0)
    for first in range(BATCH, len(planned), BATCH):
        finish, earlier = begin(first), finish
        yield from earlier().items()
    yield from finish().items()


def _leaders(inquiry: Inquiry) -> list[Fit[Model]]:
    return list(dict.fromkeys([inquiry.winner, *ranked(inquiry.candidates.values())]))


def _begin(
    runner: Runner, leaders: Mapping[Subject, list[Fit[Model]]], effort: Effort, seed: int
) -> Callable[[], dict[Subject, FreeRuns]]:
    """Set some subjects' runs going. Each one's winner comes first."""
    found, jobs = {subject: FreeRuns() for subject in leaders}, {}
    for subject, fits in leaders.items():
        try:
            experiment = found[subject].experiment = own_experiment(fits[0].model.task, subject)
        except CogmazeError as error:
            found[subject].why_not = str(error)
            continue
        for fit in fits:
            followed = predictive.commonest_routes(subject) if fit is fits[0] else ()
            n_runs = effort.winner if fit is fits[0] else effort.rival
            arguments = fit.model, fit.values, followed, n_runs, experiment, seed
            label = f"{subject.name}, simulating {fit.model.name}"
            jobs[subject, fit] = Job(label, predictive.simulate_curves, arguments)
    wait = runner.begin("Simulating", list(jobs.values()))

    def finish() -> dict[Subject, FreeRuns]:
        for (subject, fit), curves in zip(jobs, wait(), strict=True):
            if curves:
                found[subject].curves[fit] = {name: np.array(rows) for name, rows in curves.items()}
        return found

    return finish
