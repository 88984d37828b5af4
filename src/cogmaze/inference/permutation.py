"""A permutation test of one contrast in a linear model, and a robust estimate of its size.

This is the procedure of Freedman and Lane (1983), as set out by Winkler and colleagues (2014,
Permutation inference for the general linear model). For y = Xb + Zc + e and the hypothesis b = 0:

1. Regress y on the nuisance columns Z alone, and keep the residuals.
2. Permute those within strata, and regress them on X and Z.
3. Compare the statistic of b in the true order with its values in the permuted ones.

With two groups and nothing else, that is the same as permuting the labels.
"""

import math
from collections import Counter
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.linalg import orth

from cogmaze.arrays import Floats, Ints
from cogmaze.inference.design import Contrast, Design

N_BOOTSTRAPS = 2000


class PermutationResult(NamedTuple):
    """A permutation test's p, and the lowest that its design could have given."""

    p_value: float
    lowest_possible_p: float
    t: Floats
    """Each level's statistic, by ranks."""


def fences(values: Floats) -> tuple[Floats, Floats]:
    """Return each column's limits for outliers: its 10% to 90% range, widened by half each way."""
    ordered = np.sort(values, axis=0)
    skipped = math.ceil(len(values) / 10) if len(values) > 4 else 0
    low, high = ordered[skipped], ordered[-1 - skipped]
    return low - (high - low) / 2, high + (high - low) / 2


def winsorise(values: Floats) -> Floats:
    """Return the values (subjects, columns), with outliers moved in to their column's `fences`."""
    return values.clip(*fences(values))


def permutation_test(
    design: Design, weights: Floats, values: Floats, count: int, seed: int
) -> PermutationResult:
    """Test a contrast in a measure (subjects, levels). Several levels are tested as one.

    Ranks are robust to skew, but effects that add in the values need not add in the ranks, which
    can make a false interaction. So where the model has more than the contrast, the winsorised
    values are tested too, and the larger p is given.
    """
    ordered = np.sort(values, axis=0).T
    ranks = [
        np.searchsorted(column, own, "left") + np.searchsorted(column, own, "right")
        for column, own in zip(ordered, values.T, strict=True)
    ]
    orders = _shuffle(tuple(design.stratum.tolist()), count, seed)
    by_ranks = _statistics(design, weights, np.column_stack(ranks), orders)
    p_value = _p_value(by_ranks)
    if np.linalg.matrix_rank(design.matrix) > 2:
        p_value = max(p_value, _p_value(_statistics(design, weights, winsorise(values), orders)))
    n_labellings = min(_count_labellings(design.stratum, weights), len(orders))
    lowest = 2 / max(n_labellings, 2)
    return PermutationResult(max(p_value, lowest), lowest, by_ranks[0])


def _statistics(design: Design, weights: Floats, values: Floats, orders: Ints) -> Floats:
    """Return each column's partial correlation with the contrast (orders, levels).

    It rises with Student's t, and stays finite where the model fits exactly.
    """
    basis, direction = orth(design.matrix), weights / np.linalg.norm(weights)
    residuals = values - basis @ (basis.T @ values) + np.outer(direction, direction @ values)
    # Rounding errors in a constant column must not pass for data.
    residuals[:, np.ptp(residuals, axis=0) <= 1e-9 * np.abs(values).max(axis=0)] = 0
    along = direction[orders] @ residuals
    explained = sum((column[orders] @ residuals) ** 2 for column in basis.T)
    left = (residuals**2).sum(axis=0) - explained + along**2
    return along / np.sqrt(np.maximum(left, 1e-300))


def _p_value(statistics: Floats) -> float:
    """Return the p of the first row of `statistics` (orders, levels), which is the true order.

    One level gets twice its smaller tail, since unbalanced designs make the tails unequal. Several
    are tested by their sum of squares.
    """
    if statistics.shape[1] > 1:
        total = (statistics**2).sum(axis=1)
        return float((total >= total[0] - 1e-9).mean())
    tails = [(sign * (statistics - statistics[0]) >= -1e-9).mean() for sign in (1, -1)]
    return float(min(2 * min(tails), 1))


@lru_cache(maxsize=4)
def _shuffle(strata: tuple[int, ...], count: int, seed: int) -> Ints:
    """Return orders of the subjects (1 + count, subjects). The first is the true one."""
    rng, orders = np.random.default_rng(seed), np.tile(np.arange(len(strata)), (1 + count, 1))
    for stratum in sorted(set(strata)):
        members = np.equal(strata, stratum)
        orders[1:, members] = rng.permuted(orders[1:, members], axis=1)
    return orders


def _count_labellings(strata: Ints, weights: Floats) -> int:
    """Return how many distinct ways there are to permute the contrast's weights within strata."""
    alike = zip(strata.tolist(), (weights / np.abs(weights).max()).round(6).tolist(), strict=True)
    orders = math.prod(map(math.factorial, Counter(strata.tolist()).values()))
    return orders // math.prod(map(math.factorial, Counter(alike).values()))


def estimate(
    design: Design, contrast: Contrast, values: Floats, by_means: bool, count: int, seed: int
) -> dict[str, float]:
    """Return a contrast of the groups' medians or means, or a covariate's slope.

    The values (subjects,) are first adjusted to the mean of each covariate and stratum. The
    interval is from `count` bootstrap samples of each group, each with its own adjustment.
    """
    rng, drawn = np.random.default_rng(seed), np.tile(np.arange(len(values)), (1 + count, 1))
    members = {group: np.flatnonzero(design.group == group) for group in np.unique(design.group)}
    for rows in members.values():
        drawn[1:, rows] = rng.choice(rows, (count, len(rows)))
    adjusted = values[drawn]
    if design.nuisance.size:
        fitted = np.linalg.pinv(design.matrix[drawn], rcond=1e-10) @ winsorise(values)[drawn, None]
        slopes = fitted[:, len(design.names) :]
        adjusted = adjusted - (design.nuisance[drawn] @ slopes)[..., 0]
    if contrast.sides is None:
        found, differences = {}, slopes[:, list(design.covariates).index(contrast.effect), 0]
    else:
        centre = np.mean if by_means else np.median
        centres = np.array([centre(adjusted[:, rows], axis=1) for rows in members.values()])
        a, b = contrast.sides[:, list(members)] @ centres
        found, differences = {"value_a": a[0], "value_b": b[0]}, b - a
        found |= _count_subjects(contrast.sides[:, design.group], adjusted[0], a[0], b[0])
    low, high = np.percentile(differences, [2.5, 97.5])
    return found | {"difference": differences[0], "ci_low": low, "ci_high": high}


def _count_subjects(sides: Floats, values: Floats, a: float, b: float) -> dict[str, float]:
    """Count each side; and for a main effect, how many of side b lie beyond side a's centre."""
    of_a, of_b = values[sides[0] != 0], values[sides[1] != 0]
    counts: dict[str, float] = {"n_a": len(of_a), "n_b": len(of_b)}
    if (sides >= 0).all():
        counts["n_beyond"] = ((of_b - a) * (b - a) > 0).sum()
        counts["cliffs_delta"] = np.sign(of_b[:, None] - of_a).mean()
    return counts
