"""Chances of reward that wander from trial to trial, as in the two-step task."""

import numpy as np

from cogmaze.arrays import Bools, Floats, Ints
from cogmaze.task.rewards import Pieces
from cogmaze.task.schema import Drift
from cogmaze.task.task import Task

LEVELS_A_STEP, FEWEST_LEVELS, MOST_LEVELS = 2.5, 51, 501


def unlogged_chances(task: Task, subject: Pieces) -> list[str]:
    """Return the columns of drifting chances that a record leaves blank throughout."""
    rewards = task.file.rewards
    named = {payment.probability for payment in rewards.pay} if rewards and rewards.drift else ()
    return [
        column
        for place, column in enumerate(task.context_columns)
        if column in named and not any(context[place] for context in subject.contexts)
    ]


def draw_chances(
    drift: Drift, n_trials: int, tried: Ints, paid: Bools, rng: np.random.Generator
) -> Floats:
    """Draw a walk, given whether it `paid` on the trials when it was `tried`.

    This is forward filtering and backward sampling, on a grid of chances.
    """
    n_levels = 1 + round(LEVELS_A_STEP * (drift.high - drift.low) / drift.step)
    levels = np.linspace(drift.low, drift.high, min(max(n_levels, FEWEST_LEVELS), MOST_LEVELS))
    images = (levels, 2 * drift.low - levels, 2 * drift.high - levels)
    moves = sum(np.exp(-0.5 * ((levels[:, None] - each) / drift.step) ** 2) for each in images)
    moves = moves / np.sum(moves, axis=1, keepdims=True) + 1e-300
    beliefs = np.ones((n_trials, len(levels)))
    np.multiply.at(beliefs, tried, np.where(paid[:, None], levels, 1 - levels))
    for t in range(n_trials):
        beliefs[t] *= beliefs[t - 1] @ moves if t else 1
        beliefs[t] /= beliefs[t].sum()
    walk = np.empty(n_trials, np.int64)
    for t, uniform in zip(reversed(range(n_trials)), rng.random(n_trials), strict=True):
        odds = np.cumsum(beliefs[t] * (moves[:, walk[t + 1]] if t + 1 < n_trials else 1))
        walk[t] = np.searchsorted(odds, uniform * odds[-1])
    return levels[walk]
