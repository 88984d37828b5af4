"""What a recovery says about each model."""

from collections.abc import Mapping

import pandas as pd

from cogmaze.study.thresholds import THRESHOLDS


def summarise_recovery(
    confusion: pd.DataFrame, learners: Mapping[str, str], simulations: int
) -> pd.DataFrame:
    """Return a row for each model. `learners` has each one's rule and terms, by its name."""
    rows = []
    for model, learner in learners.items():
        shares = confusion[confusion["simulated"] == model].set_index("fitted")["probability"]
        others = shares.drop(model)
        rows.append(
            {
                "model": model,
                "learner": learner,
                "share": shares[model],
                "well_recovered": bool(shares[model] >= THRESHOLDS.well_recovered),
                "taken_for": others.idxmax() if others.any() else "",
                "taken_for_share": others.max() if others.any() else 0.0,
                "enough_simulations": simulations >= THRESHOLDS.enough_simulations,
            }
        )
    return pd.DataFrame(rows)


def summarise_parameters(pairs: pd.DataFrame, learners: Mapping[str, str]) -> pd.DataFrame:
    """Return how well each parameter of each rule is recovered, over all its maps.

    Values are ranked within each model, since differences between models would flatter it.
    """
    if pairs.empty:
        return pd.DataFrame()
    ranks = pairs.groupby(["model", "parameter"])[["true", "estimated"]].rank(pct=True)
    rows = []
    for (learner, name), own in ranks.groupby(
        [pairs["model"].map(learners), pairs["parameter"]], sort=False
    ):
        correlation = own["true"].corr(own["estimated"]) if own.nunique().min() > 1 else 0.0
        rows.append(
            {"learner": learner, "parameter": name, "n_simulations": len(own)}
            | {"correlation": correlation}
            | {"well_recovered": bool(correlation >= THRESHOLDS.well_correlated)}
        )
    return pd.DataFrame(rows)
