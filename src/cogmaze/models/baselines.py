"""Models that learn nothing and need no optimiser: `Chance` and `Fixed`."""

from collections.abc import Iterable
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from cogmaze.arrays import Bools, Floats
from cogmaze.data.subject import Subject
from cogmaze.engine.decisions import NONE
from cogmaze.engine.tape import record_view
from cogmaze.task.representation import state_view, view_suffix
from cogmaze.task.task import Task
from cogmaze.task.views import View

PSEUDOCOUNT = 0.5


class Baseline(NamedTuple):
    name: str
    n_params: int
    log_likelihood: float
    holdout_loss: float


def fit_baselines(
    task: Task, subject: Subject, training: Bools, rivals: Iterable[View]
) -> list[Baseline]:
    """Fit to those scored routes that are for `training`, and predict any others.

    `Fixed` is fitted once more for each longer memory, or cue, that one of the `rivals` has.
    """
    n_routes = np.array([len(routes) for routes in task.maze.routes_from])
    chance = -np.log(n_routes[subject.start[subject.scored]])
    baselines = [Baseline("Chance", 0, chance[training].sum(), _loss(chance[~training]))]
    for memory, cued in sorted({(1, False), *((max(v.memory, 1), bool(v.cue)) for v in rivals)}):
        view = state_view(task, memory, cued)
        steps, entries, levels = record_view(task, subject, frozenset(), view)
        steps = steps[steps["chosen"] != NONE][subject.is_scored]
        # A state is known by the entry of its first option.
        state, case = entries[steps["position"]], entries[steps["position"] + steps["chosen"]]
        taken = np.bincount(case[training], minlength=case.max() + 1)[case]
        met = np.bincount(state[training], minlength=state.max() + 1)[state]
        fitted = np.log(taken[training] / met[training]).sum()
        predicted = np.log((taken + PSEUDOCOUNT) / (met + PSEUDOCOUNT * np.exp(-chance)))
        k = _count_parameters(task, memory, (levels[i - 1][0] for i in np.unique(state[training])))
        k *= len(task.cues) if cued else 1
        baselines.append(
            Baseline("Fixed" + view_suffix(view), k, fitted, _loss(predicted[~training]))
        )
    return baselines


def _count_parameters(task: Task, memory: int, walks: Iterable[Any]) -> int:
    """Return Σ (routes - 1) over every history that routes can make, and any other in `walks`."""
    maze = task.maze
    joins = np.zeros((len(maze.feeders),) * 2)
    for route in maze.routes:
        joins[maze.index[route[0]], maze.index[route[-1]]] = 1
    ending_at = of_this_length = np.ones(len(joins))
    for _ in range(memory - 1):
        of_this_length = of_this_length @ joins
        ending_at = ending_at + of_this_length
    # Irregular pieces can make histories that no sequence of routes would.
    for history in {tuple(maze.index[n] for n in walk[:-1] if maze.is_feeder(n)) for walk in walks}:
        ending_at[history[-1]] += not all(joins[step] for step in pairwise(history))
    return int(ending_at @ [len(routes) - 1 for routes in maze.routes_from])


def _loss(log_probabilities: Floats) -> float:
    return -float(log_probabilities.mean()) if len(log_probabilities) else np.nan
