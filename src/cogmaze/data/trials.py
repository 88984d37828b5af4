"""From a row for each trial to a row for each node reached."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import pairwise

import numpy as np

from cogmaze.arrays import Bools, Ints
from cogmaze.data.cells import Codes, Column
from cogmaze.data.diagnostics import Diagnostics
from cogmaze.data.labels import NONE, read_words
from cogmaze.data.pieces import LOST, Visits
from cogmaze.data.sheet import Sheet
from cogmaze.task.steps import next_stops
from cogmaze.task.task import Task


def unfold_choices(trials: Visits) -> Visits:
    """Make each trial a walk from the start to the choice and back, where the reward is."""
    n_visits = 2 + trials.opens_session
    visits = trials[np.repeat(np.arange(len(n_visits)), n_visits)]
    at_choice: Bools = np.zeros(len(visits.node), np.bool_)
    at_choice[np.cumsum(n_visits) - 2] = True
    return replace(
        visits,
        node=np.where(at_choice, visits.node, 0),
        duration=np.where(at_choice, visits.duration, 0.0),
        reward=np.where(np.roll(at_choice, 1), visits.reward, 0.0),
    )


def unfold_steps(trials: Visits, walks: Ints) -> Visits:
    """Make each finished trial its walk. The steps share its time, and the last has its reward."""
    trials, n_steps = trials[trials.node != LOST], walks.shape[1]
    trial, step = np.divmod(np.arange(len(trials.node) * n_steps), n_steps)
    visits = trials[trial]
    return replace(
        visits,
        node=walks[visits.node, step],
        duration=visits.duration / (n_steps - 1),
        reward=np.where(step == n_steps - 1, visits.reward, 0.0),
        trial=trial,
    )


def read_walks(
    task: Task, sheet: Sheet, columns: Mapping[str, Column], diagnostics: Diagnostics
) -> tuple[Codes, Ints]:
    """Return each row's walk, or LOST if it was not finished, and each walk's nodes (rows)."""
    missed = ["?", *(task.file.trials.missed if task.file.trials else ())]
    words = {s.column: list(dict.fromkeys(s.words.values())) for s in task.steps if s.column}
    codes = [
        read_words(sheet, columns[c], task.name, known, diagnostics, none=missed, may_be_blank=True)
        for c, known in words.items()
    ]
    cases, case_of_row = np.unique(np.column_stack(codes), axis=0, return_inverse=True)
    walk, walks = np.full(len(cases), LOST), np.zeros((len(cases), len(task.steps)), np.int64)
    stops = next_stops(task.maze)
    for i in np.flatnonzero((cases != NONE).all(axis=1)):
        cells = {c: known[code] for (c, known), code in zip(words.items(), cases[i], strict=True)}
        nodes = [step.node(cells) for step in task.steps]
        if all(b in stops[a] for a, b in pairwise(nodes)):
            walk[i], walks[i] = i, [task.maze.index[node] for node in nodes]
        else:
            cause = (
                f'the task "{task.name}" has no way {", ".join(nodes)}. Mend the row or the task.'
            )
            diagnostics.problem_at(sheet, sheet.lines[case_of_row == i], cause)
    return walk[case_of_row], walks
