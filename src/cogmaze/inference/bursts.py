"""Any model, with lapses that come in bursts.

A hidden Markov chain has two states. In one the model chooses, and in the other chance does. The
model learns from every route in both. The forward algorithm gives the likelihood.
"""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from cogmaze.arrays import Expansion, Floats, Ints
from cogmaze.checksum import checksum
from cogmaze.inference.fitting import AnyModel, Fitter
from cogmaze.inference.interface import Fittable, Likelihood
from cogmaze.inference.pooling import Fits, refit
from cogmaze.jit import kernel
from cogmaze.parameters import Parameter

BURSTS = "bursts"
TRANSITIONS = {
    "burst_start": Parameter(0, 0.1, default=0.01, scale="log", off=0),
    "burst_end": Parameter(0.02, 0.5, default=0.1, scale="log"),
}
"""The chances, at each route, that a burst starts and that one ends."""


def refit_with_bursts(
    fitter: Fitter[Any], fits: Fits[AnyModel], chance: Fittable
) -> Fits[AnyModel]:
    """Return one model's fits, with the estimates that they have once bursts are allowed."""
    model = WithBursts(next(iter(fits.values())).model, chance)
    again = refit(fitter, model, {subject: fit.values for subject, fit in fits.items()})
    return {
        subject: replace(
            fits[subject],
            values={name: fit.values[name] for name in fits[subject].values},
            at_bound=[name for name in fit.at_bound if name not in TRANSITIONS],
        )
        for subject, fit in again.items()
    }


@dataclass(frozen=True)
class WithBursts:
    """A model that is `engaged` on some routes, and chooses by `chance` on the others."""

    engaged: Fittable
    chance: Fittable
    """It has no parameters."""

    @property
    def name(self) -> str:
        return f"{self.engaged.name} with lapses in bursts"

    @property
    def digest(self) -> str:
        return checksum(BURSTS, self.engaged.digest, self.chance.digest)

    def likelihood(self, subject: Any) -> "BurstLikelihood":
        by_chance = self.chance.likelihood(subject).by_route(np.empty((1, 0)))[0]
        return BurstLikelihood(self.engaged.likelihood(subject), by_chance)


class BurstLikelihood:
    """The likelihood of `WithBursts`: the engaged model's parameters, then the `TRANSITIONS`."""

    def __init__(self, engaged: Likelihood, by_chance: Floats) -> None:
        self._engaged, self._by_chance = engaged, np.exp(by_chance)
        self.routes_per_session, self.is_scored = engaged.routes_per_session, engaged.is_scored
        self.space = replace(engaged.space, parameters=engaged.space.parameters | TRANSITIONS)

    def by_route(self, rows: Floats) -> Floats:
        """Return the log-probability of each route, given those before it."""
        own, transitions = (np.ascontiguousarray(each) for each in np.hsplit(rows, [-2]))
        found = np.ascontiguousarray(np.exp(self._engaged.by_route(own)))
        _filter(transitions, self._by_chance, found)
        with np.errstate(divide="ignore"):
            return np.log(found)

    def total(self, rows: Floats) -> Floats:
        return np.nan_to_num(self.by_route(rows).sum(axis=1), nan=-np.inf, neginf=-np.inf)

    @np.errstate(invalid="ignore")
    def derivatives(self, rows: Floats, steps: Floats, columns: Ints) -> Expansion:
        """Return finite-difference gradients, with -Σ gradient·gradientᵀ over routes as Hessian."""
        values, gradients, hessians = [], [], []
        for row, step in zip(rows, steps, strict=True):
            nudged = np.tile(row, (1 + len(columns), 1))
            nudged[1 + np.arange(len(columns)), columns] += step
            found = self.by_route(nudged)
            slopes = np.nan_to_num((found[1:] - found[0]) / step[:, None], posinf=0, neginf=0)
            values.append(-math.inf if math.isnan(total := found[0].sum()) else total)
            gradients.append(slopes.sum(axis=1))
            hessians.append(-slopes @ slopes.T)
        return np.array(values), np.array(gradients), np.array(hessians)


@kernel
def _filter(transitions: Floats, by_chance: Floats, chances: Floats) -> None:
    """Run the forward algorithm, overwriting `chances` (sets, routes).

    They come in as each route's probability when engaged, and leave as that over both states. The
    chain starts from its stationary distribution.
    """
    for k in range(len(chances)):
        start, end = transitions[k, 0], transitions[k, 1]
        lapsing = start / (start + end)
        for t in range(len(by_chance)):
            chances[k, t] = lapsing * by_chance[t] + (1 - lapsing) * chances[k, t]
            lapsing *= by_chance[t] / chances[k, t]
            lapsing = lapsing * (1 - end) + (1 - lapsing) * start
