import numpy as np
import pandas as pd
import pytest
from groupBMC.groupBMC import GroupBMC
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import mannwhitneyu

import cogmaze
from cogmaze.inference.groups import compare_groups, read_design
from cogmaze.inference.population import select
from cogmaze.report.overview import on_groups

CONVERGED = {"max_iter": 5000, "tolerance": 1e-12}


@given(st.integers(0, 1000), st.integers(2, 30), st.integers(2, 6), st.sampled_from([0.5, 3, 40]))
def test_model_selection_agrees_with_an_independent_implementation(seed, n, k, spread):
    evidence = np.random.default_rng(seed).normal(-500, spread, (n, k))
    theirs = GroupBMC(evidence.T, np.full(k, 1 / k), **CONVERGED).get_result()
    ours = select(evidence, {"model": list("abcdef"[:k])}, seed=0)
    np.testing.assert_allclose(ours["frequency"], theirs.frequency_mean, atol=1e-3)
    np.testing.assert_allclose(ours["exceedance"], theirs.exceedance_probability, atol=1e-3)
    protected = theirs.protected_exceedance_probability
    np.testing.assert_allclose(ours["protected_exceedance"], protected, atol=1e-3)


@given(st.integers(0, 1000))
def test_family_selection_agrees_too(seed):
    evidence = np.random.default_rng(seed).normal(0, 3, (15, 5))
    theirs = GroupBMC(
        evidence.T, np.full(5, 0.2), partitions=[[1, 2, 5], [3, 4]], **CONVERGED
    ).get_result()
    ours = select(evidence, {"rule": list("aabba")}, seed=0)
    np.testing.assert_allclose(ours["frequency"], theirs.frequency_mean, atol=1e-3)
    np.testing.assert_allclose(ours["exceedance"], theirs.exceedance_probability, atol=1e-3)


def test_a_chance_lead_between_near_twins_has_little_support():
    rng, names = np.random.default_rng(0), {"model": list("abcdef")}
    twins = [rng.normal([0, 0, -50, -50, -50, -50], 0.25, (20, 6)) for _ in range(20)]
    leaders = pd.concat(select(evidence, names, 0).nlargest(1, "frequency") for evidence in twins)
    assert (leaders["protected_exceedance"] > 0.95).mean() > 0.8
    assert (leaders["support"] > 0.95).mean() <= 0.2


def compare(groups, strata, estimates):
    names = [f"s{i}" for i in range(len(groups))]
    design = pd.DataFrame({"group": groups, "stratum": strata}, index=names)
    fits = pd.DataFrame(
        {"subject": names, "model": "M.R", "rule": "R", "representation": "M", "bic": 1.0}
    )
    parameters = fits.assign(parameter="alpha", estimate=estimates, fixed=False)
    return compare_groups(design, fits, parameters, seed=0)[1].iloc[0]


def test_a_parameter_s_test_is_the_exact_rank_test():
    a, b = np.random.default_rng(1).normal([[0], [0.8]], 1, (2, 12))
    row, exact = compare(["a"] * 12 + ["b"] * 12, 0, [*a, *b]), mannwhitneyu(b, a, method="exact")
    assert row["p_value"] == pytest.approx(exact.pvalue, abs=0.015)
    assert row["cliffs_delta"] == pytest.approx(2 * exact.statistic / 144 - 1)
    assert row["ci_low"] < row["difference"] == np.median(b) - np.median(a) < row["ci_high"]


def test_strata_keep_a_confound_from_passing_as_a_group_difference():
    groups, cohort = ["a"] * 20 + ["b"] * 20, np.repeat([0, 1, 0, 1], [18, 2, 2, 18])
    estimates = 5 * cohort + np.random.default_rng(0).normal(size=40)
    assert compare(groups, 0, estimates)["p_value"] < 0.01
    assert compare(groups, cohort, estimates)["p_value"] > 0.05


def test_groups_that_learn_at_different_rates_are_told_apart(tmp_path):
    tables = [
        cogmaze.simulate(
            "Paths.DRL", "bandit", values={"alpha": alpha}, subjects=8, seed=seed
        ).assign(subject=lambda t, group=group: group + t["subject"], Treatment=group)
        for seed, (group, alpha) in enumerate({"sham": 0.4, "drug": 0.1}.items())
    ]
    data = cogmaze.read_visits(pd.concat(tables), "bandit")
    results = cogmaze.fit(data, group="treatment", quick=True)
    assert list(results.group_tests.query("p_holm < 0.05")["measure"]) == ["alpha"]
    assert "8 drug and 8 sham" in on_groups(results)[0]
    assert results.table("groups")["common_model"].tolist() == ["Paths.DRL"] * 2
    assert cogmaze.plot_group_parameter(results, "alpha").get_xlabel() == "treatment"


def test_groups_too_small_for_any_p_to_be_significant_are_not_reported_as_alike():
    table = cogmaze.simulate("Paths.DRL", "bandit", subjects=6, sessions=2)
    data = cogmaze.read_visits(
        table.assign(sex=np.where(table["subject"] < "sim4", "f", "m")), "bandit"
    )
    results = cogmaze.fit(data, group="sex", quick=True)
    assert set(results.group_tests["lowest_possible_p"]) == {2 / 20}
    assert "no difference could be significant" in on_groups(results)[-1]


def test_a_group_spelt_in_two_ways_in_two_tables_is_one_group():
    visits = cogmaze.simulate("Turns.DRL", sessions=1, routes=20)
    labels = ["Control", "control", "lesion", "LESION"]
    tables = [visits.assign(subject=f"rat{i}", group=label) for i, label in enumerate(labels)]
    design = read_design(cogmaze.read_visits(tables), "group", ())
    assert list(design["group"]) == ["Control", "Control", "lesion", "lesion"]
