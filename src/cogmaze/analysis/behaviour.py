"""Plain measures of what an animal did, which need no model."""

import math

import numpy as np

from cogmaze.analysis.predictive import EARNED
from cogmaze.data.subject import Subject
from cogmaze.task.task import Task


def measure_behaviour(task: Task, subject: Subject) -> dict[str, float]:
    reward, routes = subject.reward[subject.scored], subject.route[subject.scored]
    found = {"success rate": (reward > 0).mean(), EARNED: reward.mean()}
    if not task.file.trials and task.positions.keys() >= set(task.maze.feeders):
        ends = [(task.positions[route[0]], task.positions[route[-1]]) for route in task.maze.routes]
        lengths = np.array([math.dist(*both) or np.inf for both in ends]).round(9)
        is_nearest = np.concatenate(
            [
                each == each.min(initial=np.inf)
                for each in (lengths[list(rs)] for rs in task.maze.routes_from)
            ]
        )
        if not is_nearest[np.isfinite(lengths)].all():
            found["share of routes to a neighbouring feeder"] = is_nearest[routes].mean()
    return found
