"""A switch: two models both learn from every route, and one hands the choosing to the other.

The likelihood is the mean over the boundaries at which that could happen.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import logsumexp, softmax

from cogmaze.arrays import Expansion, Floats, Ints
from cogmaze.checksum import checksum
from cogmaze.inference.interface import Likelihood, Model
from cogmaze.parameters import Parameter, ParameterSpace

SIDES = ("before", "after")
MOST_BY_DIFFERENCES = 8


@dataclass(frozen=True, eq=False)
class Switch:
    """`starts` has the first route of each block, and `shared` the parameters that carry over."""

    before: Model
    after: Model
    starts: Ints
    shared: frozenset[str] = frozenset()

    @property
    def name(self) -> str:
        return f"{self.before.name}, then {self.after.name}"

    @property
    def digest(self) -> str:
        return checksum(self.before, self.after, self.starts, *sorted(self.shared))

    def call(self, side: str, parameter: str) -> str:
        """Return what it calls a parameter of one of its models."""
        return parameter if parameter in self.shared else f"{side}_{parameter}"

    def likelihood(self, subject: Any) -> "SwitchLikelihood":
        return SwitchLikelihood(
            self, self.before.likelihood(subject), self.after.likelihood(subject)
        )


def sum_each_side(before: Floats, after: Floats, starts: Ints) -> tuple[Floats, Floats]:
    """Sum one set of routes' log-likelihoods up to each inner boundary, and another from it on."""
    early, late = (np.add.reduceat(each, starts, axis=1) for each in (before, after))
    return early.cumsum(axis=1)[:, :-1], late[:, ::-1].cumsum(axis=1)[:, -2::-1]


class SwitchLikelihood:
    def __init__(self, switch: Switch, *sides: Likelihood) -> None:
        self._sides, self._starts = sides, switch.starts
        self.routes_per_session, self.is_scored = sides[0].routes_per_session, sides[0].is_scored
        parameters: dict[str, Parameter] = {}
        names = [
            [switch.call(s, n) for n in own.space.parameters]
            for s, own in zip(SIDES, sides, strict=True)
        ]
        for called, own in zip(names, sides, strict=True):
            for name, parameter in zip(called, own.space.parameters.values(), strict=True):
                is_fixed = parameter.fixed and parameters.get(name, parameter).fixed
                parameters[name] = replace(parameter, fixed=is_fixed)
        self.space, column = ParameterSpace(parameters), {n: i for i, n in enumerate(parameters)}
        self._columns = [np.array([column[name] for name in called], np.int64) for called in names]
        self.derivatives = self._from_scores if len(self.space.free) > MOST_BY_DIFFERENCES else None

    def total(self, rows: Floats) -> Floats:
        by_boundary = self._by_boundary(*self._each(rows))
        return logsumexp(by_boundary, axis=1) - np.log(len(self._starts) - 1)

    def timing(self, row: Floats) -> Floats:
        """Return the probability that the switch came at each inner boundary."""
        return softmax(self._by_boundary(*self._each(row))[0])

    def by_route(self, rows: Floats) -> Floats:
        """Return each route's log-probability, given those before it."""
        before, after = (each.cumsum(axis=1) for each in self._each(rows))
        block = np.searchsorted(self._starts, np.arange(before.shape[1]), side="right") - 1
        n_boundaries = len(self._starts) - 1
        with np.errstate(divide="ignore", invalid="ignore"):
            leads = (before - after)[:, self._starts[1:] - 1]
            leads = np.pad(leads, ((0, 0), (1, 0)), constant_values=-np.inf)
            switched = np.logaddexp.accumulate(leads, axis=1)[:, block] + after
            not_yet = np.log(n_boundaries - block) + before
            so_far = np.logaddexp(switched, not_yet) - np.log(n_boundaries)
            return np.nan_to_num(np.diff(so_far, prepend=0), nan=-np.inf, neginf=-np.inf)

    def _each(self, rows: Floats) -> list[Floats]:
        return [
            own.by_route(rows[:, at]) for own, at in zip(self._sides, self._columns, strict=True)
        ]

    def _by_boundary(self, before: Floats, after: Floats) -> Floats:
        return np.add(*sum_each_side(before, after, self._starts))

    def _from_scores(self, rows: Floats, steps: Floats, moving: Ints) -> Expansion:
        """Weigh each route's slopes by who chose there. Their products stand in for the Hessian."""
        values, slopes = self.total(rows), np.zeros((*steps.shape, len(self.is_scored)))
        for row, step, out in zip(rows, steps, slopes, strict=True):
            has_switched = np.append(0, self.timing(row[None]).cumsum())
            late = has_switched.repeat(np.diff(self._starts, append=out.shape[1]))
            for own, at, weight in zip(self._sides, self._columns, (1 - late, late), strict=True):
                axes = np.flatnonzero(np.isin(moving, at))
                nudged = np.tile(row, (1 + len(axes), 1))
                nudged[1 + np.arange(len(axes)), moving[axes]] += step[axes]
                found = own.by_route(nudged[:, at])
                with np.errstate(invalid="ignore"):
                    out[axes] += weight * (found[1:] - found[0]) / step[axes, None]
        return values, slopes.sum(axis=2), -slopes @ slopes.transpose(0, 2, 1)
