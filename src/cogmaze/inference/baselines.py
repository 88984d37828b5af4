"""Models that learn nothing, which any model of learning ought to beat."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from cogmaze.arrays import Floats
from cogmaze.data.subject import Subject
from cogmaze.engine.tape import find_situations
from cogmaze.task.representation import Representation, possible_histories, state_suffix
from cogmaze.task.task import Task

PSEUDOCOUNT = 0.5


class Baseline(NamedTuple):
    name: str
    n_params: int
    log_likelihood: float
    holdout_loss: float


def fit_baselines(
    task: Task, subject: Subject, n_training: int, rivals: Iterable[Representation]
) -> list[Baseline]:
    """Fit to the first `n_training` routes, and predict any that follow.

    `Fixed` is fitted once more for each longer memory, or cue, that one of the `rivals` has.
    """
    n_routes = np.array([len(routes) for routes in task.maze.routes_from])
    chance = -np.log(n_routes[subject.start[subject.scored]])
    baselines = [Baseline("Chance", 0, chance[:n_training].sum(), _loss(chance[n_training:]))]
    for memory, cued in sorted({(1, False), *((max(r.memory, 1), r.cued) for r in rivals)}):
        situations = find_situations(subject, memory, cued)
        situation = situations.before[subject.scored]
        keys = situation * len(task.maze.routes) + subject.route[subject.scored]
        _, case = np.unique(keys, return_inverse=True)
        taken = np.bincount(case[:n_training], minlength=case.max() + 1)[case]
        met = np.bincount(situation[:n_training], minlength=situation.max() + 1)[situation]
        fitted = np.log(taken[:n_training] / met[:n_training]).sum()
        predicted = np.log((taken + PSEUDOCOUNT) / (met + PSEUDOCOUNT * np.exp(-chance)))

        # Irregular pieces can make histories that no sequence of routes would.
        seen = situations.history[np.unique(situation[:n_training])].tolist()
        histories = {tuple(feeder for feeder in row if feeder >= 0) for row in seen}
        histories |= set(possible_histories(task.maze, memory))
        k = sum(n_routes[history[-1]] - 1 for history in histories)
        k *= len(task.cues) if cued else 1
        name = "Fixed" + state_suffix(memory, cued)
        baselines.append(Baseline(name, int(k), fitted, _loss(predicted[n_training:])))
    return baselines


def _loss(log_probabilities: Floats) -> float:
    return -float(log_probabilities.mean()) if len(log_probabilities) else np.nan
