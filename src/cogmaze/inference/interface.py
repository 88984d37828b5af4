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
        """Gives (sets,), with -∞ where values diverge."""

    @property
    def by_route(self) -> Callable[[Floats], Floats]:
        """Gives (sets, routes)."""

    @property
    def derivatives(self) -> Derivatives | None:
        """A quicker way to them than differences of `total`, if there is one.

        It also takes small steps that stay within the bounds, and the columns that those are in.
        The expected Hessian may stand in for the true one.
        """


class Reweighed(Protocol):
    """A mixture with all but its `linear` parameters held at `values`."""

    @property
    def values(self) -> dict[str, float]: ...

    @property
    def is_exact(self) -> bool: ...

    def derivatives(self, rows: Floats, steps: Floats, moving: Ints) -> Expansion: ...

    def draw_starts(self, count: int, rng: np.random.Generator) -> list[dict[str, float]]: ...


@runtime_checkable
class Mixture(Protocol):
    """What a `Likelihood` with hidden states has besides. Its Hessians are only first guesses."""

    @property
    def members(self) -> Sequence[Likelihood]:
        """Each state's own. States may share one."""

    @property
    def linear(self) -> list[str]: ...

    def derivatives(self, rows: Floats, steps: Floats, moving: Ints) -> Expansion: ...

    def log_prior(self, rows: Floats, moving: Ints) -> Expansion: ...

    def reweigh(self, estimates: Sequence[Values]) -> Reweighed: ...

    def reweigh_at(self, values: Values) -> Reweighed: ...

    def in_order(self, values: Values) -> Values: ...


class Subject(Protocol):
    @property
    def name(self) -> str: ...


class Simulator(Protocol):
    def subject(self, seed: np.random.Generator) -> Subject: ...


class Model(Protocol):
    """A value: two that are equal give the same likelihoods, and have the same `digest`."""

    @property
    def name(self) -> str: ...

    @property
    def digest(self) -> str: ...

    def likelihood(self, subject: Any) -> Likelihood: ...


class Generative(Model, Protocol):
    """A model that can also be run freely."""

    def simulator(self, values: Values, experiment: Any) -> Simulator: ...
