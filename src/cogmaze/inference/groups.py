"""Comparing groups of subjects, by permuting their labels."""

import math
from collections.abc import Callable
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from cogmaze.arrays import Floats

MIN_PERMUTATIONS = 4999
# So that the smallest possible p is still 0.02 after Holm's correction.
PERMUTATIONS_A_TEST = 100
N_BOOTSTRAPS = 2000
NEGLIGIBLE_SHARE = 0.1
"""Weak evidence alone shifts a subject's membership of a family by a few hundredths."""


def compare_groups(
    design: pd.DataFrame,
    shares: pd.DataFrame,
    measures: pd.DataFrame,
    ties: pd.DataFrame,
    seed: int,
) -> pd.DataFrame:
    """Return a test of each column for each pair of groups. All rows are by subject.

    Parameters
    ----------
    design
        The columns group and stratum.
    shares
        Compared by their means. The columns are (kind, measure).
    measures, ties
        Compared by their medians, and by the ranks of the same values rounded so that those
        which differ negligibly are equal.
    """
    rng, rows = np.random.default_rng(seed), []
    pairs = list(combinations(sorted(design["group"].unique()), 2))
    n_tests = len(pairs) * (shares.shape[1] + measures.shape[1])
    n_permutations = max(MIN_PERMUTATIONS, PERMUTATIONS_A_TEST * n_tests)
    for a, b in pairs:
        pair = _Pair(design, a, b, n_permutations, rng)
        found = {key: pair.test_means(shares[key].to_numpy()) for key in shares}
        floors = dict.fromkeys(found, pair.lowest_possible_p)
        for key in measures:
            # Subjects that lack a measure are left out of its test alone.
            if (known := measures[key].notna()).all():
                own = pair
            elif {a, b} <= set(design["group"][known]):
                own = _Pair(design[known], a, b, n_permutations, rng)
            else:
                continue
            found[key] = own.test_ranks(measures[key][known].to_numpy(), ties[key][known])
            floors[key] = own.lowest_possible_p
        rows += [
            {"kind": kind, "measure": measure, "group_a": a, "group_b": b}
            | test
            | {"lowest_possible_p": floors[kind, measure]}
            for (kind, measure), test in found.items()
        ]
    tests = pd.DataFrame(rows)
    tests["p_holm"] = holm(tests["p_value"]) if len(tests) else []
    return tests.assign(permutations=n_permutations)


def holm(p_values: pd.Series) -> Floats:
    order = np.argsort(p_values.to_numpy(), kind="stable")
    scaled = p_values.to_numpy()[order] * np.arange(len(order), 0, -1)
    return np.maximum.accumulate(scaled).clip(max=1)[order.argsort()]


class _Pair:
    """Two groups, with the permutations and bootstrap samples that all their tests share."""

    def __init__(
        self, design: pd.DataFrame, a: str, b: str, n_permutations: int, rng: np.random.Generator
    ) -> None:
        self.either = design["group"].isin([a, b]).to_numpy()
        self.in_b = (design["group"] == b).to_numpy()[self.either]
        strata = design["stratum"][self.either]
        # The first row holds the true labels.
        shuffled = np.tile(self.in_b, (1 + n_permutations, 1))
        n_labellings = 1
        for stratum in strata.unique():
            members = (strata == stratum).to_numpy()
            shuffled[1:, members] = rng.permuted(shuffled[1:, members], axis=1)
            n_labellings *= math.comb(members.sum(), self.in_b[members].sum())
        self.contrasts = np.where(shuffled, 1 / self.in_b.sum(), -1 / (~self.in_b).sum())
        self.lowest_possible_p = 2 / max(min(n_labellings, 1 + n_permutations), 2)
        self.drawn = [
            rng.choice(np.flatnonzero(members), (N_BOOTSTRAPS, members.sum()))
            for members in (~self.in_b, self.in_b)
        ]

    def test_means(self, values: Floats) -> dict[str, float]:
        """Test whether the means differ by more than is negligible."""
        values = values[self.either]
        return self._test(values, np.mean, self.contrasts @ values, NEGLIGIBLE_SHARE, np.nan)

    def test_ranks(self, values: Floats, rounded: pd.Series) -> dict[str, float]:
        """Compare by ranks and medians, since estimates are skewed and may sit on bounds."""
        ranks = rounded[self.either].rank().to_numpy()
        deltas = 2 * (self.contrasts @ ranks) / len(ranks)
        return self._test(values[self.either], np.median, deltas, 0, deltas[0])

    def _test(
        self,
        values: Floats,
        centre: Callable[..., Any],
        permuted: Floats,
        negligible: float,
        delta: float,
    ) -> dict[str, float]:
        # Within unbalanced strata the null need not centre on 0, so each tail is counted apart.
        tails = [(sign * (permuted - permuted[0]) >= -negligible - 1e-9).mean() for sign in (1, -1)]
        a, b = centre(values[~self.in_b]), centre(values[self.in_b])
        drawn_a, drawn_b = (centre(values[drawn], axis=1) for drawn in self.drawn)
        low, high = np.percentile(drawn_b - drawn_a, [2.5, 97.5])
        return {
            "value_a": a,
            "value_b": b,
            "difference": b - a,
            "ci_low": low,
            "ci_high": high,
            "cliffs_delta": delta,
            "p_value": min(2 * min(tails), 1.0),
        }
