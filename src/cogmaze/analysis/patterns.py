"""The longest recurring pattern of routes early in training."""

import numpy as np

from cogmaze.data.subject import Subject

MAX_CYCLE = 6


def longest_pattern(subject: Subject, window: int) -> tuple[list[int], int]:
    """Return the cycle of routes repeated longest among the first `window`, and for how many.

    Only whole cycles count, two at least, and ties go to the shorter cycle. An irregular piece
    or a session's end breaks a run.
    """
    pieces = subject.scored[:window]
    routes = subject.route[pieces].tolist()
    breaks = (np.diff(pieces, prepend=0) > 1) | (np.diff(subject.session[pieces], prepend=0) > 0)
    stretch = np.cumsum(breaks).tolist()
    best: tuple[list[int], int] = ([], 0)
    for period in range(1, MAX_CYCLE + 1):
        n_repeated = 0
        for i in range(period, len(routes)):
            repeats = routes[i] == routes[i - period] and stretch[i] == stretch[i - period]
            n_repeated = n_repeated + 1 if repeats else 0
            length = (n_repeated // period + 1) * period
            if n_repeated >= period and length > best[1]:
                best = routes[i - n_repeated - period + 1 : i - n_repeated + 1], length
    # A cycle has no first route, so it is given in one order wherever the run began.
    cycle, length = best
    return min((cycle[i:] + cycle[:i] for i in range(len(cycle))), default=[]), length
