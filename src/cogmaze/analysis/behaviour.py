"""Plain measures of what an animal did, which need no model."""

import math

import numpy as np
import pandas as pd

from cogmaze.analysis.predictive import EARNED
from cogmaze.arrays import Bools, Floats, Ints
from cogmaze.data.subject import IRREGULAR, NOWHERE, Subject
from cogmaze.engine.protocol import logged_weights, outcome_odds
from cogmaze.task.barriers import first_of_choice
from cogmaze.task.task import Task
from cogmaze.terms import (
    CRITERION_CORRECT,
    CRITERION_TRIALS,
    ERRORS,
    IRREGULAR_SHARE,
    NEIGHBOURS,
    REFERENCE_ERRORS,
    STAY_BY_REWARD,
    STAY_BY_TRANSITION,
    SUCCESS_RATE,
    TIME_PER_ROUTE,
    WORKING_ERRORS,
)

STAYS = ("paid common", "paid rare", "unpaid common", "unpaid rare")
"""Whether a first choice was repeated, after each kind of trial."""


def measure_behaviour(task: Task, subject: Subject) -> dict[str, float]:
    """Return the means over a whole record's routes, as free runs are measured."""
    reward = subject.reward[subject.scored]
    means = {SUCCESS_RATE: (reward > 0).mean(), EARNED: reward.mean()}
    if (is_nearest := _to_neighbours(task)) is not None:
        means[NEIGHBOURS] = is_nearest[subject.route[subject.scored]].mean()
    return means


def measure_pieces(task: Task, subject: Subject) -> dict[str, Floats]:
    """Return each measure's value on each piece, which is NaN where the piece says nothing."""

    def on_scored(values: np.ndarray) -> Floats:
        spread = np.full(len(subject.route), np.nan)
        spread[subject.scored] = values[subject.scored]
        return spread

    is_paid = subject.reward > 0
    successes = _mark_successes(task, subject)
    measures = {SUCCESS_RATE: successes, EARNED: on_scored(subject.reward)}
    if task.file.rewards and task.file.rewards.once:
        is_reentry = find_reentries(task, subject)
        measures[WORKING_ERRORS] = is_reentry.astype(np.float64)
        # The log shows which arms were baited, even where that differs between animals.
        is_first_entry = ~is_reentry & (subject.end != NOWHERE) & ~subject.unscored
        measures[REFERENCE_ERRORS] = (is_first_entry & ~is_paid).astype(np.float64)
    if task.maze.chance:
        measures |= _measure_stays(task, subject)
    else:
        measures[ERRORS] = 1 - successes
    if subject.timing != "none" and subject.n_routes:
        durations = np.zeros(len(subject.route))
        first_edges = subject.edge_boundaries(task)[:-1]
        durations[subject.regular] = np.add.reduceat(subject.edge_duration, first_edges)
        measures[TIME_PER_ROUTE] = on_scored(durations)
    # A session may end in the middle of a route, through no fault of the animal's.
    is_whole = (subject.end != NOWHERE) | bool(task.file.trials)
    measures[IRREGULAR_SHARE] = np.where(is_whole, subject.route == IRREGULAR, np.nan)
    if (is_nearest := _to_neighbours(task)) is not None:
        measures[NEIGHBOURS] = on_scored(is_nearest[subject.route])
    return measures


def _mark_successes(task: Task, subject: Subject) -> Floats:
    """Return 1 for each scored route that paid, 0 for each that did not, and NaN for other pieces.

    A trial of several steps succeeds or fails as a whole, and is marked on its last scored route.
    """
    pieces = subject.scored
    is_paid = subject.reward[pieces] > 0
    if task.steps:
        pieces = _last_scored_of_each_trial(subject)
        is_paid = np.bincount(subject.episode, subject.reward)[subject.episode[pieces]] > 0
    successes = np.full(len(subject.route), np.nan)
    successes[pieces] = is_paid
    return successes


def _last_scored_of_each_trial(subject: Subject) -> Ints:
    is_last = np.diff(subject.episode[subject.scored], append=-1) != 0
    return np.asarray(subject.scored[is_last])


def _to_neighbours(task: Task) -> Bools | None:
    """Say which routes go to a nearest feeder, if the task has any that do not."""
    if task.file.trials or not task.positions.keys() >= set(task.maze.feeders):
        return None
    ends = [(task.positions[route[0]], task.positions[route[-1]]) for route in task.maze.routes]
    lengths = np.array([math.dist(*both) or np.inf for both in ends]).round(9)
    by_start = [lengths[list(routes)] for routes in task.maze.routes_from]
    is_nearest = np.concatenate([each == each.min(initial=np.inf) for each in by_start])
    return None if is_nearest[np.isfinite(lengths)].all() else is_nearest


def feeders_seen(task: Task, subject: Subject) -> Bools:
    """Return (pieces, feeders + 1): where the animal has been in this trial, as each one starts."""
    seen = np.zeros((len(subject.route), len(task.maze.feeders) + 1), np.bool_)
    for piece, start in enumerate(subject.start):
        if piece > 0 and not subject.ends_episode[piece - 1]:
            seen[piece] = seen[piece - 1]
        seen[piece, start] = True
    return seen


def find_reentries(task: Task, subject: Subject) -> Bools:
    """Say which pieces end at a feeder that the animal has already visited in this trial."""
    seen = feeders_seen(task, subject)
    return np.asarray(seen[np.arange(len(seen)), subject.end] & (subject.end != NOWHERE))


def pair_first_choices(task: Task, subject: Subject) -> tuple[Ints, Ints, Bools, Bools]:
    """Return the first piece of each trial that has another after it, and that of the other.

    With them come whether the first one's transition was rare, and whether its trial paid.
    """
    opens = np.flatnonzero(np.roll(subject.ends_episode, 1) & (subject.route != IRREGULAR))
    last = opens[:-1]
    this = opens[1:]
    counts = (subject.session[last] == subject.session[this]) & ~subject.unscored[this]
    last = last[counts]
    this = this[counts]
    choice = first_of_choice(task.maze)
    odds = outcome_odds(task, ((),), logged_weights(task, subject))[0]
    is_rare = odds[subject.route[last]] < 1 / np.bincount(choice)[choice[subject.route[last]]]
    was_paid = np.bincount(subject.episode, subject.reward)[subject.episode[last]] > 0
    return last, this, is_rare, was_paid


def _measure_stays(task: Task, subject: Subject) -> dict[str, Floats]:
    last, this, is_rare, was_paid = pair_first_choices(task, subject)
    choice = first_of_choice(task.maze)[subject.route]
    stays = np.full((len(STAYS), len(subject.route)), np.nan)
    stays[2 * ~was_paid + is_rare, this] = choice[this] == choice[last]
    return dict(zip(STAYS, stays, strict=True))


def with_effects_on_staying(means: pd.DataFrame) -> pd.DataFrame:
    """Replace the four shares of stays by the effects that mark model-free and model-based play."""
    if not means.columns.isin(STAYS).any():
        return means
    means = means.reindex(columns=means.columns.union(STAYS, sort=False))
    paid_common, paid_rare, unpaid_common, unpaid_rare = (means[name] for name in STAYS)
    after_common = paid_common - unpaid_common
    after_rare = paid_rare - unpaid_rare
    effects = {
        STAY_BY_REWARD: (after_common + after_rare) / 2,
        STAY_BY_TRANSITION: after_common - after_rare,
    }
    return means.drop(columns=list(STAYS)).assign(**effects)


def count_to_criterion(task: Task, subject: Subject, block: Ints) -> Floats:
    """Return, on the piece where each `block` of one rule is mastered, how many trials it took.

    That is when 8 of the last 10 have paid. A rule that is never mastered counts all its trials.
    """
    counts = np.full(len(subject.route), np.nan)
    pieces = subject.scored
    is_correct = subject.reward[pieces] > 0
    if task.is_carried:
        n_paid = np.bincount(subject.episode[pieces], is_correct)
        pieces = _last_scored_of_each_trial(subject)
        is_correct = n_paid[subject.episode[pieces]] > 0
    for own in np.split(np.arange(len(pieces)), np.flatnonzero(np.diff(block[pieces])) + 1):
        if len(own) >= CRITERION_TRIALS:
            recent = np.convolve(is_correct[own], np.ones(CRITERION_TRIALS), "valid")
            is_met = recent >= CRITERION_CORRECT
            count = CRITERION_TRIALS + is_met.argmax() if is_met.any() else len(own)
            counts[pieces[own[count - 1]]] = count
    return counts
