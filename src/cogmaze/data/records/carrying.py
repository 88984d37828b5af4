"""Noticing that an animal was carried, in a task that does not say so."""

from collections.abc import Sequence

import numpy as np

from cogmaze.arrays import Bools, Ints
from cogmaze.data.diagnostics import Diagnostics
from cogmaze.data.subject import NOWHERE, Subject
from cogmaze.data.tables.roles import key
from cogmaze.errors import listing
from cogmaze.task.task import Task

FEWEST_TRIALS = 15
NEARLY_ALWAYS = 0.98


def ask_if_carried(
    task: Task, subjects: Sequence[Subject], source: str, diagnostics: Diagnostics
) -> None:
    """Report a problem if most subjects seem to have been carried between trials.

    Unless the task says so, each return to the start would be scored as the animal's choice.
    """
    signs = [sign for subject in subjects if (sign := _find_sign(task, subject))]
    if 2 * len(signs) > len(subjects):
        diagnostics.problem(
            f"{source}: {signs[0]}. Was the animal carried? If so, say in the task file where a "
            'trial ends, with goals = [...], or what counts trials, with carried = "trial". '
            "If it went by itself, write carried = false there."
        )


def _find_sign(task: Task, subject: Subject) -> str | None:
    """Describe the first sign that a subject was carried, or return None."""
    if "simulated" in subject.attributes:
        return None
    follows = np.diff(subject.session, prepend=-1) == 0
    is_jump = subject.is_jump
    after_reward = follows & np.roll(subject.reward > 0, 1)
    if _nearly_always(is_jump[after_reward]) and is_jump[~after_reward].mean() < 0.5:
        return "after each reward, the log jumps to a node that no route leads to"

    for column in (name for name in subject.columns if key(name).startswith("trial")):
        changes = follows & (np.diff(subject.column(task, column)[0], prepend=0) != 0)
        if _nearly_always(is_jump[changes]) and not _nearly_always(is_jump[~changes]):
            return f'whenever "{column}" changes, the log jumps to a node that no route leads to'
        if sign := _always_goes_back(task, subject, changes):
            return sign
    # With no trial column, suppose that each trial is one route, and every second piece a return.
    place = np.arange(len(follows)) - np.searchsorted(subject.session, subject.session)
    return _always_goes_back(task, subject, place % 2 == 1)


def _always_goes_back(task: Task, subject: Subject, is_return: Bools) -> str | None:
    """Describe the pattern, if the `is_return` pieces nearly always lead back unrewarded.

    That is a sign of carrying only if other routes leave the feeders where those pieces start.
    """
    maze = task.maze
    is_return = is_return & (subject.end != NOWHERE)
    goals, starts = (_commonest(each[is_return]) for each in (subject.start, subject.end))
    from_goal = np.isin(subject.start, goals) & (subject.end != NOWHERE)
    others = {maze.index[maze.routes[r][-1]] for goal in goals for r in maze.routes_from[goal]}
    goes_back = np.isin(subject.end, starts) & (subject.reward == 0)
    if (
        len(goals) > 1
        and not np.isin(starts, goals).any()
        and others - set(starts)
        and _nearly_always(goes_back[from_goal])
        and (subject.reward > 0).any()
    ):
        return (
            f"from {_names(task, goals)} the animal always goes back to {_names(task, starts)}, "
            "where it is never paid"
        )
    return None


def _commonest(feeders: Ints) -> Ints:
    """Return the distinct feeders, without those so rare that they may be logging errors."""
    return np.flatnonzero(np.bincount(feeders) > (1 - NEARLY_ALWAYS) * len(feeders))


def _nearly_always(flags: Bools) -> bool:
    return len(flags) >= FEWEST_TRIALS and bool(flags.mean() >= NEARLY_ALWAYS)


def _names(task: Task, feeders: Ints) -> str:
    return listing((task.maze.feeders[i] for i in feeders), 4).replace(", ", " or ")
