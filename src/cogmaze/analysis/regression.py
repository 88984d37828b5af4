"""Whether an animal is slower when its policy is less certain."""

from typing import Any

import numpy as np
import pandas as pd

from cogmaze.arrays import Floats

NOT_ESTIMABLE = "not estimable"


def regress_duration_on_entropy(
    routes: pd.DataFrame, has_times: bool, significance: float
) -> dict[str, Any]:
    """Return the paper's slope, and the slope adjusted for route and stage of training."""
    lags = int(4 * (len(routes) / 100) ** (2 / 9))
    # Route indicators are absorbed by centring within routes: the slope and its error are the same.
    columns = routes[["duration", "entropy"]].assign(training=np.log1p(np.arange(len(routes))))
    centred = (columns - columns.groupby(routes["route"]).transform("mean")).to_numpy()
    plain = adjusted = (np.nan,) * 4
    if has_times:
        plain = _least_squares(
            routes[["duration", "entropy"]].assign(intercept=1.0).to_numpy(), lags, 0
        )
        adjusted = _least_squares(centred, lags, routes["route"].nunique())

    note, disagree = "", False
    if np.isnan(plain[1]):
        note = f"{NOT_ESTIMABLE}: " + (
            "entropy or duration does not vary enough" if has_times else "there are no durations"
        )
    elif np.isnan(adjusted[1]):
        note = f"the adjusted slope is {NOT_ESTIMABLE}"
    elif _finding(plain, significance) != _finding(adjusted, significance):
        note, disagree = "the two slopes disagree", True
    return {
        **dict(zip(("intercept", "slope", "slope_se", "p_value"), plain, strict=True)),
        "lags": lags,
        "adjusted_slope": adjusted[1],
        "adjusted_slope_se": adjusted[2],
        "adjusted_p_value": adjusted[3],
        "slopes_disagree": disagree,
        "note": note,
    }


def _least_squares(
    columns: Floats, lags: int, n_absorbed: int
) -> tuple[float, float, float, float]:
    """Return the covariate's coefficient, and entropy's with its Newey-West error and p."""
    from statsmodels.regression.linear_model import OLS

    duration, entropy, covariate = columns.T
    design = np.column_stack([covariate, entropy])
    if (
        len(duration) <= 2 + n_absorbed
        or not np.isfinite(design).all()
        or min(np.ptp(duration), np.ptp(entropy)) < 1e-9
        or np.linalg.matrix_rank(design) < 2
    ):
        return np.nan, np.nan, np.nan, np.nan
    newey_west = {"maxlags": lags, "use_correction": False}
    fit = OLS(duration, design).fit(cov_type="HAC", cov_kwds=newey_west)
    return fit.params[0], fit.params[1], fit.bse[1], fit.pvalues[1]


def _finding(regression: tuple[float, ...], significance: float) -> float:
    _, slope, _, p_value = regression
    return np.sign(slope) if p_value < significance else 0
