"""The predictive check: does a fitted model, left to run freely, behave as the animal did?"""

from typing import Any

import numpy as np
import pandas as pd

from cogmaze.analysis.timecourse import stages_of_training
from cogmaze.arrays import Floats, Ints
from cogmaze.checksum import seed_for
from cogmaze.data.subject import Subject
from cogmaze.engine.model import Model
from cogmaze.engine.simulation import run_freely
from cogmaze.engine.terms import BIAS_PREFIX, SWITCHED_OFF
from cogmaze.engine.world import Experiment
from cogmaze.task.task import Task

N_RUNS = 100
N_RIVAL_RUNS = 20
MAX_ROUTES_FOLLOWED = 6
SUCCESS = "success rate"
# A difference must exceed this, as well as lie outside the band, to count as a disagreement.
NEGLIGIBLE = 0.05
MAX_STAGES_OUTSIDE = 0.25


def commonest_routes(subject: Subject) -> tuple[int, ...]:
    counts = np.bincount(subject.route[subject.scored])
    ranked = np.argsort(-counts, kind="stable")[:MAX_ROUTES_FOLLOWED]
    return tuple(int(route) for route in ranked if counts[route])


def at_random(values: dict[str, float]) -> dict[str, float]:
    """Return parameters under which a model picks evenly among its options."""
    flat = {name: 0.0 for name in values if name.startswith(BIAS_PREFIX)}
    return values | flat | SWITCHED_OFF | {"inverse_temperature": 0.0}


def _shares(route: Ints, rewarded: np.ndarray, followed: tuple[int, ...]) -> Floats:
    """Return the success rate and each followed route's share (rows) at each stage (columns)."""
    stage = stages_of_training(len(route))
    happened = (rewarded, *(route == each for each in followed))
    return np.array([np.bincount(stage, row) for row in happened]) / np.bincount(stage)


def simulate_curves(
    model: Model,
    values: dict[str, float],
    followed: tuple[int, ...],
    n_runs: int,
    experiment: Experiment,
    seed: int,
) -> dict[str, list[list[float]]]:
    """Return the mean and 95% band of `_shares`, with all of training as one more stage."""
    rng = np.random.default_rng(seed_for(seed, model.name))
    runs = (run_freely(model, values, experiment, rng) for _ in range(n_runs))
    shares = np.array([_shares(run.route, run.rewarded, followed) for run in runs])
    shares = np.concatenate([shares, shares.mean(axis=2, keepdims=True)], axis=2)
    low, high = np.percentile(shares, [2.5, 97.5], axis=0)
    return {"simulated": shares.mean(axis=0).tolist(), "low": low.tolist(), "high": high.tolist()}


def tabulate_curves(
    task: Task, subject: Subject, expected: Floats, simulated: dict[str, Any] | None
) -> pd.DataFrame:
    """Return observed, predicted (a route at a time) and freely simulated shares, by stage."""
    followed, scored = commonest_routes(subject), subject.scored
    observed = _shares(subject.route[scored], subject.reward[scored] > 0, followed)
    sizes = np.bincount(stages_of_training(subject.n_routes))
    predicted = np.vstack([np.full(len(sizes), np.nan), expected.T[list(followed)] / sizes])
    bands = {
        name: np.array(simulated[name])[:, :-1].ravel() if simulated else np.nan
        for name in ("simulated", "low", "high")
    }
    return pd.DataFrame(
        {
            "subject": subject.name,
            "measure": np.repeat([SUCCESS, *(task.route_names[r] for r in followed)], len(sizes)),
            "route_number": np.tile(stage_middles(subject.n_routes), len(observed)),
            "observed": observed.ravel(),
            "predicted": predicted.ravel(),
            **bands,
        }
    )


def stage_middles(n_routes: int) -> Floats:
    sizes = np.bincount(stages_of_training(n_routes))
    return np.cumsum(sizes) - (sizes - 1) / 2


def judge(curves: pd.DataFrame, simulated: dict[str, Any], chance: float) -> dict[str, Any]:
    """Say whether free runs agree with the animal, and whether they learn the task as it did.

    A model has not learnt if, in the last quarter of training, it gains less than half as much
    over `chance` as the animal did.
    """
    overall = curves.groupby("measure", sort=False)["observed"].mean()
    mean, low, high = (np.array(simulated[name])[:, -1] for name in ("simulated", "low", "high"))
    misfit = (np.abs(overall - mean) > NEGLIGIBLE) & ((overall < low) | (overall > high))

    success = curves[curves["measure"] == SUCCESS]
    outside = 1 - success["observed"].between(success["low"], success["high"]).mean()
    late = success[["observed", "simulated"]].tail(max(len(success) // 4, 1)).mean()
    gain = late - chance
    # Where rewards are rare, doubling them is learning too.
    clear_gain = min(2 * NEGLIGIBLE, chance + 0.01)
    agrees = not (misfit[SUCCESS] or outside > MAX_STAGES_OUTSIDE)
    animal_learns = bool(gain["observed"] > clear_gain)
    lags_far_behind = gain["simulated"] < gain["observed"] / 2
    return {
        "observed_success": overall[SUCCESS],
        "simulated_success": mean[0],
        "simulated_low": low[0],
        "simulated_high": high[0],
        "observed_late_success": late["observed"],
        "simulated_late_success": late["simulated"],
        "chance_success": chance,
        "stages_outside_band": outside,
        "success_agrees": agrees,
        "routes_that_disagree": ", ".join(overall.index[1:][misfit.iloc[1:]]),
        "animal_learns": animal_learns,
        "fails_to_learn": bool(animal_learns and lags_far_behind and not agrees),
    }
