"""Fitting models to subjects by maximum likelihood."""

import logging
import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from cogmaze.arrays import Floats
from cogmaze.data.subject import Subject
from cogmaze.engine.model import Model
from cogmaze.engine.replay import as_row
from cogmaze.engine.terms import BIAS_PREFIX, SWITCHED_OFF
from cogmaze.inference.jobs import Job, Runner
from cogmaze.inference.likelihood import Likelihood
from cogmaze.inference.optimise import OPTIMIZERS, overall_preferences

logger = logging.getLogger("cogmaze")

BOUND_TOLERANCE = 1e-4


@dataclass(frozen=True, eq=False)
class Fit:
    """A model at its best for one subject."""

    model: Model
    n_routes: int
    values: dict[str, float]
    free: list[str]
    at_bound: list[str]
    by_session: list[float]

    @cached_property
    def log_likelihood(self) -> float:
        return math.fsum(self.by_session)

    @property
    def bic(self) -> float:
        return bic(self.log_likelihood, len(self.free), self.n_routes)

    @property
    def aic(self) -> float:
        return aic(self.log_likelihood, len(self.free))


def bic(log_likelihood: Any, n_params: Any, n_routes: int) -> Any:
    return -2 * log_likelihood + n_params * math.log(n_routes)


def aic(log_likelihood: float, n_params: int) -> float:
    return -2 * log_likelihood + 2 * n_params


def lowest_bic(fits: Iterable[Fit]) -> Fit:
    return min(fits, key=lambda fit: fit.bic)


def fit_one(
    model: Model, subject: Subject, optimizer: str, seed: int, hint: dict[str, float] | None = None
) -> dict[str, Any]:
    """Return the fields of a `Fit`, all but its model. `hint` holds a like model's estimates."""
    likelihood = Likelihood(model, subject).without_inert()
    point = np.empty(0)
    if likelihood.free:
        hints = [_start_from(likelihood, hint)] if hint else []
        point = OPTIMIZERS[optimizer](likelihood, seed, hints)
    on_bound = np.minimum(point, 1 - point) < BOUND_TOLERANCE
    return {
        "n_routes": subject.n_routes,
        "values": likelihood.values(point),
        "free": likelihood.free,
        "at_bound": [name for name, flag in zip(likelihood.free, on_bound, strict=True) if flag],
        "by_session": likelihood.replay.by_session(likelihood.rows(point[None]))[0].tolist(),
    }


def _start_from(likelihood: Likelihood, hint: dict[str, float]) -> Floats:
    """Start with any new term switched off, so that adding a term never makes a fit worse."""
    had_biases = any(name.startswith(BIAS_PREFIX) for name in hint)
    # Under another map the biases are of other actions, and some are missing from the hint.
    biases = overall_preferences(likelihood) if had_biases else {}
    return likelihood.point(SWITCHED_OFF | biases | hint)


def try_rules(models: Iterable[Model], subject: Subject) -> None:
    """Compile each rule now, so that a mistake in one is reported once rather than by every job."""
    for model in {model.rule: model for model in models}.values():
        likelihood = Likelihood(model, subject)
        if likelihood.free and not likelihood.without_inert().free and subject.reward.any():
            logger.warning(
                f"No parameter of {model.name} affects the likelihood of {subject.name}: "
                "its values never come to differ between options."
            )
        likelihood.replay.log_likelihood(as_row(model, model.defaults))


class Request(NamedTuple):
    subject: Subject
    model: Model
    like: Fit | None = None
    """A fit of a similar model, from which one climb will start."""


class Fitter:
    """Fits models in batches, each to each subject once."""

    def __init__(self, runner: Runner, optimizer: str, seed: int) -> None:
        self.runner, self.optimizer, self.seed = runner, optimizer, seed
        self._fits: dict[Subject, dict[str, Fit | None]] = defaultdict(dict)

    def fit(self, stage: str, requests: Iterable[Request]) -> None:
        new: dict[tuple[Subject, str], Request] = {}
        for request in requests:
            if request.model.name not in self._fits[request.subject]:
                new.setdefault((request.subject, request.model.name), request)
        jobs = [
            Job(
                f"{subject.name}, {model.name}",
                fit_one,
                (model, subject, self.optimizer, self.seed, like.values if like else None),
            )
            for subject, model, like in new.values()
        ]
        for (subject, model, _), found in zip(
            new.values(), self.runner.run(stage, jobs), strict=True
        ):
            self._fits[subject][model.name] = Fit(model, **found) if found else None

    def fits(self, subject: Subject, models: Iterable[Model] | None = None) -> list[Fit]:
        """Return a subject's fits of these models, or of all so far, less any that failed."""
        done = self._fits[subject]
        names = done if models is None else dict.fromkeys(model.name for model in models)
        return [fit for name in names if (fit := done[name])]
