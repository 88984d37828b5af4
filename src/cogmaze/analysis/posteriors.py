"""A model's posterior for one subject, under the weak priors that its parameters declare."""

from copy import copy
from typing import Self

import numpy as np

from cogmaze.arrays import Floats
from cogmaze.data.subject import Subject
from cogmaze.inference.posterior import Posterior, Prior, Scale, approximate
from cogmaze.models.model import Model
from cogmaze.parameters import Values

TOLERANCE = 0.01
"""In nats. Laplace's approximation errs by more."""
FURTHEST_START = 2.5
"""In standard deviations of the prior. A maximum likelihood may lie where the scale is flat."""


class ModelPosterior:
    """Laplace's approximation, climbing from some estimates.

    `bias_spread` is the standard deviation of each level of a bias, in place of the declared one.
    A log evidence below `floor` is of no interest, and may be left too low.

    Attributes
    ----------
    values
        All the parameters, at the mode.
    log_evidence
        The log of the marginal likelihood; -∞ if the model's values diverge.
    by_route
        The log-likelihood of each scored route, at the mode.
    """

    def __init__(
        self,
        model: Model,
        subject: Subject,
        start: Values,
        bias_spread: float | None = None,
        floor: float = -np.inf,
    ) -> None:
        self.model = model
        likelihood = model.likelihood(subject)
        # Under a prior no level of a bias need be held at 0, as one is for a maximum likelihood.
        declared = {name: each for name, each in likelihood.declared.items() if not each.fixed}
        medians, spreads = np.reshape([each.weak_prior for each in declared.values()], (-1, 2)).T
        prefixes = tuple(bias.prefix for bias in model.agent.biases if not bias.is_slope)
        self._is_level = np.array([name.startswith(prefixes) for name in declared], np.bool_)
        if bias_spread:
            spreads[self._is_level] = bias_spread
        self._scale = scale = Scale.of(declared)
        prior = Prior(scale.unbounded(medians), spreads**2)
        self._posterior = Posterior(likelihood, scale, prior)

        given = [start.get(name, median) for name, median in zip(declared, medians, strict=True)]
        theta = scale.unbounded(np.array(given, float))
        reach = FURTHEST_START * spreads
        near_prior = theta.clip(prior.mean - reach, prior.mean + reach)
        if (theta != near_prior).any():
            starts = np.array([near_prior, theta])
            theta = starts[self._posterior.log_joint(starts).argmax()]
        self._climb(theta, floor)

    def with_bias_spread(self, spread: float, floor: float = -np.inf) -> Self:
        """Return the posterior under another `bias_spread`, climbing from near this one's mode."""
        prior = self._posterior.prior
        wanted = prior._replace(variance=np.where(self._is_level, spread**2, prior.variance))
        other = copy(self)
        other._posterior = Posterior(self._posterior.likelihood, self._scale, wanted)
        other._climb(self._laplace.guess_mode(prior, wanted.variance), floor)
        return other

    def _climb(self, start: Floats, floor: float) -> None:
        likelihood = self._posterior.likelihood
        self._laplace = approximate(self._posterior, start[None], TOLERANCE, floor)
        row = self._rows(self._laplace.theta[None])
        self.values = dict(zip(likelihood.space.parameters, row[0].tolist(), strict=True))
        self.log_evidence = self._laplace.log_evidence
        self.by_route = likelihood.by_route(row)[0][likelihood.is_scored]

    def log_evidence_for(self, weight: str) -> float:
        """Return the log Bayes factor for a signed weight, against its being 0.

        It is the prior's density at 0 over the posterior's, which is Savage and Dickey's ratio.
        """
        if weight not in self._scale.names:
            return -np.inf
        i = self._scale.names.index(weight)
        variance = self._laplace.covariance[i, i]
        prior_variance = self._posterior.prior.variance[i]
        return float(
            0.5 * (self._laplace.theta[i] ** 2 / variance + np.log(variance / prior_variance))
        )

    def draw(self, count: int, rng: np.random.Generator) -> list[dict[str, float]]:
        """Return some sets of parameters from the posterior."""
        theta = self._laplace.theta
        covariance = self._laplace.covariance
        drawn = theta + rng.normal(size=(count, len(theta))) @ np.linalg.cholesky(covariance).T
        return [dict(zip(self.values, row, strict=True)) for row in self._rows(drawn).tolist()]

    def _rows(self, theta: Floats) -> Floats:
        return self._posterior.rows(self._scale.natural(theta))
