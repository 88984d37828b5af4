"""Finding each option's entry in a view.

Features are Python functions, so a kernel keeps their answers in a hash table, under a key made
of all that they read. When it meets a new key it returns, to be called again once that is known.
Entries are numbered as an animal meets them, so states that it never meets cost nothing.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cogmaze.arrays import Ints
from cogmaze.engine.decisions import NONE
from cogmaze.engine.kernels.walk import Log, Walk, action_at, begin_session, face, follow, is_over
from cogmaze.jit import as_int, inline, kernel

Entries = NDArray[np.int32]

UNMET = 0
"""The entry that stands for all those not met yet."""
UNKNOWN = -2
EMPTY = 0

FIRST_POSITION = 3
"""Position 0 holds NONE. Then each step has: how many entries have been met; how many distinct
ones are on offer; each option's entry, from the step's position on; and the distinct ones."""

READS = np.dtype(
    [
        ("identity", np.int64),  # among all the views that share the hash table
        ("n_feeders", np.int64),
        ("n_routes", np.int64),
        ("n_outcomes", np.int64),
        ("reads_previous", np.int64),
        ("reads_before_previous", np.int64),
        ("reads_visited", np.int64),
        ("first_column", np.int64),
        ("n_columns", np.int64),
        ("n_met", np.int64),
    ]
)


class Levels(NamedTuple):
    """What is known so far of the levels of some views."""

    views: np.ndarray
    keys: np.ndarray
    level: Ints
    """For each key: its level's number in its view, NONE for no entry, or UNKNOWN."""
    entry: Ints
    """For each view and level: this animal's entry, or UNMET."""
    question: Ints
    """(4,): the last look-up's view, number of options, previous action, and the one before."""
    answers: Ints
    """(options, 3): each option's slot in `keys`, whether its end was visited, and its action."""


def room_for(n_options: Any) -> Any:
    """Return how many positions a step with so many options takes among a view's entries."""
    return 2 * n_options + 2


_room_for = inline(room_for)


@inline
def enter(
    levels: Levels, walk: Walk, step: Any, previous: int, entries: Entries, is_real: bool
) -> bool:
    """Write a step's entries in each view. Return False if some level is not known yet.

    At a decision that is only being imagined, nothing counts as met.
    """
    before = walk.history[0].before_previous
    if not is_real:
        parent = walk.actions[previous].parent
        before = walk.history[0].previous if parent == NONE else parent
    for v in range(len(levels.views)):
        if step.n_options and not _look_up(levels, walk, v, step, previous, before):
            return False
        view = levels.views[v]
        row = entries[v]
        first = step.position
        distinct = first + step.n_options
        n_distinct = 0
        highest = NONE
        for rank in range(step.n_options):
            level = levels.level[levels.answers[rank, 0]]
            if is_real and level != NONE and levels.entry[v, level] == UNMET:
                view.n_met += 1
                levels.entry[v, level] = view.n_met
            entry = row[first + rank] = NONE if level == NONE else levels.entry[v, level]
            is_new = entry != NONE
            # An entry above all the earlier ones cannot repeat one of them.
            if entry <= highest:
                for i in range(n_distinct):
                    is_new &= row[distinct + i] != entry
            row[distinct + n_distinct] = entry
            n_distinct += is_new
            highest = max(highest, entry)
        row[first - 2] = view.n_met
        row[first - 1] = n_distinct
    return True


@inline
def _look_up(levels: Levels, walk: Walk, v: int, step: Any, previous: int, before: int) -> bool:
    """Find each option's slot in the hash table. Return whether all their levels are known."""
    view = levels.views[v]
    history = walk.history[0]
    key = _mix(np.uint64(view.identity), _identify(walk, previous) * view.reads_previous)
    if view.reads_before_previous:
        key = _mix(key, _identify(walk, before))
    for i in range(view.n_feeders):
        key = _mix(key, history.feeders[i])
    for i in range(view.n_routes):
        key = _mix(key, history.routes[i])
    for i in range(view.n_outcomes):
        key = _mix(key, history.outcomes[i])
    for i in range(view.first_column, view.first_column + view.n_columns):
        key = _mix(key, walk.cells[history.piece, i])
    is_known = True
    for rank in range(step.n_options):
        action = levels.answers[rank, 2] = action_at(walk, step, rank)
        end = walk.actions[action].end
        visited = view.reads_visited and walk.last_episode[end] == history.episode
        own_key = _mix(key, 2 * walk.actions[action].identity + visited)
        place = _find_or_insert(levels.keys, own_key | np.uint64(1))
        levels.answers[rank, 0] = place
        levels.answers[rank, 1] = visited
        is_known &= levels.level[place] != UNKNOWN
    levels.question[0] = v
    levels.question[1] = step.n_options
    levels.question[2] = previous
    levels.question[3] = before
    return is_known


@inline
def _identify(walk: Walk, action: int) -> int:
    return NONE if action == NONE else as_int(walk.actions[action].identity)


@inline
def _mix(key: Any, item: Any) -> Any:
    """Hash an item into a key. With 63 bits, two of a million keys collide once in 10^7 runs."""
    key = (key + np.uint64(0x632BE59BD9B4E019)) * np.uint64(0x9E3779B97F4A7C15) ^ np.uint64(item)
    key *= np.uint64(0xBF58476D1CE4E5B9)
    return key ^ (key >> np.uint64(32))


@inline
def _find_or_insert(keys: np.ndarray, key: Any) -> int:
    """Return a key's slot, inserting it if new, by linear probing. `len(keys)` is a power of 2."""
    place = as_int(key >> np.uint64(1)) & (len(keys) - 1)
    while keys[place] != key and keys[place] != EMPTY:
        place = (place + 1) & (len(keys) - 1)
    keys[place] = key
    return place


@kernel
def move_keys(keys: np.ndarray, level: Ints, new_keys: np.ndarray, new_level: Ints) -> None:
    """Rehash the keys and their levels into a larger table."""
    for place in range(len(keys)):
        if keys[place] != EMPTY:
            new_level[_find_or_insert(new_keys, keys[place])] = level[place]


@kernel
def record(
    levels: Levels, walk: Walk, log: Log, steps: np.ndarray, entries: Entries, t: int
) -> int:
    """Write a log's steps from number `t` on. Return the first that is not written yet."""
    history = walk.history[0]
    if t == 0:
        begin_session(walk, 0)
    while not is_over(walk):
        last = steps[t - 1]
        position = last.position + _room_for(last.n_options) if t else FIRST_POSITION
        face(walk, steps[t], history.decision, position)
        if not enter(levels, walk, steps[t], history.previous, entries, True):
            break
        follow(walk, log, steps[t])
        t += 1
    return t
