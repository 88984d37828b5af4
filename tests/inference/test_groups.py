import math
from itertools import pairwise, product

import numpy as np
import pandas as pd
import pytest
from helpers import model_of, simulated
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import mannwhitneyu
from statsmodels.formula.api import ols
from statsmodels.stats.multitest import multipletests

import cogmaze
from cogmaze.inference.bursts import WithBursts
from cogmaze.inference.design import make_design
from cogmaze.inference.groups import GroupComparison, holm
from cogmaze.inference.measure import Measure
from cogmaze.inference.permutation import permutation_test
from cogmaze.inference.population import NEGLIGIBLE_EVIDENCE, select
from cogmaze.report.groups import on_groups
from cogmaze.study.cohort.groups import limits


@settings(max_examples=20)
@given(st.integers(0, 1000), st.integers(2, 10), st.integers(2, 4))
def test_selection_agrees_with_weighing_draws_from_the_prior(seed, n, n_models):
    rng = np.random.default_rng(seed)
    evidence = rng.normal(0, 2, (n, n_models))
    evidence -= evidence.max(axis=1, keepdims=True)
    evidence[evidence < 0] -= NEGLIGIBLE_EVIDENCE
    shares = rng.dirichlet(np.ones(n_models), 200_000)
    weights = (shares @ np.exp(evidence).T).prod(axis=1)
    exceedance = np.bincount(shares.argmax(axis=1), weights) / weights.sum()
    # Under the null the models are equally common.
    null = np.exp(evidence).mean(axis=1).prod()
    risk = null / (null + weights.mean())

    found = select(pd.DataFrame(evidence), seed=0)
    np.testing.assert_allclose(found["frequency"], weights @ shares / weights.sum(), atol=0.02)
    np.testing.assert_allclose(found["exceedance"], exceedance, atol=0.04)
    protected = (1 - risk) * exceedance + risk / n_models
    np.testing.assert_allclose(found["protected_exceedance"], protected, atol=0.04)


@pytest.mark.parametrize("n", [20, 200])
def test_twins_a_tenth_of_a_nat_apart_tie(n):
    found = select(pd.DataFrame([[0.1, 0, -50]] * n), seed=0)
    assert found["exceedance"][:2].between(0.25, 0.75).all()
    assert found["support"][0] < 0.95 or found["protected_exceedance"][0] < 0.95


def design_of(strata=0, covariates=None, **factors):
    count = len(next(iter(factors.values())))
    layers = pd.DataFrame({"cohort": strata}, range(count))
    return make_design({n: pd.Categorical(x) for n, x in factors.items()}, covariates or {}, layers)


def compare(design, values, levels=("",)):
    measures = [Measure("kind", "x", values, levels)]
    return GroupComparison(design, measures, dict, limits(), seed=0).table().set_index("effect")


def test_a_parameter_s_test_is_the_exact_rank_test():
    a, b = np.random.default_rng(1).normal([[0], [0.8]], 1, (2, 12))
    row = compare(design_of(group=["a"] * 12 + ["b"] * 12), [*a, *b]).iloc[0]
    exact = mannwhitneyu(b, a, method="exact")
    assert row["p_value"] == pytest.approx(exact.pvalue, abs=0.015)
    assert row["cliffs_delta"] == pytest.approx(2 * exact.statistic / 144 - 1)
    assert row["difference"] == pytest.approx(np.median(b) - np.median(a))
    assert row["ci_low"] < row["difference"] < row["ci_high"]


def test_strata_keep_a_confound_from_passing_as_a_group_difference():
    groups, cohort = ["a"] * 20 + ["b"] * 20, np.repeat([0, 1, 0, 1], [18, 2, 2, 18])
    estimates = 5 * cohort + np.random.default_rng(0).normal(size=40)
    assert compare(design_of(group=groups), estimates)["p_value"].item() < 0.01
    assert compare(design_of(cohort, group=groups), estimates)["p_value"].item() > 0.05


def test_a_factorial_design_s_tests_are_near_those_of_a_linear_model():
    rng = np.random.default_rng(3)
    a, b = np.repeat([0, 0, 1, 1], [8, 14, 11, 9]), np.repeat([0, 1, 0, 1], [8, 14, 11, 9])
    age = rng.uniform(size=len(a)) + 0.3 * a
    y = 0.5 * a + 0.6 * a * b + age + rng.uniform(-1.5, 1.5, len(a))
    found = compare(design_of(covariates={"age": age}, a=a.astype(str), b=b.astype(str)), y)
    frame = pd.DataFrame({"a": a - 0.5, "b": b - 0.5, "age": age, "y": y})
    plain = ols("y ~ a * b + age", frame).fit()
    for effect, row in found.iterrows():
        assert plain.pvalues[effect] - 0.02 < row["p_value"] < 2 * plain.pvalues[effect] + 0.02
        assert row["ci_low"] < plain.params[effect] < row["ci_high"]
    assert found["difference"]["age"] == pytest.approx(plain.params["age"], abs=0.05)


def test_effects_that_only_add_up_give_no_false_interaction_or_group_difference():
    """Ranks alone would: two strong main effects and a skewed covariate bend them."""
    rng, (a, b) = np.random.default_rng(0), np.repeat([[0, 0, 1, 1], [0, 1, 0, 1]], 8, axis=1)
    age = rng.lognormal(size=32) + 2 * a
    design = design_of(covariates={"age": age}, a=a.astype(str), b=b.astype(str))
    weights = [design.weights(each) for each in design.contrasts if each.effect in ("a", "a:b")]
    p_values = [
        [permutation_test(design, own, y[:, None], 499, 0).p_value for own in weights]
        for y in 4 * b + 2 * age + rng.normal(size=(200, 32))
    ]
    assert (np.less(p_values, 0.05).mean(axis=0) <= 0.07).all()


def test_the_levels_of_a_profile_make_one_test_that_names_the_clearest():
    values = np.random.default_rng(0).normal(size=(24, 3))
    values[12:, 1] -= 3
    found = compare(design_of(group=["a"] * 12 + ["b"] * 12), values, ("1", "2", "3"))
    assert found[["level", "differs"]].to_numpy().tolist() == [["2", True]]


def test_groups_that_learn_at_different_rates_are_told_apart(tmp_path):
    tables = [
        cogmaze.simulate(
            "Paths.DRL", "bandit", values={"alpha": alpha}, subjects=8, seed=seed
        ).assign(subject=lambda t, group=group: group + t["subject"], Treatment=group)
        for seed, (group, alpha) in enumerate({"sham": 0.4, "drug": 0.1}.items())
    ]
    data = cogmaze.read_visits(pd.concat(tables), "bandit")
    results = cogmaze.fit(data, group="treatment", quick=True)
    assert list(results.group_tests.query("differs and kind != 'behaviour'")["measure"]) == [
        "alpha"
    ]
    assert "8 sham and 8 drug" in on_groups(results)[0]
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


def test_holm_s_correction_is_that_of_statsmodels():
    p_values = [0.04, 0.001, 0.6, 0.011, 0.01, 0.04, 0.3]
    assert holm(pd.Series(p_values)) == pytest.approx(multipletests(p_values, method="holm")[1])


def test_the_likelihood_with_bursts_is_the_sum_over_every_path_of_states():
    subject = simulated("Turns.Q", sessions=2, routes=4).subjects[0]
    models, start, end = [model_of("Turns.Q"), model_of("Turns.None")], 0.08, 0.3
    by_state = np.exp([model.by_route(subject, {}) for model in models])
    moves, first = [[1 - start, start], [end, 1 - end]], np.array([end, start]) / (start + end)
    total = sum(
        first[path[0]]
        * math.prod(moves[a][b] for a, b in pairwise(path))
        * by_state[path, range(8)].prod()
        for path in product((0, 1), repeat=8)
    )
    likelihood = WithBursts(*models).likelihood(subject)
    row = likelihood.space.defaults | {"burst_start": start, "burst_end": end}
    assert likelihood.total(np.array([list(row.values())]))[0] == pytest.approx(math.log(total))
