"""The tape: one subject's choices under one representation, as flat arrays ready to replay."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from cogmaze.arrays import Ints, boundaries, ranges
from cogmaze.data.subject import Subject
from cogmaze.engine.chart import NONE, Options, draw_chart, lay_out_options
from cogmaze.task.representation import Representation
from cogmaze.task.task import Task

CHOICE = np.dtype(
    [
        ("option", np.uint32),
        ("first", np.uint32),  # the options chosen from are range(first, stop)
        ("stop", np.uint32),
        ("ahead_first", np.uint32),  # the next state's options; none if the episode is over
        ("ahead_stop", np.uint32),
        ("ends_episode", np.bool_),  # true of its last scored choice
        ("duration", np.float64),
        ("reward", np.float64),
    ],
    align=True,
)


class Tape(NamedTuple):
    choices: np.ndarray
    session_boundaries: Ints
    route_boundaries: Ints
    """Where each scored route's choices start, and where the last one's stop."""
    options: Options


class Situations(NamedTuple):
    """The distinct (history, cue) that a subject met, and those that each piece lay between."""

    history: Ints
    """A row for each situation, the latest feeder last, with NONE in front of a short history."""
    cue: Ints
    before: Ints
    after: Ints


@lru_cache(maxsize=16)
def find_situations(subject: Subject, memory: int, cued: bool) -> Situations:
    n_pieces, length = len(subject.session), max(memory, 1)
    before = np.full((n_pieces, length + 1), NONE)
    for lag in range(min(length, n_pieces)):
        same_session = subject.session[lag:] == subject.session[: n_pieces - lag]
        before[lag:, -2 - lag] = np.where(same_session, subject.start[: n_pieces - lag], NONE)
    before[:, -1] = subject.cue if cued else 0
    # Within a session each piece ends where the next begins. After its last, nothing lies ahead.
    base = int(before.max()) + 2
    keys = (before + 1) @ base ** np.arange(length, -1, -1)
    _, example, situation = np.unique(keys, return_index=True, return_inverse=True)
    continues = np.diff(subject.session, append=-1) == 0
    after = np.where(continues, np.roll(situation, -1), NONE)
    return Situations(before[example, :-1], before[example, -1], situation, after)


@lru_cache(maxsize=32)
def record_tape(task: Task, subject: Subject, representation: Representation, carry: bool) -> Tape:
    """Cut a subject's routes into choices. With `carry`, value looks past an episode's end."""
    chart = draw_chart(task.maze, representation.places)
    situations = find_situations(subject, representation.memory, representation.cued)
    options = lay_out_options(
        chart, situations.history[:, -1], situations.cue, representation.memory
    )
    routes = subject.route[subject.scored]
    n_actions = np.diff(chart.route_boundaries)[routes]
    slot = chart.route_slots[ranges(chart.route_boundaries[routes], n_actions)]
    piece = np.repeat(subject.scored, n_actions)
    shift = options.shift[situations.before[piece]]

    choices = np.zeros(len(slot), dtype=CHOICE)
    choices["option"] = slot + shift
    choices["first"] = chart.slots.first[slot] + shift
    choices["stop"] = chart.slots.stop[slot] + shift

    onward, after = chart.slots.onward[slot], situations.after[piece]
    at_feeder = onward == NONE
    onward = np.where(at_feeder, chart.feeder_slots[subject.end[piece]], onward)
    shift = np.where(at_feeder, options.shift[after], shift)
    # The animal has no use for the next feeder's value once its episode is over.
    looks_ahead = ~at_feeder | (after != NONE if carry else ~subject.ends_episode[piece])
    choices["ahead_first"] = looks_ahead * (onward + shift)
    choices["ahead_stop"] = looks_ahead * (chart.slots.stop[onward] + shift)

    choices["ends_episode"] = np.diff(subject.episode[piece], append=-1) != 0
    first_edges = boundaries(chart.slots.n_edges[slot])[:-1]
    choices["duration"] = np.add.reduceat(subject.edge_duration, first_edges)
    choices["reward"] = np.add.reduceat(subject.edge_reward, first_edges)
    sessions = np.searchsorted(subject.session[piece], np.arange(len(subject.sessions) + 1))
    return Tape(choices, sessions, boundaries(n_actions), options)
