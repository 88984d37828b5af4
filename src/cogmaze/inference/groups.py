"""Comparing groups of subjects, by permuting their labels."""

import math
from collections.abc import Callable, Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from cogmaze.arrays import Bools, Floats, Ints
from cogmaze.data.subject import Dataset
from cogmaze.engine.terms import BIAS_PREFIX
from cogmaze.errors import CogmazeError, look_up
from cogmaze.inference.population import families_of, log_evidence, posterior_counts

MIN_PERMUTATIONS = 4999
# So that the smallest possible p is still 0.02 after Holm's correction.
PERMUTATIONS_A_TEST = 100
N_BOOTSTRAPS = 2000
MAX_GROUPS = 8
MIN_FREQUENCY = 0.05

Measure = Callable[[Floats], Floats]
"""From samples of the subjects (how often each counts) to each sample's measures."""


def read_design(data: Dataset, group: str, strata: Sequence[str]) -> pd.DataFrame:
    """Return each subject's group and stratum, or say why the groups cannot be compared."""

    def column(name: str) -> list[str]:
        known = dict.fromkeys(key for subject in data for key in subject.attributes)
        key = look_up(name, known, "column with one value for each subject called")
        if missing := [s.name for s in data if not s.attributes.get(key)]:
            raise CogmazeError(
                f'The column "{name}" is blank or changes for subject "{missing[0]}". '
                "Give each subject one value."
            )
        return [subject.attributes[key] for subject in data]

    design = pd.DataFrame({"group": column(group)}, index=[subject.name for subject in data])
    layers = list(zip([""] * len(data), *map(column, strata), strict=True))
    design["stratum"] = pd.factorize(pd.Series(layers))[0]
    sizes = design["group"].value_counts()
    if not 2 <= len(sizes) <= MAX_GROUPS or sizes.min() < 2:
        raise CogmazeError(
            f'The column "{group}" makes {len(sizes)} group(s), the smallest of {sizes.min()}. '
            f"A comparison needs from 2 to {MAX_GROUPS} groups, of two subjects or more."
        )
    if design.groupby("stratum")["group"].nunique().max() < 2:
        raise CogmazeError("No stratum holds two groups, so no labels can be permuted. Drop one.")
    return design


def compare_groups(
    design: pd.DataFrame, fits: pd.DataFrame, parameters: pd.DataFrame, seed: int
) -> tuple[str, pd.DataFrame]:
    """Return the common model, and a test of each measure for each pair of groups.

    The common model and the measures are chosen on the pooled subjects, blind to group.
    """
    from statsmodels.stats.multitest import multipletests

    evidence = log_evidence(fits)
    design = design.loc[evidence.index]
    prior = np.full(evidence.shape[1], 1 / evidence.shape[1])

    def frequencies(membership: Floats) -> Floats:
        counts = posterior_counts(evidence.to_numpy(), prior, membership)
        return counts / counts.sum(axis=1, keepdims=True)

    pooled = frequencies(np.ones((1, len(evidence))))[0]
    common = str(evidence.columns[np.argmax(pooled)])
    families = _families_worth_testing(fits, list(evidence), pooled)
    estimates = _common_estimates(parameters, common).loc[evidence.index]

    rng, tables = np.random.default_rng(seed), []
    pairs = list(combinations(sorted(design["group"].unique()), 2))
    n_tests = len(pairs) * (families.shape[1] + estimates.shape[1])
    n_permutations = max(MIN_PERMUTATIONS, PERMUTATIONS_A_TEST * n_tests)
    for a, b in pairs:
        pair = _Pair(design, a, b, n_permutations, rng)
        table = pd.concat(
            [
                pair.test_means(lambda sample: frequencies(sample) @ families.to_numpy()),
                *(pair.test_ranks(estimates[name].to_numpy()) for name in estimates),
            ],
            ignore_index=True,
        )
        labels = [*families.columns, *(("parameter", name) for name in estimates)]
        head = pd.DataFrame(labels, columns=["kind", "measure"]).assign(group_a=a, group_b=b)
        tables.append(head.join(table).assign(lowest_possible_p=pair.lowest_possible_p))
    tests = pd.concat(tables, ignore_index=True)
    tests["p_holm"] = multipletests(tests["p_value"], method="holm")[1] if len(tests) else []
    return common, tests.assign(permutations=n_permutations)


def _families_worth_testing(fits: pd.DataFrame, models: list[str], pooled: Floats) -> pd.DataFrame:
    """Return models by (kind, family), without rare families or any that repeat another's test."""
    columns: dict[tuple[str, str], Bools] = {}
    for kind, families in reversed(families_of(fits, models).items()):
        for name in pd.Series(pooled).groupby(families).sum().sort_values(ascending=False).index:
            members = np.array(families) == name
            repeats = any(len(set(members == other)) == 1 for other in columns.values())
            if not repeats and pooled[members].sum() >= MIN_FREQUENCY:
                columns[kind, name] = members
    return pd.DataFrame(columns, index=models, dtype=np.float64)


def _common_estimates(parameters: pd.DataFrame, model: str) -> pd.DataFrame:
    """Return subjects by parameters: those fitted for everyone, biases aside."""
    rows = parameters[parameters["model"] == model]
    always_free = ~rows.groupby("parameter", sort=False)["fixed"].any()
    names = [name for name in always_free.index[always_free] if not name.startswith(BIAS_PREFIX)]
    return rows.pivot(index="subject", columns="parameter", values="estimate")[names]


class _Pair:
    """Two groups, with the permutations and bootstrap samples that all their tests share."""

    def __init__(
        self, design: pd.DataFrame, a: str, b: str, n_permutations: int, rng: np.random.Generator
    ) -> None:
        self.in_a, self.in_b = ((design["group"] == name).to_numpy() for name in (a, b))
        self.either = self.in_a | self.in_b
        # The first row holds the true labels.
        self.shuffled_b = np.tile(self.in_b, (1 + n_permutations, 1))
        n_labellings = 1
        for stratum in design["stratum"].unique():
            members = self.either & (design["stratum"] == stratum).to_numpy()
            self.shuffled_b[1:, members] = rng.permuted(self.shuffled_b[1:, members], axis=1)
            n_labellings *= math.comb(members.sum(), self.in_b[members].sum())
        self.lowest_possible_p = 2 / max(min(n_labellings, 1 + n_permutations), 2)
        self.drawn_a, self.drawn_b = (
            rng.choice(np.flatnonzero(members), (N_BOOTSTRAPS, members.sum()))
            for members in (self.in_a, self.in_b)
        )

    def test_means(self, measure: Measure) -> pd.DataFrame:
        a = measure((self.either & ~self.shuffled_b).astype(np.float64))
        b = measure(self.shuffled_b.astype(np.float64))
        drawn = measure(self._counts(self.drawn_b)) - measure(self._counts(self.drawn_a))
        return _table(a[0], b[0], drawn, b - a)

    def test_ranks(self, values: Floats) -> pd.DataFrame:
        """Compare by ranks and medians, since estimates are skewed and may sit on bounds."""
        ranks = pd.Series(values[self.either]).rank().to_numpy()
        n_a, n_b = self.in_a.sum(), self.in_b.sum()
        wins = self.shuffled_b[:, self.either] @ ranks - n_b * (n_b + 1) / 2
        deltas = 2 * wins / (n_a * n_b) - 1
        drawn = np.median(values[self.drawn_b], axis=1) - np.median(values[self.drawn_a], axis=1)
        a, b = (np.median(values[members], keepdims=True) for members in (self.in_a, self.in_b))
        return _table(a, b, drawn[:, None], deltas[:, None]).assign(cliffs_delta=deltas[0])

    def _counts(self, drawn: Ints) -> Floats:
        return np.array(
            [np.bincount(row, minlength=len(self.either)) for row in drawn], dtype=float
        )


def _table(a: Floats, b: Floats, bootstrapped: Floats, permuted: Floats) -> pd.DataFrame:
    # Within unbalanced strata the null need not centre on 0, so each tail is counted on its own.
    tails = [(sign * (permuted - permuted[0]) >= -1e-9).mean(axis=0) for sign in (1, -1)]
    low, high = np.percentile(bootstrapped, [2.5, 97.5], axis=0)
    return pd.DataFrame(
        {
            "value_a": a,
            "value_b": b,
            "difference": b - a,
            "ci_low": low,
            "ci_high": high,
            "cliffs_delta": np.nan,
            "p_value": np.minimum(2 * np.minimum(*tails), 1),
        }
    )


def describe_groups(
    design: pd.DataFrame, subjects: pd.DataFrame, parameters: pd.DataFrame, common: str
) -> pd.DataFrame:
    """Return what could make groups differ for dull reasons: lost pieces, estimates on bounds."""
    counts = subjects.set_index("subject").join(design["group"], how="inner").groupby("group")
    irregular, scored = counts["irregular_pieces"].sum(), counts["scored_routes"].sum()
    free = parameters[(parameters["model"] == common) & ~parameters["fixed"]]
    return (
        pd.DataFrame(
            {
                "n_subjects": counts.size(),
                "irregular_share": irregular / (irregular + scored),
                "common_model": common,
                "on_bound_share": free.groupby(free["subject"].map(design["group"]))[
                    "at_bound"
                ].mean(),
            }
        )
        .rename_axis("group")
        .reset_index()
    )
