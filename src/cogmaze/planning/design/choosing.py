"""From the verdicts on simulated animals to a forecast, and to the choice of a protocol."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from cogmaze.planning.design.search import least_earned
from cogmaze.study.claims.verdicts import NO, YES
from cogmaze.study.thresholds import THRESHOLDS

CURRENT = "current"
BEST = "best"
UNPROVEN = "unproven"
"""The winner among the new protocols is unproven unless it clearly beats the current one."""
WANTED = 0.8
"""Training is long enough once it settles the claim so often."""


def grade(animals: pd.DataFrame) -> pd.DataFrame:
    """Add whether each verdict is right or wrong, and its `worth`: 1, -1, or 0 if it is unclear."""
    truth = animals["holds"].map({True: YES, False: NO})
    is_right = animals["verdict"] == truth
    is_wrong = animals["verdict"].isin([YES, NO]) & ~is_right
    return animals.assign(settled=is_right, wrong=is_wrong, worth=1 * is_right - 1 * is_wrong)


def summarise(animals: pd.DataFrame) -> dict[str, Any]:
    """Return the forecast for one design and length of training."""
    count = len(animals)
    low, high = _test_binomial(int(animals["settled"].sum()), count).proportion_ci(method="wilson")
    by_side = animals.groupby("holds")["settled"].mean()
    return {
        "routes": round(animals["routes"].mean()),
        "settled": animals["settled"].mean(),
        "low": low,
        "high": high,
        "wrong": animals["wrong"].mean(),
        "settled_if_true": by_side.get(True),
        "settled_if_false": by_side.get(False),
        "earned": least_earned(animals),
        "simulations": count,
    }


def simplest_of_the_best(animals: pd.DataFrame, designs: Sequence[str]) -> str:
    """Return the first of some designs that is within one standard error of the best of them."""
    worth = animals.pivot_table("worth", ["sessions", "animal"], "design")[list(designs)]
    behind = worth.rsub(worth[worth.mean().idxmax()], axis=0)
    return str((behind.mean() <= behind.sem()).idxmax())


def beats_current(animals: pd.DataFrame, design: str, n_finalists: int) -> bool:
    """Say whether more animals do better under a design than do worse, by a one-sided sign test.

    The design was picked on some of these animals, so Bonferroni's correction covers its rivals.
    """
    worth = animals.pivot_table("worth", ["sessions", "animal"], "design")
    gain = (worth[design] - worth[CURRENT]).dropna()
    n_better = int((gain > 0).sum())
    n_changed = int((gain != 0).sum())
    if not n_changed:
        return False
    test = _test_binomial(n_better, n_changed, alternative="greater")
    return bool(test.pvalue * n_finalists < THRESHOLDS.significance)


def advise_sessions(table: pd.DataFrame, limit: float) -> int:
    """Return the shortest training that is enough under the best protocol, or else the longest.

    Animals earn less early on, so a short training may break a limit that a long one keeps.
    """
    allowed = table[(table["design"] == BEST) & (table["earned"] >= limit)]
    enough = allowed["sessions"][allowed["settled"] >= WANTED]
    return int(min(enough, default=allowed["sessions"].max()))


def _test_binomial(k: int, n: int, alternative: str = "two-sided") -> Any:
    # Every report imports this module, and `scipy.stats` takes a quarter of a second.
    from scipy.stats import binomtest

    return binomtest(k, n, alternative=alternative)
