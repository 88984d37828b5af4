"""The lesser doubts about a winner, which follow from the tables of fits and baselines alone."""

from typing import Any

import pandas as pd

from cogmaze.inference.comparison import TIE
from cogmaze.study.thresholds import THRESHOLDS


def raise_doubts(fits: pd.DataFrame, baselines: pd.DataFrame, n_sessions: int) -> dict[str, Any]:
    """Take one subject's rows of each table, and how many of its sessions were fitted."""
    best, baseline = fits[fits["best"]].iloc[0], baselines.loc[baselines["bic"].idxmin()]
    found = {
        "model": best["model"],
        "baseline": baseline["model"],
        "baseline_margin": baseline["bic"] - best["bic"],
        "beats_baseline": bool(baseline["bic"] > best["bic"] + TIE),
        "few_sessions": n_sessions < THRESHOLDS.few_sessions,
    }
    if n_sessions > 1:
        alike = (fits["rule"] == best["rule"]) & (fits["representation"] == best["representation"])
        found["weak_support"] = bool(fits["support"][alike].sum() < THRESHOLDS.firm_support)
    if "holdout_loss" in best:
        lowest = baselines["holdout_loss"].min()
        found["baseline_predicts_better"] = bool(lowest < best["holdout_loss"] - 1e-9)
    return found
