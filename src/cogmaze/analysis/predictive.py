"""The predictive check: what a fitted model does when run freely, beside what the animal did."""

from typing import Any

import numpy as np
import pandas as pd

from cogmaze.analysis.timecourse import stages_of_training
from cogmaze.arrays import Floats, Ints
from cogmaze.checksum import seed_for
from cogmaze.data.subject import Subject
from cogmaze.engine.experiment import Experiment
from cogmaze.models.model import Model
from cogmaze.task.task import Task

N_RUNS = 100
N_RIVAL_RUNS = 10
MAX_ROUTES_FOLLOWED = 6

REWARD, SUCCESS = range(2)
"""The first rows of a curve. Each followed route's share comes after them."""
LATE, OVERALL = -2, -1
"""The last columns: after the stages of training come its last quarter, and all of it."""

Curves = dict[str, Floats]
"""The "simulated" mean, and the "low" and "high" ends of the 95% band."""


def commonest_routes(subject: Subject) -> tuple[int, ...]:
    counts = np.bincount(subject.route[subject.regular])
    ranked = np.argsort(-counts, kind="stable")[:MAX_ROUTES_FOLLOWED]
    return tuple(int(route) for route in ranked if counts[route])


def by_stage(*series: np.ndarray) -> Floats:
    """Return the mean of each series (rows) at each stage, then LATE and OVERALL (columns)."""
    rows = np.array(series, dtype=np.float64)
    sizes = np.bincount(stages_of_training(rows.shape[1]))
    stages = np.add.reduceat(rows, np.cumsum(sizes) - sizes, axis=1) / sizes
    late = rows[:, -max(rows.shape[1] // 4, 1) :]
    return np.column_stack([stages, late.mean(axis=1), rows.mean(axis=1)])


def trace(route: Ints, reward: Floats, followed: tuple[int, ...]) -> Floats:
    return by_stage(reward, reward > 0, *(route == each for each in followed))


def simulate_curves(
    model: Model,
    values: dict[str, float],
    followed: tuple[int, ...],
    n_runs: int,
    experiment: Experiment,
    seed: int,
) -> dict[str, list[list[float]]]:
    """Return the `Curves` of a model's free runs, as lists."""
    rng, simulator = (
        np.random.default_rng(seed_for(seed, model.name)),
        model.simulator(values, experiment),
    )
    runs = (simulator.run(rng) for _ in range(n_runs))
    traces = np.array([trace(run.route, run.reward, followed) for run in runs])
    low, high = np.percentile(traces, [2.5, 97.5], axis=0)
    return {"simulated": traces.mean(axis=0).tolist(), "low": low.tolist(), "high": high.tolist()}


def tabulate_curves(
    task: Task, subject: Subject, observed: Floats, expected: Floats, runs: Curves | None
) -> pd.DataFrame:
    """Return observed, predicted (a route at a time) and freely simulated shares, by stage."""
    followed, sizes = commonest_routes(subject), np.bincount(stages_of_training(subject.n_routes))
    predicted = np.vstack([np.full(len(sizes), np.nan), expected.T[list(followed)] / sizes])
    bands: dict[str, Any] = {
        name: runs[name][SUCCESS:, :LATE].ravel() if runs else np.nan
        for name in ("simulated", "low", "high")
    }
    measures = ["success rate", *(task.route_names[route] for route in followed)]
    return pd.DataFrame(
        {
            "subject": subject.name,
            "measure": np.repeat(measures, len(sizes)),
            "route_number": np.tile(stage_middles(subject.n_routes), len(measures)),
            "observed": observed[SUCCESS:, :LATE].ravel(),
            "predicted": predicted.ravel(),
            **bands,
        }
    )


def stage_middles(n_routes: int) -> Floats:
    sizes = np.bincount(stages_of_training(n_routes))
    return np.cumsum(sizes) - (sizes - 1) / 2
