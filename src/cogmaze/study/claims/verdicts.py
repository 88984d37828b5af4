"""The test of a claim: its best model against the best that denies it, route by route.

It is Vuong's test (1989, doi:10.2307/1912557) on blocks of routes, since choices come in runs.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtr, stdtrit

from cogmaze.arrays import Floats
from cogmaze.study.claims.claims import REWARD
from cogmaze.study.search.pool import Entry
from cogmaze.study.thresholds import THRESHOLDS

YES, NO, UNCLEAR = "yes", "no", "unclear"
BLOCK, FEWEST_BLOCKS = 25, 8
LEAST_ERROR = 0.1
"""In nats. Two fits of what is really one model differ by the optimiser's own error."""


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
    else:
        z = min(max(_z(b, a, _excess(b, a)) for b in deniers) for a in holders)
    if abs(lead) >= THRESHOLDS.large_lead and z > 0:
        # Luck among the models seldom gives so much, so BIC's own charge for parameters may count.
        z = max(z, abs(lead) / 2 / _error(holders[0], deniers[0]))
    least_lead, least_z = THRESHOLDS.claim_lead, THRESHOLDS.claim_z
    if name == REWARD and lead > 0:
        least_lead, least_z = THRESHOLDS.reward_lead, THRESHOLDS.reward_z
    verdict, sign = (YES, 1) if lead > 0 else (NO, -1)
    is_clear = abs(lead) >= least_lead and z > least_z
    return Test(verdict if is_clear else UNCLEAR, lead, sign * z, holders[0], deniers[0])


def contenders(entries: Sequence[Entry]) -> list[Entry]:
    """Return the best by BIC and, if that is another, the best by AIC."""
    by_bic = min(entries, key=lambda entry: entry.fit.bic)
    return list(dict.fromkeys([by_bic, min(entries, key=lambda entry: entry.fit.aic)]))


def _excess(a: Entry, b: Entry) -> int:
    return len(a.fit.free) - len(b.fit.free)


def _z(a: Entry, b: Entry, allowance: int) -> float:
    """Return the first's lead in log-likelihood, less an allowance, in standard errors."""
    return float((a.by_route - b.by_route).sum() - allowance) / _error(a, b)


def _error(a: Entry, b: Entry) -> float:
    """Return the standard error of the first's lead. Of a pooled record, animals are blocks too."""
    differences, animal = a.by_route - b.by_route, a.subject.animal[a.subject.scored]
    sums = np.bincount(np.unique(animal, return_inverse=True)[1], differences)
    if len(sums) < 2:
        return _error_by_blocks(differences)
    # A few animals give a rough spread, which Student's t allows for.
    widening = stdtrit(len(sums) - 1, ndtr(THRESHOLDS.claim_z)) / THRESHOLDS.claim_z
    by_animal = float(widening * sums.std(ddof=1) * np.sqrt(len(sums)))
    return max(by_animal, _error_by_blocks(differences))


def _error_by_blocks(differences: Floats) -> float:
    n_blocks = min(max(len(differences) // BLOCK, FEWEST_BLOCKS), len(differences))
    if n_blocks < 2:
        return np.inf
    sums = np.bincount(np.arange(len(differences)) * n_blocks // len(differences), differences)
    return max(float(sums.std(ddof=1) * np.sqrt(n_blocks)), LEAST_ERROR)
