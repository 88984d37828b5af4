"""What a model holds, and a claim's probability, against values known by other means."""

import math

import numpy as np
import pandas as pd
import pytest
from helpers import model_of, simulated, task_from
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, stats
from scipy.special import expit, logit

import cogmaze
from cogmaze.analysis.posteriors import ModelPosterior
from cogmaze.inference.averaging import BaggedModels
from cogmaze.inference.fitting import fit_model
from cogmaze.inference.optimise import maximise
from cogmaze.inference.posterior import Laplace, Prior
from cogmaze.inference.prevalence import memberships, prevalence, share_posterior
from cogmaze.study.claims.claims import model_claims, reward_claim
from cogmaze.study.claims.findings import sum_up
from cogmaze.study.claims.verdicts import held_back, verdict_of
from cogmaze.study.claims.weighing import Weighing
from cogmaze.study.cohort.prevalence import list_study_claims
from cogmaze.study.scope import scope_of_fit
from cogmaze.study.search.draft import Draft
from cogmaze.study.search.pool import Pool


@pytest.mark.parametrize("first_spread", [None, 4.5])
def test_the_evidence_of_a_side_bias_is_its_integral(first_spread):
    trials = pd.DataFrame({"choice": ["left"] * 70 + ["right"] * 30, "reward": 0})
    (subject,) = cogmaze.read_visits(trials, "bandit")
    model = model_of("Paths.None+bias", "bandit")
    posterior = ModelPosterior(model, subject, {}, bias_spread=first_spread or 0.5)
    if first_spread:
        posterior = posterior.with_bias_spread(0.5)

    def joint(lean):
        # The lean is the difference of two levels, each with that spread.
        prior = stats.norm.pdf(lean, 0, 0.5 * math.sqrt(2))
        return prior * expit(lean) ** 70 * expit(-lean) ** 30 * 2.0**100

    exact = math.log(integrate.quad(joint, -3, 4)[0]) - 100 * math.log(2)
    assert posterior.log_evidence == pytest.approx(exact, abs=0.02)


def test_the_mode_under_another_prior_is_guessed_exactly_if_the_likelihood_is_normal():
    information = np.array([[4.0, 1.5], [1.5, 2.0]])
    estimate = np.array([2.0, -1.0])
    prior = Prior(mean=np.array([0.5, 0.0]), variance=np.array([1.0, 2.0]))

    def solve(variance):
        covariance = np.linalg.inv(information + np.diag(1 / variance))
        return covariance @ (information @ estimate + prior.mean / variance), covariance

    laplace = Laplace(*solve(prior.variance), log_joint=0, log_determinant=0)
    other = np.array([0.1, 2.0])
    assert laplace.guess_mode(prior, other) == pytest.approx(solve(other)[0])


def test_a_second_habit_on_one_view_is_weighed_as_another_model():
    data = simulated("Paths.Q+habit", sessions=2)
    space = scope_of_fit(cogmaze.Options().catalogue(data.task), [], quick=False).space
    names = ("Paths.Q+habit@1", "Paths.Q+habit@1+habit2@1")
    fits = [fit_model(model_of(name), data["sim1"], maximise, 0) for name in names]
    weighing = Weighing(Pool(data["sim1"], space, fits, 0), [])
    assert {each.posterior.model.name for each in weighing.models} >= set(names)


def test_the_evidence_of_a_learner_is_near_its_integral():
    table = cogmaze.simulate("Paths.DRL", "bandit", sessions=2, values={"alpha": 0.3})
    data = cogmaze.read_visits(table, "bandit")
    model = model_of("Paths.DRL", "bandit")
    likelihood, rng = model.likelihood(data["sim1"]), np.random.default_rng(0)
    rates = expit(rng.normal(logit(0.27), 1.5, 20_000))
    weights = np.exp(rng.normal(math.log(2.7), 1, 20_000)).clip(max=100)
    rows = [
        likelihood.row({"alpha": rate, "inverse_temperature": weight})[0]
        for rate, weight in zip(rates, weights, strict=True)
    ]
    totals = likelihood.total(np.array(rows))
    sampled = totals.max() + math.log(np.exp(totals - totals.max()).mean())
    assert ModelPosterior(model, data["sim1"], {}).log_evidence == pytest.approx(sampled, abs=0.3)


@pytest.mark.parametrize(
    ("places", "weight"), [("Paths", 1), ("Turns", 0), ("Paths", 0), ("Turns", -1)]
)
def test_with_forks_either_map_is_even_at_forks_or_over_routes(places, weight):
    data = cogmaze.read_visits(cogmaze.simulate("Paths.None", "six-arm", sessions=1), "six-arm")
    model = model_of(f"{places}.None+slope@forks", "six-arm")
    chances = np.exp(model.by_route(data["sim1"], {"slope@forks_weight": weight}))
    routes = [data.task.maze.routes[route] for route in data["sim1"].route]
    # Each junction of the six-arm maze has two ways on, and each arm leads to five others.
    even_at_forks = [0.5 ** (len(route) - 2) for route in routes]
    is_by_fork = (places, weight) in (("Paths", 1), ("Turns", 0))
    np.testing.assert_allclose(chances, even_at_forks if is_by_fork else 0.2)


def weigh(lead, error=0.0, prior_odds=1.0, animal=None):
    """Weigh a claim whose one model leads its one rival by so much, over 400 routes."""
    by_route = np.repeat(lead / 16 + error / 4 * np.resize([1, -1], 16), 25) / 25
    bagged = BaggedModels(
        np.log([prior_odds, 1]),
        np.array([lead, 0.0]),
        np.array([by_route, 0 * by_route]),
        np.zeros(400, int) if animal is None else animal,
    )
    return bagged.weigh(np.array([True, False]), np.array([False, True]))


def test_a_lead_that_every_block_shares_gives_bayes_rule():
    probability, factor = weigh(math.log(12), prior_odds=2)
    assert (probability, factor) == pytest.approx((24 / 25, 12))


def test_a_lead_that_hangs_on_a_few_blocks_is_discounted():
    # The bootstrap spreads the lead about as a normal of that standard error would.
    expected = stats.norm(8, 8).expect(expit)
    assert weigh(8, error=8)[0] == pytest.approx(expected, abs=0.03)
    assert expected < 0.85


def test_the_prior_charges_for_luck_but_is_no_evidence():
    assert weigh(math.log(20), prior_odds=0.1)[1] == pytest.approx(2)
    probability, factor = weigh(0, prior_odds=0.01)
    assert (probability, factor) == pytest.approx((1 / 101, 1))
    assert verdict_of(held_back(probability, factor)) == "unclear"


def test_animals_that_disagree_weaken_a_pooled_claim():
    by_route = np.repeat([30, -5, -5, -5], 100) / 100
    sides = np.array([True, False]), np.array([False, True])
    models = np.zeros(2), np.array([15.0, 0]), np.array([by_route, 0 * by_route])
    as_one = BaggedModels(*models, np.zeros(400, int)).weigh(*sides)[0]
    as_four = BaggedModels(*models, np.arange(400) // 100).weigh(*sides)[0]
    assert as_four < 0.7 < 0.8 < as_one


@pytest.mark.parametrize(
    ("probability", "factor", "verdict"),
    [
        (0.951, 4.1, "yes"),
        (0.949, 19, "unclear"),
        (0.99, 3.9, "unclear"),
        (0.049, 1 / 4.1, "no"),
        (0.051, 1 / 19, "unclear"),
        (0.01, 1 / 3.9, "unclear"),
        (math.nan, math.nan, "unclear"),
    ],
)
def test_where_a_verdict_turns(probability, factor, verdict):
    assert verdict_of(held_back(probability, factor)) == verdict


@given(st.integers(0, 30), st.integers(0, 30), st.integers(0, 50))
def test_sure_subjects_give_the_beta_posterior_and_blank_ones_nothing(n_yes, n_no, n_blank):
    factors = np.array([1e9] * n_yes + [1e-9] * n_no + [1.0] * n_blank)
    found, beta = prevalence(share_posterior(factors)), stats.beta(n_yes + 1, n_no + 1)
    expected = beta.sf(0.5), beta.mean(), *beta.interval(0.95)
    assert found == pytest.approx(expected, abs=0.004)
    assert memberships(factors)[n_yes + n_no :] == pytest.approx(beta.mean(), abs=0.004)


@pytest.mark.parametrize(
    ("factor", "verdict"), [(1 / 3.9, "unclear"), (3.9, "unclear"), (6, "yes")]
)
def test_weak_evidence_does_not_add_up_over_a_study(factor, verdict):
    names = [f"s{i}" for i in range(100)]
    claims = pd.DataFrame({"subject": names, "claim": "memory", "bayes_factor": factor})
    (row,) = list_study_claims(claims, {"all": names})
    assert row["verdict"] == verdict


def test_the_findings_follow_from_the_claims():
    def found(*rows):
        return sum_up([{"claim": c, "probability": p, "verdict": verdict_of(p)} for c, p in rows])

    assert found(("reward", 0.5)) == {}
    assert found(("reward", 0.01)) == {"reward_matters": False}
    assert found(("at A>B", 0.99), ("at B>A", 0.01)) == {"map_settled": True}
    assert found(("at A>B", 0.99), ("at B>A", 0.1)) == {"map_settled": False}
    clear = ("rule errors", 0.99)
    assert found(clear, ("rule credit", 0.49)) == {"rule_settled": True}
    assert found(clear, ("rule credit", 0.51)) == {"rule_settled": False}
    assert found(("rule credit", 0.01)) == {"rule_settled": False}


def scope_of(task):
    return scope_of_fit(cogmaze.Options().catalogue(cogmaze.load_task(task)), [], quick=False)


def sides(claims, name, task, **values):
    """Return the claims that a model holds, and those that it denies."""
    draft = Draft.of(model_of(name, task), values)
    return tuple({c.name for c in claims if side(c).admits(draft)} for side in (holds, denies))


def holds(claim):
    return claim.holds


def denies(claim):
    return claim.denies


@pytest.mark.parametrize(
    ("task", "name", "held"),
    [
        ("tmaze", "Paths.None+habit+bias@turn", set()),
        ("tmaze", "Paths.None+habit@2,won", {"reward", "memory"}),
        ("tmaze", "at_A-B.None+bias@back", {"junctions", "at A>B", "memory"}),
        ("tmaze", "Paths.CoACA+GainLoss@place", {"reward", "rule credit", "rule errors"}),
        ("ymaze", "Paths.WSLS+habit:cue", {"reward", "rule stay-shift", "cue"}),
        ("two-step", "Paths@place.SR", {"reward", "rule plans"}),
    ],
)
def test_what_a_model_holds(task, name, held):
    space = scope_of(task).space
    claims = [reward_claim(space), *model_claims(space)]
    assert sides(claims, name, task) == (held, {claim.name for claim in claims} - held)


@pytest.mark.parametrize(
    ("task", "name", "values", "held", "denied"),
    [
        ("two-step", "Paths@place.SR+habit@1+bias", {}, {"model-based"}, {"model-free"}),
        ("two-step", "Paths.WSLS+Plan@place", {}, {"model-based", "model-free"}, set()),
        ("two-step", "Paths.None+habit@1,won", {}, {"model-free"}, {"model-based"}),
        ("plus", "Turns@place.Q+habit@place", {}, {"place"}, {"response"}),
        # Those that meet head to head leave out a model that has both, or neither.
        ("plus", "Turns@place.Q+bias@turn", {}, set(), set()),
        ("plus", "Turns@place.Q+habit@1", {}, set(), set()),
        ("plus", "Turns.None", {}, set(), set()),
        ("delayed-alternation", "Paths.Q+habit@1", {"habit@1_weight": 1}, set(), {"yes"}),
        # To avoid the arm just run is to use the sample.
        ("delayed-alternation", "Paths.Q+habit@1", {"habit@1_weight": -1}, set(), set()),
        ("radial", "Paths.None+bias@visited+habit@place", {}, {"yes"}, set()),
    ],
)
def test_what_marks_a_task_s_answers(task, name, values, held, denied):
    scope = scope_of(task)
    assert sides(scope.question.claims(scope.space), name, task, **values) == (held, denied)


def test_answers_that_differ_in_their_maps_alone():
    task = task_from("""
        base = "tmaze"
        question = { asks = "Stepwise?", answers = { stepwise = ["Turns.Q"], no = ["Paths.Q"] } }
    """)
    scope = scope_of(task)
    assert sides(scope.question.claims(scope.space), "Hybrid1.DRL", task) == ({"stepwise"}, set())


@pytest.mark.parametrize(
    ("based", "free", "answer"),
    [
        ("yes", "yes", "both"),
        ("yes", "no", "model-based"),
        ("unclear", "yes", "at least model-free"),
        ("no", "no", "neither"),
        ("no", "unclear", ""),
    ],
)
def test_the_answer_follows_from_its_claims(based, free, answer):
    question = scope_of("two-step").question
    assert question.answer({"model-based": based, "model-free": free}) == answer
