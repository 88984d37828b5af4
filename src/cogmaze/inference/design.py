"""A study's design: crossed factors, covariates and strata, and the contrasts that it can test."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, product
from typing import NamedTuple

import numpy as np
import pandas as pd

from cogmaze.arrays import Bools, Floats, Ints
from cogmaze.errors import CogmazeError, join

MAX_GROUPS = 12
EVERYONE = "all"
"""The one group of a design that has covariates alone."""


class Contrast(NamedTuple):
    """One comparison: side b less side a, or a covariate's slope.

    Attributes
    ----------
    effect
        A factor, an interaction such as "lesion:sex", or a covariate.
    sides
        What each side gives to each group (2, groups). It is None for a covariate.
    """

    effect: str
    group_a: str = ""
    group_b: str = ""
    sides: Floats | None = None


@dataclass(frozen=True, eq=False)
class Design:
    """Who is compared with whom. A *group* has one level of each factor.

    Attributes
    ----------
    levels
        Each factor's levels, the baseline first.
    group, stratum
        Each subject's, as an index (subjects,). Groups are in the order of `names`.
    covariates
        Each one's values (subjects,).
    """

    levels: dict[str, tuple[str, ...]]
    group: Ints
    stratum: Ints
    covariates: dict[str, Floats]

    @cached_property
    def names(self) -> list[str]:
        return [", ".join(each) or EVERYONE for each in product(*self.levels.values())]

    def take(self, rows: Ints | Bools) -> "Design":
        covariates = {name: values[rows] for name, values in self.covariates.items()}
        return Design(self.levels, self.group[rows], self.stratum[rows], covariates)

    @cached_property
    def contrasts(self) -> list[Contrast]:
        """Each two levels of each factor, every interaction of such pairs, and each covariate."""
        found = []
        for order in range(1, len(self.levels) + 1):
            for factors in combinations(self.levels, order):
                for pairs in product(*(combinations(self.levels[name], 2) for name in factors)):
                    found.append(self._contrast(dict(zip(factors, pairs, strict=True))))
        return found + [Contrast(name) for name in self.covariates]

    def _contrast(self, pairs: dict[str, tuple[str, str]]) -> Contrast:
        """Return the contrast of some pairs of levels, averaged equally over the other factors."""
        *inner, last = pairs
        sides = []
        for side in pairs[last]:
            weights = np.ones(1)
            for factor, levels in self.levels.items():
                own = np.full(len(levels), 1 / len(levels))
                if factor == last:
                    own = np.array([float(level == side) for level in levels])
                elif factor in inner:
                    a, b = pairs[factor]
                    own = np.array([float(level == b) - float(level == a) for level in levels])
                weights = np.kron(weights, own)
            sides.append(weights)
        within = "".join(f"{pairs[factor][1]} less {pairs[factor][0]} in " for factor in inner)
        a, b = (within + level for level in pairs[last])
        return Contrast(":".join(pairs), a, b, np.array(sides))

    def takes_part(self, contrast: Contrast) -> Bools:
        """Return which subjects are in the groups that a contrast compares."""
        if contrast.sides is None:
            return np.ones(len(self.group), np.bool_)
        return np.asarray(contrast.sides.any(axis=0))[self.group]

    @cached_property
    def nuisance(self) -> Floats:
        """The centred columns of the covariates, and then of the strata (subjects, columns)."""
        strata = self.stratum[:, None] == np.unique(self.stratum)[1:]
        columns = np.column_stack([*self.covariates.values(), strata]).astype(np.float64)
        return columns - columns.mean(axis=0)

    @cached_property
    def matrix(self) -> Floats:
        """The linear model: a mean for each group, and then `nuisance`."""
        return np.column_stack([self.group[:, None] == np.arange(len(self.names)), self.nuisance])

    def weights(self, contrast: Contrast) -> Floats | None:
        """Return each subject's weight (subjects,) in a contrast's least-squares estimate.

        Return None if the contrast is not estimable, or no residual degrees of freedom are left.
        """
        wanted = np.zeros(self.matrix.shape[1])
        if contrast.sides is None:
            wanted[len(self.names) + list(self.covariates).index(contrast.effect)] = 1
        else:
            wanted[: len(self.names)] = contrast.sides[1] - contrast.sides[0]
        weights = wanted @ np.linalg.pinv(self.matrix, rcond=1e-10)
        has_residuals = len(self.group) > np.linalg.matrix_rank(self.matrix)
        is_estimable = np.allclose(weights @ self.matrix, wanted, atol=1e-6)
        return weights if is_estimable and has_residuals else None


def make_design(
    factors: dict[str, pd.Categorical], covariates: dict[str, Floats], strata: pd.DataFrame
) -> Design:
    """Return a design, or say why it cannot be analysed. `strata` has a row for each subject."""
    levels = {name: tuple(factor.categories) for name, factor in factors.items()}
    group = np.zeros(len(strata), np.int64)
    for factor in factors.values():
        group = group * len(factor.categories) + factor.codes
    layers = pd.Series([tuple(row) for row in strata.to_numpy()])
    design = Design(levels, group, pd.factorize(layers)[0], covariates)
    if problem := next(_list_problems(design, factors, list(strata)), None):
        raise CogmazeError(problem)
    return design


def _list_problems(
    design: Design, factors: dict[str, pd.Categorical], strata: list[str]
) -> Iterator[str]:
    """Yield a message for each reason that a design cannot be analysed."""
    for name, factor in factors.items():
        sizes = np.bincount(factor.codes)
        if not 2 <= len(sizes) <= MAX_GROUPS or sizes.min() < 2:
            yield (
                f'The column "{name}" makes {len(sizes)} group(s), the smallest of {sizes.min()}. '
                f"A comparison needs from 2 to {MAX_GROUPS} groups, of two subjects or more. "
                "For a column of numbers, use --covariate."
            )
    for a, b in combinations(factors, 2):
        met = set(zip(factors[a].codes, factors[b].codes, strict=True))
        if len(met) == max(len(design.levels[a]), len(design.levels[b])):
            yield (
                f'The columns "{a}" and "{b}" are confounded: knowing one tells the other, so '
                "their effects cannot be told apart. Leave one out."
            )
    crossed = join([f'"{name}"' for name in factors])
    if len(design.names) > MAX_GROUPS:
        yield f"{crossed} make {len(design.names)} groups; the most is {MAX_GROUPS}. Leave one out."
    sizes = np.bincount(design.group, minlength=len(design.names))
    if factors and sizes.min() < 2:
        yield (
            f'{"Only one" if sizes.min() else "No"} subject is "{design.names[sizes.argmin()]}". '
            f"Each combination of {crossed} needs two or more. Give one of them to --strata, or "
            "join them into one column."
        )
    for name, values in design.covariates.items():
        if np.ptp(values) == 0:
            yield f'The covariate "{name}" is {values[0]:g} for every subject. Leave it out.'
    for contrast in reversed(design.contrasts):
        own = design.take(design.takes_part(contrast))
        if own.weights(contrast) is None:
            others = [n for n in (*factors, *design.covariates, *strata) if n != contrast.effect]
            named = join([f'"{name}"' for name in others]) or "the mean"
            yield (
                f'The effect of "{contrast.effect}" cannot be told from that of {named}: they are '
                "confounded, or there are too few subjects for them all. Leave one out."
            )
