"""Random-effects Bayesian model selection: how common each model is among the subjects.

The method is that of Stephan and colleagues (2009), with the protection against chance
differences of Rigoux and colleagues (2014). Log evidence is taken as -BIC/2.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import digamma, expit, gammainc, gammaln, logsumexp

from cogmaze.arrays import Floats

MAX_ITERATIONS = 2000
TOLERANCE = 1e-5


def posterior_counts(evidence: Floats, prior: Floats, membership: Floats) -> Floats:
    """Return the Dirichlet posterior over models, for each of several samples of the subjects.

    `evidence` is subjects by models; `membership` is samples by subjects, and says how many
    times each subject counts.
    """
    odds = np.exp(evidence - evidence.max(axis=1, keepdims=True))
    counts = np.tile(prior, (len(membership), 1))
    moving = np.arange(len(counts))
    for _ in range(MAX_ITERATIONS):
        before = counts[moving]
        expected = digamma(before)
        pull = np.exp(np.maximum(expected - expected.max(axis=1, keepdims=True), -600))
        counts[moving] = prior + pull * ((membership[moving] / (pull @ odds.T)) @ odds)
        moving = moving[np.abs(counts[moving] - before).max(axis=1) > TOLERANCE]
        if not len(moving):
            break
    return counts


def exceedance(counts: Floats) -> Floats:
    """Return the probability that each share of a Dirichlet distribution is the largest."""
    grid = np.geomspace(1e-12, counts.max() + 12 * np.sqrt(counts.max()) + 30, 6000)
    below = np.maximum(gammainc(counts[:, None], grid), 1e-300)
    log_middle = np.log(0.5 * (below[:, 1:] + below[:, :-1]))
    found = (np.diff(below) * np.exp(log_middle.sum(axis=0) - log_middle)).sum(axis=1)
    return found / found.sum()


def select(evidence: Floats, families: Sequence[str]) -> pd.DataFrame:
    """Return each family's frequency and exceedance probabilities.

    `families` names each model's family. Each family has the same prior, 1/K, shared equally
    among its models. For plain model selection, make each model a family of its own.
    """
    family, names = pd.factorize(np.array(families))
    prior = 1 / (len(names) * np.bincount(family)[family])
    counts = posterior_counts(evidence, prior, np.ones((1, len(evidence))))[0]

    expected = digamma(counts) - digamma(counts.sum())
    divergence = _log_beta(prior) - _log_beta(counts) + (counts - prior) @ expected
    free_energy = logsumexp(evidence + expected, axis=1).sum() - divergence
    all_equally_common = logsumexp(evidence + np.log(prior), axis=1).sum()
    risk = expit(all_equally_common - free_energy)

    totals = np.bincount(family, counts).astype(np.float64)
    unprotected = exceedance(totals)
    return pd.DataFrame(
        {
            "name": names,
            "frequency": totals / totals.sum(),
            "exceedance": unprotected,
            "protected_exceedance": (1 - risk) * unprotected + risk / len(names),
        }
    )


def _log_beta(counts: Floats) -> float:
    return float(gammaln(counts).sum() - gammaln(counts.sum()))


def log_evidence(fits: pd.DataFrame) -> pd.DataFrame:
    """Return -BIC/2 by subject and model, for the models that were fitted to every subject."""
    table = fits.pivot(index="subject", columns="model", values="bic")
    return -0.5 * table.loc[fits["subject"].unique(), fits["model"].unique()].dropna(axis=1)


def families_of(fits: pd.DataFrame, models: Sequence[str]) -> dict[str, list[str]]:
    """Return each model's family, for each way of sorting models that makes more than one."""
    described = fits.drop_duplicates("model").set_index("model", drop=False).loc[list(models)]
    kinds = ("model", "rule", "representation")
    return {kind: list(described[kind]) for kind in kinds if described[kind].nunique() > 1}


def select_in_population(fits: pd.DataFrame) -> pd.DataFrame:
    """Select among models, rules and representations, given a table of all subjects' fits."""
    evidence = log_evidence(fits)
    tables = {
        kind: select(evidence.to_numpy(), families)
        for kind, families in families_of(fits, list(evidence)).items()
    }
    if not tables:
        return pd.DataFrame()
    return pd.concat(tables, names=["kind"]).reset_index("kind").reset_index(drop=True)
