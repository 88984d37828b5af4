"""Fitting models to subjects by maximum likelihood."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from cogmaze.inference.interface import Fittable, Likelihood, NamedRecord
from cogmaze.inference.jobs import Job, Runner
from cogmaze.inference.newton import Maximum
from cogmaze.inference.objective import Objective
from cogmaze.inference.optimise import OPTIMIZERS, refine
from cogmaze.parameters import Values

BOUND_TOLERANCE = 1e-4

AnyModel = TypeVar("AnyModel", bound=Fittable)
Optimiser = Callable[[Objective, int, Values | None], Maximum]


@dataclass(frozen=True, eq=False)
class Fit(Generic[AnyModel]):
    """A model's maximum-likelihood estimates for one subject."""

    model: AnyModel
    n_routes: int
    values: dict[str, float]
    free: list[str]
    at_bound: list[str]
    by_session: list[float]
    """Each session's log-likelihood; or just their total, until `split_by_session`."""
    headroom: float = 0
    """0 if the optimiser converged; otherwise an upper guess at the remaining gain."""

    @cached_property
    def log_likelihood(self) -> float:
        return math.fsum(self.by_session)

    @cached_property
    def bic(self) -> float:
        return bic(self.log_likelihood, len(self.free), self.n_routes)

    @cached_property
    def aic(self) -> float:
        return aic(self.log_likelihood, len(self.free))

    @property
    def outcome(self) -> dict[str, Any]:
        """All its fields but the model, as a job returns them."""
        names = ("n_routes", "values", "free", "at_bound", "by_session", "headroom")
        return {name: getattr(self, name) for name in names}


def bic(log_likelihood: Any, n_params: Any, n_routes: int) -> Any:
    return -2 * log_likelihood + n_params * math.log(n_routes)


def aic(log_likelihood: float, n_params: int) -> float:
    return -2 * log_likelihood + 2 * n_params


def ranked(fits: Iterable[Fit[AnyModel]]) -> list[Fit[AnyModel]]:
    """Return the fits whose values did not diverge, the best first."""
    return sorted((fit for fit in fits if fit.bic < math.inf), key=lambda fit: fit.bic)


def fit_model(
    model: AnyModel,
    subject: NamedRecord,
    optimiser: Optimiser,
    seed: int,
    hint: Values | None = None,
    held: Values | None = None,
    by_session: bool = True,
) -> Fit[AnyModel]:
    """Fit one model by maximum likelihood.

    `hint` has a similar model's estimates. `held` has the parameters that the data cannot identify,
    with their values; by default they are found by `Objective.identifiable`. Going without
    `by_session` saves a pass through the record.
    """
    likelihood = model.likelihood(subject)
    objective = Objective(likelihood)
    objective = objective.identifiable() if held is None else objective.holding(held)
    top = optimiser(objective, seed, hint) if objective.free else Maximum(np.empty(0), 0)
    values = objective.values(top.point)
    is_on_bound = np.minimum(top.point, 1 - top.point) < BOUND_TOLERANCE
    needs_pass = by_session or not objective.free
    return Fit(
        model,
        n_routes=int(likelihood.is_scored.sum()),
        values=values,
        free=objective.free,
        at_bound=list(compress(objective.free, is_on_bound)),
        by_session=_sum_by_session(likelihood, values) if needs_pass else [float(top.value)],
        headroom=top.headroom,
    )


def split_by_session(fit: Fit[AnyModel], subject: NamedRecord) -> Fit[AnyModel]:
    """Return a fit with each session's log-likelihood, if it has only their total."""
    if len(fit.by_session) > 1:
        return fit
    return replace(fit, by_session=_sum_by_session(fit.model.likelihood(subject), fit.values))


def _sum_by_session(likelihood: Likelihood, values: Values) -> list[float]:
    """Return each session's log-likelihood, with which sessions are resampled without a refit."""
    by_route = likelihood.by_route(np.array([list(values.values())], np.float64))[0]
    n_sessions = len(likelihood.routes_per_session)
    session_of_route = np.repeat(np.arange(n_sessions), likelihood.routes_per_session)
    return [*np.bincount(session_of_route, by_route, n_sessions).tolist()]


def fit_one(
    model: Fittable, subject: NamedRecord, optimizer: str, seed: int, hint: Values | None = None
) -> dict[str, Any]:
    """Fit a model with the named optimiser, and return the result in a form that JSON can hold."""
    return fit_model(model, subject, OPTIMIZERS[optimizer], seed, hint).outcome


def fit_locally(model: Fittable, subject: NamedRecord, seed: int, hint: Values) -> dict[str, Any]:
    """Do as `fit_one`, but climb only from a similar model's estimates."""
    return fit_model(model, subject, refine, seed, hint).outcome


class Request(NamedTuple, Generic[AnyModel]):
    """A fit for `Fitter` to make."""

    subject: Any
    model: AnyModel
    like: Fit[AnyModel] | None = None
    """A fit of a similar model, from which one climb will start."""


class Fitter(Generic[AnyModel]):
    """Fits models in batches, each to each subject once."""

    def __init__(self, runner: Runner, optimizer: str, seed: int) -> None:
        self.runner = runner
        self.optimizer = optimizer
        self.seed = seed
        self._fits: dict[NamedRecord, dict[AnyModel, Fit[AnyModel] | None]] = defaultdict(dict)

    def fit(self, stage: str, requests: Iterable[Request[AnyModel]]) -> None:
        """Make each fit that has not been made yet. `stage` names the batch in a progress bar."""
        jobs: dict[tuple[NamedRecord, AnyModel], Job] = {}
        for subject, model, like in requests:
            if model in self._fits[subject] or (subject, model) in jobs:
                continue
            hint = like.values if like else None
            arguments = (model, subject, self.optimizer, self.seed, hint)
            jobs[subject, model] = Job(f"{subject.name}, {model.name}", fit_one, arguments)
        outcomes = self.runner.run(stage, list(jobs.values()))
        for (subject, model), outcome in zip(jobs, outcomes, strict=True):
            # A fit that failed is remembered too, so that it is not tried again.
            self._fits[subject][model] = Fit(model, **outcome) if outcome else None

    def keep(self, subject: NamedRecord, fit: Fit[AnyModel]) -> None:
        """Store a fit that was made elsewhere."""
        self._fits[subject][fit.model] = fit

    def fits(
        self, subject: NamedRecord, models: Iterable[AnyModel] | None = None
    ) -> list[Fit[AnyModel]]:
        """Return a subject's fits of these models, or of all so far, without any that failed."""
        done = self._fits[subject]
        wanted = done if models is None else dict.fromkeys(models)
        return [fit for model in wanted if (fit := done[model])]
