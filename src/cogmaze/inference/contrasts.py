"""Differences between two conditions: within a subject, and across subjects."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from cogmaze.arrays import Floats
from cogmaze.inference.fitting import Fit
from cogmaze.inference.groups import BOUNDS, Limits, holm
from cogmaze.inference.interface import NamedRecord
from cogmaze.inference.intervals import Interval, guess_covariance
from cogmaze.inference.measure import Accounts, Measure
from cogmaze.inference.objective import as_fitted

MAX_EXACT = 50

LikelihoodLoss = Callable[[Measure, str, str], Floats | None]
"""Returns each subject's fall in log-likelihood if a parameter is equal at two levels."""


def compare_conditions(
    measures: Sequence[Measure], losses: LikelihoodLoss, accounts: Accounts, limits: Limits
) -> pd.DataFrame:
    """Return a paired test of each two conditions, in each measure that has conditions."""
    rows: list[dict[str, Any]] = []
    changes = []
    for measure in (each for each in measures if each.column):
        for a, b, change in measure.differences():
            if not (both := ~np.isnan(change.values[:, 0])).any():
                continue
            medians = dict(zip(measure.levels, np.median(measure.values[both], 0), strict=True))
            differences, lost = change.values[both, 0], losses(measure, a, b)
            test = paired_test(differences, None if lost is None else lost[both])
            changes.append(change)
            rows.append(
                {"kind": measure.kind, "parameter": measure.name, "column": measure.column}
                | {"level_a": a, "level_b": b, "n_subjects": len(differences)}
                | {"median_a": medians[a], "median_b": medians[b]}
                | {"n_beyond": int((differences * test["difference"] > 0).sum())}
                | test
            )
    for row, change, p in zip(rows, changes, holm([r["p_value"] for r in rows]), strict=True):
        is_clear = p < limits.significance
        doubts = list(_list_doubts(change, row["difference"], accounts, limits)) if is_clear else []
        row |= {"p_holm": p, "differs": is_clear and not doubts, "explained_by": " ".join(doubts)}
    return pd.DataFrame(rows)


def _list_doubts(
    change: Measure, difference: float, accounts: Accounts, limits: Limits
) -> Iterator[str]:
    """Yield the name of each account under which a change loses significance or size."""
    rivals = {BOUNDS: change.values[~change.on_bound]} if change.on_bound.any() else {}
    for name, measures in accounts().items():
        again = (each for other in measures if other.column for *_, each in other.differences())
        if rival := next((each for each in again if each.key == change.key), None):
            rivals[name] = rival.values[:, 0]
    for name, values in rivals.items():
        known = values[~np.isnan(values)]
        other = paired_test(known) if len(known) else {"difference": 0}
        is_kept = other["difference"] * difference > limits.surviving_share * difference**2
        if not (is_kept and other["p_value"] < limits.significance):
            yield name


def correlations(fit: Fit[Any], subject: NamedRecord) -> dict[tuple[str, str], float]:
    """Return the correlation between the errors of each two estimates, from the Hessian."""
    objective = as_fitted(fit.model.likelihood(subject), fit.values, fit.free)
    peak = objective.point(fit.values)
    covariance = guess_covariance(objective.expand(peak[None])[2][0], peak)
    spread = np.sqrt(np.diag(covariance))
    found = covariance / np.outer(spread, spread)
    return {(a, b): found[i, j] for i, a in enumerate(fit.free) for j, b in enumerate(fit.free)}


def difference_interval(
    a: float, around_a: Interval, b: float, around_b: Interval, correlation: float
) -> tuple[float, float]:
    """Return the limits of b - a, from the possibly skewed intervals of a and b.

    This is MOVER (Zou and Donner, 2008, doi:10.1002/sim.3095). Each limit lies √(x² + y² - 2 r x y)
    from b - a, where x and y are the distances from b and from a to their limits on opposite sides.
    """

    def join(x: float, y: float) -> float:
        return np.sqrt(max(x * x + y * y - 2 * correlation * x * y, 0))

    below = join(b - around_b[0], around_a[1] - a)
    above = join(around_b[1] - b, a - around_a[0])
    return b - a - below, b - a + above


def paired_test(differences: Floats, losses: Floats | None = None) -> dict[str, float]:
    """Test whether the subjects' `differences` (subjects,) are centred on 0.

    The test is Wilcoxon's signed-rank test, and the estimate and interval are Hodges and Lehmann's,
    from the means of all pairs. But poorly constrained estimates can all drift to one bound, which
    ranks would count as agreement. So given `losses`, each subject's fall in log-likelihood with no
    difference, z = Σ sign · √(2 loss) / √subjects is tested too, and the larger p is given.
    """
    from scipy.stats import wilcoxon  # slow to import

    count = len(differences)
    means = np.sort(np.add.outer(differences, differences)[np.triu_indices(count)]) / 2
    # With fewer than six subjects, no interval reaches 95%.
    n_beyond = _critical_sum(count)
    low, high = (means[n_beyond], means[-1 - n_beyond]) if n_beyond >= 0 else (np.nan, np.nan)
    p_value = float(wilcoxon(differences).pvalue) if differences.any() else 1.0
    if losses is not None:
        pooled = np.sign(differences) @ np.sqrt(2 * losses) / np.sqrt(count)
        p_value = max(p_value, math.erfc(abs(pooled) / math.sqrt(2)))
    return {
        "difference": float(np.median(means)),
        "ci_low": low,
        "ci_high": high,
        "p_value": p_value,
    }


def _critical_sum(count: int) -> int:
    """Return the largest signed-rank sum whose lower tail is at most 2.5%, or -1 if none is."""
    if count > MAX_EXACT:
        spread = np.sqrt(count * (count + 1) * (2 * count + 1) / 24)
        return int(count * (count + 1) / 4 - 1.96 * spread - 0.5)
    chances = np.ones(1)
    for rank in range(1, count + 1):
        chances = (np.pad(chances, (0, rank)) + np.pad(chances, (rank, 0))) / 2
    return int(np.searchsorted(chances.cumsum(), 0.025, side="right")) - 1
