import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from helpers import subject_from
from hypothesis import given
from hypothesis import strategies as st

import cogmaze
from cogmaze.analysis.patterns import longest_pattern
from cogmaze.analysis.regression import regress_duration_on_entropy

TRIALS = cogmaze.load_task("bandit")


def test_the_real_rats_patterns_and_slopes(paper_results):
    assert paper_results.patterns[["pattern", "length"]].to_numpy().tolist() == [
        ["Straight.LF, Straight.RF", 16],
        ["Good.LF, Good.RF", 42],
    ]
    rows = paper_results.regression
    np.testing.assert_allclose(
        rows[["slope", "slope_se"]], [[1.522, 0.264], [1.667, 0.282]], atol=1e-3
    )
    adjusted = rows[["adjusted_slope", "adjusted_slope_se"]]
    np.testing.assert_allclose(adjusted, [[0.10, 0.28], [-0.06, 0.34]], atol=0.005)
    assert rows["slopes_disagree"].all()


@given(st.lists(st.text("LLRR?", max_size=30), min_size=1, max_size=3), st.integers(2, 60))
def test_the_longest_pattern_is_the_one_that_brute_force_finds(sessions, window):
    names = {"L": "left", "R": "right", "?": "?"}
    rows = [[(n, 1, 0) for c in s for n in (names[c], "start")] for s in sessions]
    cycle, length = longest_pattern(
        subject_from(TRIALS, [[("start", 1, 0), *r] for r in rows]), window
    )

    text = "?".join(sessions)
    while len(text.replace("?", "")) > window:
        text = text[:-1]
    repeats = [
        (count * period, -period)
        for period in range(1, 7)
        for start in range(len(text) - period + 1)
        for count in range(2, 31)
        if "?" not in (unit := text[start : start + period]) and unit * count in text
    ]
    assert (length, -len(cycle)) == max(repeats, default=(0, 0))


def test_the_adjusted_slope_is_that_of_the_full_regression():
    rng = np.random.default_rng(0)
    routes = pd.DataFrame({"route": rng.choice(list("abc"), 300), "entropy": rng.random(300)})
    routes["duration"] = routes["entropy"] + (routes["route"] == "a") + rng.random(300)
    full = smf.ols("duration ~ entropy + route + np.log(routes.index + 1)", routes).fit(
        cov_type="HAC", cov_kwds={"maxlags": 5, "use_correction": False}
    )
    found = regress_duration_on_entropy(routes, has_times=True, significance=0.05)
    assert found["lags"] == 5
    assert found["adjusted_slope"] == pytest.approx(full.params["entropy"])
    assert found["adjusted_slope_se"] == pytest.approx(full.bse["entropy"])
    assert found["note"] == ""


def test_a_constant_entropy_is_not_estimable(small_csv):
    never_paid = cogmaze.read_visits(pd.read_csv(small_csv).assign(reward=0))
    results = cogmaze.fit(never_paid, "Paths.DRL")
    assert results.regression["note"].str.startswith("not estimable").all()
    assert results.fits["n_params"].tolist() == [0, 0]


def test_routes_and_choices_line_up_with_the_input_and_the_likelihood(small_csv):
    results = cogmaze.fit(
        cogmaze.read_visits(small_csv), ["Turns.DRL", "Hybrid1.CoACA"], quick=True
    )
    lines = pd.read_csv(small_csv).rename(index=lambda i: i + 2)
    for route in results.routes.iloc[::37].itertuples():
        spanned = lines.loc[route.first_row : route.last_row]
        assert tuple(spanned["node"]) == results.task.maze.routes[results.task.route(route.route)]
        assert spanned["duration"][1:].sum() == pytest.approx(route.duration)
    for fit in results.fits.itertuples():
        for table in (results.by_route, results.by_choice):
            total = np.log(table(fit.subject, fit.model)["probability"]).sum()
            assert total == pytest.approx(fit.log_likelihood)
