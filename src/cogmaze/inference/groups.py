"""Comparing groups in any measures, and checking each difference against other explanations."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cogmaze.arrays import Bools, Floats
from cogmaze.inference.design import Contrast, Design
from cogmaze.inference.measure import PARAMETER, Accounts, Measure
from cogmaze.inference.permutation import (
    N_BOOTSTRAPS,
    PermutationResult,
    estimate,
    permutation_test,
)

MIN_PERMUTATIONS = 4999
# So that the smallest possible p is still 0.02 after Holm's correction.
PERMUTATIONS_A_TEST = 100
BOUNDS = "bounds"
"""In place of an account's name: the difference rests on estimates that are on a bound."""
APPROXIMATE_PARTS = ("trend", "lapse")
"""Parts that only approximate a drift or a lapse, so that any misfit biases other parameters."""

COLUMNS = [
    *("kind", "measure", "level", "effect", "group_a", "group_b", "n_subjects", "n_a", "n_b"),
    *("value_a", "value_b", "difference", "ci_low", "ci_high", "n_beyond", "cliffs_delta"),
    *("p_value", "lowest_possible_p", "p_holm", "permutations"),
    *("differs", "could_differ", "explained_by"),
]


class Limits(NamedTuple):
    """The thresholds of these names in `study/thresholds.py`, which `inference` cannot import."""

    significance: float
    survival_p: float
    surviving_share: float
    negligible_share: float


def holm(p_values: Any) -> Floats:
    """Return p-values adjusted for multiple tests by Holm's step-down method.

    With m values in rising order, adjusted p_(i) = min(1, max over j <= i of (m - j + 1) p_(j)).
    See Holm (1979), A simple sequentially rejective multiple test procedure.
    """
    given = np.asarray(p_values, np.float64)
    order = np.argsort(given, kind="stable")
    scaled = given[order] * np.arange(len(order), 0, -1)
    return np.maximum.accumulate(scaled).clip(max=1)[order.argsort()]


@dataclass
class GroupComparison:
    """Every contrast of a design in every measure, with Holm's correction over them all."""

    design: Design
    measures: Sequence[Measure]
    accounts: Accounts
    limits: Limits
    seed: int
    _subsets: dict[tuple[int, bytes], tuple[Design, Floats | None]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.measures = [each for measure in self.measures for each in measure.between_subjects()]
        asked = [(each, contrast) for contrast in self.design.contrasts for each in self.measures]
        self.n_permutations = max(MIN_PERMUTATIONS, PERMUTATIONS_A_TEST * len(asked))
        self._tests = [(*each, found) for each in asked if (found := self._test(*each))]
        self._p_holm = holm([found.p_value for _, _, found in self._tests])

    def table(self) -> pd.DataFrame:
        return pd.DataFrame(map(self._judge, range(len(self._tests))), columns=COLUMNS)

    def differs(self, key: tuple[str, str]) -> bool:
        """Return whether the table would have a finding in a measure, without making all of it."""
        return any(
            self._p_holm[i] < self.limits.significance and self._judge(i)["differs"]
            for i, (measure, _, _) in enumerate(self._tests)
            if measure.key == key
        )

    def _judge(self, i: int) -> dict[str, Any]:
        """Return test `i`'s row of the table: its effect size, and whether it is a finding."""
        measure, contrast, found = self._tests[i]
        level = measure.levels[np.abs(found.t).argmax()]
        size = self._estimate(measure, contrast, level, N_BOOTSTRAPS)
        is_clear = (
            self._p_holm[i] < self.limits.significance
            and size["ci_low"] * size["ci_high"] > 0
            and (contrast.sides is None or abs(size["difference"]) > self._negligible(measure))
        )
        doubts = list(self._list_doubts(measure, contrast, level)) if is_clear else []
        return size | {
            "kind": measure.kind,
            "measure": measure.name,
            "level": level,
            "effect": contrast.effect,
            "group_a": contrast.group_a,
            "group_b": contrast.group_b,
            "n_subjects": int(self._subset(measure, contrast)[0].sum()),
            "p_value": found.p_value,
            "lowest_possible_p": found.lowest_possible_p,
            "p_holm": self._p_holm[i],
            "permutations": self.n_permutations,
            "differs": bool(is_clear and not doubts),
            "could_differ": found.lowest_possible_p * len(self._tests) < self.limits.significance,
            "explained_by": " ".join(doubts),
        }

    def _negligible(self, measure: Measure) -> float:
        return self.limits.negligible_share if measure.is_share else 0

    def _list_doubts(self, measure: Measure, contrast: Contrast, level: str) -> Iterator[str]:
        """Yield the name of each account under which a difference loses significance or size."""
        rivals = {BOUNDS: measure.off_bounds()} if measure.on_bound.any() else {}
        for name, measures in self.accounts().items():
            again = (each for other in measures for each in other.between_subjects())
            if rival := next((each for each in again if each.key == measure.key), None):
                rivals[name] = rival
        if measure.kind == PARAMETER and measure.name not in APPROXIMATE_PARTS:
            yield from self._list_approximate_differences(contrast)
        whole = self._estimate(measure, contrast, level)["difference"]
        for name, rival in rivals.items():
            other = self._test(rival, contrast) if level in rival.levels else None
            if not other or other.p_value >= self.limits.survival_p:
                yield name
                continue
            left = self._estimate(rival, contrast, level)["difference"]
            if left / whole < self.limits.surviving_share:
                yield name

    def _list_approximate_differences(self, contrast: Contrast) -> Iterator[str]:
        """Yield each of APPROXIMATE_PARTS in which the groups may also differ."""
        for measure, tested, found in self._tests:
            is_approximate = measure.kind == PARAMETER and measure.name in APPROXIMATE_PARTS
            if is_approximate and tested is contrast and found.p_value < self.limits.survival_p:
                yield measure.name

    def _estimate(
        self, measure: Measure, contrast: Contrast, level: str, n_bootstraps: int = 0
    ) -> dict[str, float]:
        rows, design, _ = self._subset(measure, contrast)
        values = measure.values[rows, measure.levels.index(level)]
        return estimate(design, contrast, values, measure.is_share, n_bootstraps, self.seed)

    def _test(self, measure: Measure, contrast: Contrast) -> PermutationResult | None:
        rows, design, weights = self._subset(measure, contrast)
        if weights is None:
            return None
        values = measure.values[rows]
        return permutation_test(design, weights, values, self.n_permutations, self.seed)

    def _subset(self, measure: Measure, contrast: Contrast) -> tuple[Bools, Design, Floats | None]:
        """Return a contrast's subjects that have the measure, and their design and weights."""
        rows = self.design.takes_part(contrast) & ~np.isnan(measure.values).any(axis=1)
        if (key := (id(contrast), rows.tobytes())) not in self._subsets:
            design = self.design.take(rows)
            self._subsets[key] = design, design.weights(contrast) if rows.any() else None
        return rows, *self._subsets[key]
