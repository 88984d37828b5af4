"""How an animal's earnings stand between those of chance and of the best policy, early and late."""

import numpy as np
from scipy.special import stdtr

from cogmaze.arrays import Floats, Ints

SHORTEST_RULE = 20
EARLY_SHARE = 0.15
MOST_EARLY = 100
LATE_FROM = 0.25
N_BATCHES = 16
N_SHUFFLES = 1999


def measure_improvement(
    earned: Floats, chance: Floats, best: Floats, rule: Ints, trial: Ints | None = None
) -> dict[str, float]:
    """Compare the routes that come early under each reward rule with those that come late.

    All arguments are by route, and `trial` is given where the animal is carried. The p values
    are one-sided.
    """
    starts = lasting_changes(rule)
    lengths = np.diff(starts, append=len(rule))
    since = np.arange(len(rule)) - np.repeat(starts, lengths)
    length = np.repeat(lengths, lengths)
    # Where every route pays alike there is nothing to get better at.
    counts = best - chance > 1e-9
    early = counts & (since < np.minimum(EARLY_SHARE * length, MOST_EARLY))
    late = counts & (since >= LATE_FROM * length)
    if min(early.sum(), late.sum()) < 2:
        return {}
    gain = earned - chance
    first = _estimate(gain[early])
    last = _estimate(gain[late])
    # One rule that is never mastered should not hide the others, so each is also tested alone.
    rules, n_late = np.unique(rule[late], return_counts=True)
    alone = [late & (rule == each) for each in rules[n_late >= SHORTEST_RULE] if len(rules) > 1]
    above = [_exceeds(_estimate(gain[routes]), (0.0, 0.0, 1)) for routes in (late, *alone)]
    if trial is None:
        rise = _exceeds(last, first)
    else:
        rise = _trend(gain[counts], trial[counts], trial[np.repeat(starts, lengths)][counts])
    return {
        "early_reward": earned[early].mean(),
        "late_reward": earned[late].mean(),
        "chance_reward": chance[late].mean(),
        "best_reward": best[late].mean(),
        "share_of_best": last[0] / (best - chance)[late].mean(),
        "above_chance_p": min(min(above) * len(above), 1),
        "rise_p": rise,
    }


def lasting_changes(rule: Ints, shortest: int = SHORTEST_RULE) -> Ints:
    """Return 0, and where each rule begins that lasts, as a drifting chance does not."""
    if not rules_last(rule, shortest):
        return np.zeros(1, np.int64)
    starts, lengths = _find_runs(rule)
    return np.union1d(0, starts[lengths >= shortest])


def rules_last(rule: Ints, shortest: int) -> bool:
    """Say whether most of a record lies in long runs of one rule.

    A column that is drawn afresh for each trial, such as the cued side, has a few by chance.
    """
    _, lengths = _find_runs(rule)
    return bool(2 * lengths[lengths >= shortest].sum() > len(rule))


def _find_runs(rule: Ints) -> tuple[Ints, Ints]:
    """Return where each run of one rule starts, and its length."""
    starts = np.flatnonzero(np.diff(rule, prepend=-1))
    return starts, np.diff(starts, append=len(rule))


def _trend(gain: Floats, trial: Ints, first_of_rule: Ints) -> float:
    """Return the p of a rise with the logarithm of the trials under a rule, by shuffling trials.

    These experiments are short, and learnt within a few trials, which early and late would blur.
    """
    trials, firsts, which = np.unique(trial, return_index=True, return_inverse=True)
    means = np.bincount(which, gain) / np.bincount(which)
    weights = np.log1p(trials - first_of_rule[firsts])
    rng = np.random.default_rng(0)
    shuffled = np.array([rng.permutation(means) @ weights for _ in range(N_SHUFFLES)])
    return (1 + np.count_nonzero(shuffled >= means @ weights - 1e-9)) / (1 + N_SHUFFLES)


def _estimate(series: Floats) -> tuple[float, float, int]:
    """Return a mean, its variance and degrees of freedom; from batches, as choices come in runs."""
    batches = [batch.mean() for batch in np.array_split(series, min(N_BATCHES, len(series)))]
    return series.mean(), np.var(batches, ddof=1) / len(batches), len(batches) - 1


def _exceeds(a: tuple[float, float, int], b: tuple[float, float, int]) -> float:
    """Return Welch's p for the first mean being the larger."""
    if (variance := a[1] + b[1]) < 1e-20:
        return float(a[0] <= b[0] + 1e-9)
    freedom = variance**2 / (a[1] ** 2 / a[2] + b[1] ** 2 / b[2])
    return float(stdtr(freedom, (b[0] - a[0]) / np.sqrt(variance)))
