"""Random-effects Bayesian model selection: how common each model is among the subjects.

The method is that of Stephan and colleagues (2009), with the protection against chance
differences of Rigoux and colleagues (2014). Log evidence is taken as -BIC/2.
"""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from scipy.special import digamma, expit, gammainc, gammaln, logsumexp

from cogmaze.arrays import Floats
from cogmaze.inference.comparison import share_of_win

MAX_ITERATIONS = 2000
TOLERANCE = 1e-5
N_RESAMPLES = 500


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


def select(evidence: Floats, families: Mapping[str, Sequence[str]], seed: int) -> pd.DataFrame:
    """Return the frequency and exceedance probabilities of each family of models.

    `families` gives, for each way of sorting the models, each model's family. Each of the K
    models has a prior of 1/K, and a family has the sum of its models' counts.
    """
    n_subjects, n_models = evidence.shape
    prior = np.full(n_models, 1 / n_models)
    rng = np.random.default_rng(seed)
    resamples = rng.multinomial(n_subjects, np.full(n_subjects, 1 / n_subjects), N_RESAMPLES)
    samples = posterior_counts(evidence, prior, np.vstack([np.ones(n_subjects), resamples]))

    counts = samples[0]
    expected = digamma(counts) - digamma(counts.sum())
    divergence = _log_beta(prior) - _log_beta(counts) + (counts - prior) @ expected
    free_energy = logsumexp(evidence + expected, axis=1).sum() - divergence
    all_equally_common = logsumexp(evidence + np.log(prior), axis=1).sum()
    risk = expit(all_equally_common - free_energy)

    tables = []
    for kind, family in families.items():
        members = pd.get_dummies(pd.Series(family), dtype=float)[list(dict.fromkeys(family))]
        totals = samples @ members.to_numpy()
        unprotected = exceedance(totals[0])
        columns = {
            "name": members.columns,
            "frequency": totals[0] / totals[0].sum(),
            "exceedance": unprotected,
            "protected_exceedance": (1 - risk) * unprotected + risk * members.mean().to_numpy(),
            # Between near twins the method gives all to whichever is ahead, by however little.
            # Resampling the subjects shows whether that lead is real.
            "support": share_of_win(-totals[1:]).mean(axis=0),
        }
        tables.append(pd.DataFrame({"kind": kind} | columns))
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()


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
