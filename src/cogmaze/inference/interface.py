"""All that inference knows of a model: a parameter space, likelihoods, and simulation."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol, runtime_checkable

import numpy as np

from cogmaze.arrays import Bools, Expansion, Floats, Ints
from cogmaze.parameters import ParameterSpace, Values

Derivatives = Callable[[Floats, Floats, Ints], Expansion]


class Likelihood(Protocol):
    """One subject's log-likelihood. Parameters come as (sets, n), in the order of `space`."""

    @property
    def space(self) -> ParameterSpace: ...

    @property
    def routes_per_session(self) -> Ints: ...

    @property
    def is_scored(self) -> Bools:
        """For each route, whether it counts. One that does not has a log-likelihood of 0."""

    @property
    def total(self) -> Callable[[Floats], Floats]:
        """A function from parameters to log-likelihoods (sets,), with -∞ where values diverge."""

    @property
    def by_route(self) -> Callable[[Floats], Floats]:
        """A function from parameters to log-likelihoods (sets, routes)."""

    @property
    def derivatives(self) -> Derivatives | None:
        """A function that is faster than finite differences of `total`, or None.

        It takes parameters, steps (sets, moving) that stay within the bounds, and the `moving`
        columns. It may return the expected Hessian in place of the observed one.
        """


class WeightLikelihood(Protocol):
    """A mixture's likelihood, with all but its `linear` parameters held at `values`."""

    @property
    def values(self) -> dict[str, float]: ...

    @property
    def is_exact(self) -> bool: ...

    def derivatives(self, rows: Floats, steps: Floats, moving: Ints) -> Expansion: ...

    def draw_starts(self, count: int, rng: np.random.Generator) -> list[dict[str, float]]: ...


@runtime_checkable
class Mixture(Protocol):
    """The further methods of a `Likelihood` with hidden states. Its Hessians are approximate."""

    @property
    def members(self) -> Sequence[Likelihood]:
        """Each state's own likelihood. States may share one."""

    @property
    def linear(self) -> list[str]:
        """The parameters that do not affect what is learnt: the weights, and the chain's."""

    def derivatives(self, rows: Floats, steps: Floats, moving: Ints) -> Expansion: ...

    def log_prior(self, rows: Floats, moving: Ints) -> Expansion: ...

    def reweigh(self, estimates: Sequence[Values]) -> WeightLikelihood: ...

    def reweigh_at(self, values: Values) -> WeightLikelihood: ...

    def in_order(self, values: Values) -> Values: ...


class NamedRecord(Protocol):
    """A subject, of which inference needs only the name."""

    @property
    def name(self) -> str: ...


class RecordMaker(Protocol):
    """A simulator: it makes a subject's record from a random generator."""

    def subject(self, seed: np.random.Generator) -> NamedRecord: ...


class Fittable(Protocol):
    """A model. Two that are equal give the same likelihoods, and have the same `digest`."""

    @property
    def name(self) -> str: ...

    @property
    def digest(self) -> str: ...

    def likelihood(self, subject: Any) -> Likelihood: ...


class Generative(Fittable, Protocol):
    """A model that can also be run freely."""

    def simulator(self, values: Values, experiment: Any) -> RecordMaker: ...
