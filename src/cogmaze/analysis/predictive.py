"""The predictive check: what a fitted model does when run freely, beside what the animal did."""

from typing import Any

import numpy as np
import pandas as pd

from cogmaze.analysis.timecourse import stages_of_training
from cogmaze.arrays import Bools, Floats, Ints
from cogmaze.checksum import seed_for
from cogmaze.data.subject import Subject
from cogmaze.engine.experiment import Experiment
from cogmaze.jit import brief
from cogmaze.models.model import Model
from cogmaze.task.task import Task

MAX_ROUTES_FOLLOWED = 6

REWARD, SUCCESS = range(2)
"""The first rows of a curve. Each followed route's share comes after them."""
LATE, OVERALL = -2, -1
"""The last columns: after the stages of training come its last quarter, and all of it."""

Curves = dict[str, Floats]
"""The "simulated" mean and its standard "error"; the "low" and "high" ends of the 95% band; and
the "lower_quartile" and "upper_quartile"."""


def commonest_routes(subject: Subject) -> tuple[int, ...]:
    """Return the routes that a subject ran most often, the commonest first."""
    counts = np.bincount(subject.route[subject.scored])
    ranked = np.argsort(-counts, kind="stable")[:MAX_ROUTES_FOLLOWED]
    return tuple(int(route) for route in ranked if counts[route])


def by_stage(*series: np.ndarray) -> Floats:
    """Return the mean of each series (rows) at each stage, then LATE and OVERALL (columns)."""
    rows = np.array(series, dtype=np.float64)
    sizes = np.bincount(stages_of_training(rows.shape[1]))
    stages = np.add.reduceat(rows, np.cumsum(sizes) - sizes, axis=1) / sizes
    late = rows[:, -max(rows.shape[1] // 4, 1) :]
    return np.column_stack([stages, late.mean(axis=1), rows.mean(axis=1)])


class Tracer:
    """Gives the curves of runs' scored routes, staged as those of a `form`.

    A simulated trial may be longer or shorter than the real one, so it is spread evenly over that.
    """

    def __init__(self, task: Task, form: Subject, followed: tuple[int, ...]) -> None:
        trial = form.episode[form.regular] if task.is_carried else np.arange(form.n_routes)
        rows = np.zeros(len(task.maze.routes), np.int64)
        rows[list(followed)] = np.arange(len(followed)) + SUCCESS + 1
        stages = stages_of_training(form.n_scored)
        self._given = trial, form.is_scored, stages, rows
        self._shape = SUCCESS + 2 + len(followed), stages[-1] + 3

    def __call__(self, slot: Ints, route: Ints, reward: Floats) -> Floats:
        """Return one run's curves (measures, stages + 2).

        The arguments are (routes run,): each route's index in the form, itself, and its reward.
        """
        sums = np.zeros(self._shape)
        by_trial = np.zeros((self._given[0][-1] + 1, len(sums) + 1))
        _tally(*self._given, slot, route, reward, by_trial, sums)
        return sums[:-1] / np.maximum(sums[-1], 1e-300)


@brief
def _tally(
    trial: Ints,
    is_scored: Bools,
    stages: Ints,
    row_of: Ints,
    slot: Ints,
    route: Ints,
    reward: Floats,
    by_trial: Floats,
    sums: Floats,
) -> None:
    """Add up rewards, successes and route counts by trial, and share those among the stages.

    `sums` is (measures + 1, stages + 2), and its last row counts routes. `by_trial` is (trials,
    measures + 2), and its last two columns count the run's routes and the form's.
    """
    for i in range(len(slot)):
        if is_scored[slot[i]]:
            t = trial[slot[i]]
            by_trial[t, REWARD] += reward[i]
            by_trial[t, SUCCESS] += reward[i] > 0
            by_trial[t, row_of[route[i]]] += row_of[route[i]] > 0
            by_trial[t, -2] += 1
    for i in range(len(trial)):
        by_trial[trial[i], -1] += is_scored[i]
    k, late_from = 0, len(stages) - max(len(stages) // 4, 1)
    for i in range(len(trial)):
        if not is_scored[i]:
            continue
        for row in range(len(sums)):
            if by_trial[trial[i], row]:
                share = by_trial[trial[i], row] / by_trial[trial[i], -1]
                sums[row, stages[k]] += share
                sums[row, LATE] += share * (k >= late_from)
                sums[row, OVERALL] += share
        k += 1


def trace_subject(task: Task, subject: Subject) -> Floats:
    """Return the real animal's curves (measures, stages + 2)."""
    run = subject.route[subject.regular], subject.reward[subject.regular]
    return Tracer(task, subject, commonest_routes(subject))(np.arange(subject.n_routes), *run)


def simulate_curves(
    model: Model,
    values: dict[str, float],
    followed: tuple[int, ...],
    n_runs: int,
    experiment: Experiment,
    seed: int,
) -> dict[str, list[list[float]]]:
    """Return the `Curves` of a model's free runs, as lists."""
    rng = np.random.default_rng(seed_for(seed, model.name))
    simulator = model.simulator(values, experiment)
    runs = (simulator.run(rng) for _ in range(n_runs))
    trace = Tracer(experiment.task, experiment.form, followed)
    traces = np.array([trace(run.slot, run.route, run.reward) for run in runs])
    # With this method, one more run falls within the band 95% of the time, given 39 or more.
    ends = np.percentile(traces, [2.5, 25, 75, 97.5], axis=0, method="weibull")
    curves = dict(zip(("low", "lower_quartile", "upper_quartile", "high"), ends, strict=True))
    curves |= {"simulated": traces.mean(axis=0), "error": traces.std(axis=0) / np.sqrt(n_runs)}
    return {name: curve.tolist() for name, curve in curves.items()}


def tabulate_curves(
    task: Task, subject: Subject, observed: Floats, expected: Floats, runs: Curves | None
) -> pd.DataFrame:
    """Return observed, predicted (a route at a time) and freely simulated shares, by stage."""
    followed, sizes = commonest_routes(subject), np.bincount(stages_of_training(subject.n_scored))
    predicted = np.vstack([np.full(len(sizes), np.nan), expected.T[list(followed)] / sizes])
    bands: dict[str, Any] = {
        name: runs[name][SUCCESS:, :LATE].ravel() if runs else np.nan
        for name in ("simulated", "low", "high")
    }
    measures = ["success rate", *(task.route_names[route] for route in followed)]
    return pd.DataFrame(
        {
            "measure": np.repeat(measures, len(sizes)),
            "route_number": np.tile(stage_middles(subject.n_scored), len(measures)),
            "observed": observed[SUCCESS:, :LATE].ravel(),
            "predicted": predicted.ravel(),
            **bands,
        }
    )


def stage_middles(n_routes: int) -> Floats:
    """Return the number of the middle route of each stage, counting from 1."""
    sizes = np.bincount(stages_of_training(n_routes))
    return np.cumsum(sizes) - (sizes - 1) / 2
