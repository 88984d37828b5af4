"""The test of a claim: its best model against the best that denies it, route by route.

It is Vuong's test (1989, doi:10.2307/1912557) on blocks of routes, since choices come in runs.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from cogmaze.study.claims.claims import REWARD
from cogmaze.study.search.pool import Entry
from cogmaze.study.thresholds import THRESHOLDS

YES, NO, UNCLEAR = "yes", "no", "unclear"
BLOCK, FEWEST_BLOCKS = 25, 8


class Test(NamedTuple):
    """A claim's `verdict`. A positive `lead`, in BIC, or `z` speaks for the claim."""

    verdict: str
    lead: float
    z: float
    model_for: Entry
    model_against: Entry

    def as_row(self) -> dict[str, Any]:
        names = {n: getattr(self, n).fit.model.name for n in ("model_for", "model_against")}
        return self._asdict() | names


def test_claim(name: str, holding: Sequence[Entry], denying: Sequence[Entry]) -> Test:
    """Set the fits that hold a claim against those that deny it.

    Where one model of the side that trails is best by BIC and another by AIC, the verdict must
    hold against both. Either of the leading side's two may answer each.
    """
    holders, deniers = contenders(holding), contenders(denying)
    lead = deniers[0].fit.bic - holders[0].fit.bic
    if lead > 0:
        # Fewer parameters alone never earn a yes.
        z = min(max(_z(a, b, max(_excess(a, b), 0)) for a in holders) for b in deniers)
        least = THRESHOLDS.reward_lead if name == REWARD else THRESHOLDS.claim_lead
        least_z = THRESHOLDS.reward_z if name == REWARD else THRESHOLDS.claim_z
        verdict = YES if lead >= least and z > least_z else UNCLEAR
    else:
        z = max(min(_z(a, b, _excess(a, b)) for b in deniers) for a in holders)
        verdict = NO if -lead >= THRESHOLDS.claim_lead and -z > THRESHOLDS.claim_z else UNCLEAR
    return Test(verdict, lead, z, holders[0], deniers[0])


def contenders(entries: Sequence[Entry]) -> list[Entry]:
    """Return the best by BIC and, if that is another, the best by AIC."""
    by_bic = min(entries, key=lambda entry: entry.fit.bic)
    return list(dict.fromkeys([by_bic, min(entries, key=lambda entry: entry.fit.aic)]))


def _excess(a: Entry, b: Entry) -> int:
    return len(a.fit.free) - len(b.fit.free)


def _z(a: Entry, b: Entry, allowance: int) -> float:
    """Return the first's lead in log-likelihood, less an allowance, in standard errors."""
    differences = a.by_route - b.by_route
    n_blocks = min(max(len(differences) // BLOCK, FEWEST_BLOCKS), len(differences))
    if n_blocks < 2:
        return 0.0
    sums = np.bincount(np.arange(len(differences)) * n_blocks // len(differences), differences)
    error = sums.std(ddof=1) * np.sqrt(n_blocks)
    # Two fits of what is really one model differ by the optimiser's own error.
    return float((sums.sum() - allowance) / max(error, 0.1))
