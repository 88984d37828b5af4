"""What a model holds, and the test of a claim, on evidence that is written out by hand."""

import math
from types import SimpleNamespace

import numpy as np
import pytest
from helpers import model_of, task_from

import cogmaze
from cogmaze.study.claims import verdicts
from cogmaze.study.claims.claims import model_claims, reward_claim
from cogmaze.study.claims.findings import sum_up
from cogmaze.study.scope import scope_of_fit
from cogmaze.study.search.draft import Draft

N_BLOCKS, PER_PARAMETER = 16, math.log(400)


class Fitted:
    """A fit of 400 routes, whose log-likelihood is `gain`, with this standard error."""

    def __init__(self, gain=0.0, k=3, error=0.0, n_animals=1, charge=0.0, model="Paths.Q"):
        animal = np.arange(400) * n_animals // 400
        self.subject = SimpleNamespace(animal=animal, scored=np.arange(400))
        spread = error * math.sqrt(N_BLOCKS - 1) / N_BLOCKS
        self.by_route = np.repeat(gain / N_BLOCKS + spread * np.resize([1, -1], N_BLOCKS), 25) / 25
        scores = {"bic": k * PER_PARAMETER - 2 * gain, "aic": 2 * k - 2 * gain}
        self.fit = SimpleNamespace(free=[""] * k, **scores)
        self.score, self.draft = scores["bic"] + charge, Draft.of(model_of(model), {})


def judged(holder, *deniers, claim="junctions"):
    return verdicts.test_claim(claim, [holder], deniers or [Fitted()])


def test_a_pooled_claim_is_clear_only_if_the_animals_agree():
    def pooled(gains):
        holder = Fitted(gain=sum(gains), n_animals=4)
        holder.by_route = np.repeat(gains, 100) / 100
        return judged(holder)

    assert pooled([9, 7, 8, 6]).verdict == "yes"
    # The animals' sums have a standard deviation of 15, and t is 2.37 where z is 1.65.
    found = pooled([30, 0, 0, 0])
    assert (found.verdict, found.z) == ("unclear", pytest.approx(1.65 / 2.365, abs=0.002))


def test_the_lead_and_z_are_those_of_the_definition():
    found = judged(Fitted(gain=12, k=5, error=4))
    assert (found.lead, found.z) == pytest.approx((24 - 2 * PER_PARAMETER, (12 - 2) / 4))


@pytest.mark.parametrize(
    ("holder", "verdict"),
    [
        # A lead of 6 in BIC.
        (Fitted(gain=3.1, error=0.5), "yes"),
        (Fitted(gain=2.9, error=0.5), "unclear"),
        (Fitted(gain=-3.1, error=0.5), "no"),
        (Fitted(gain=-2.9, error=0.5), "unclear"),
        # And 1.65 standard errors.
        (Fitted(gain=5, error=5 / 1.7), "yes"),
        (Fitted(gain=5, error=5 / 1.6), "unclear"),
        (Fitted(gain=-5, error=5 / 1.7), "no"),
        (Fitted(gain=-5, error=5 / 1.6), "unclear"),
        # Short of a large lead, fewer parameters alone earn no yes. They do earn "not needed".
        (Fitted(gain=-0.1, k=0, error=0.5), "unclear"),
        (Fitted(gain=0.1, k=5, error=0.5), "no"),
        # From a lead of 20, it is the whole lead that must be 1.65 standard errors.
        (Fitted(gain=1.1, k=0, error=5), "yes"),
        (Fitted(gain=0.9, k=0, error=5), "unclear"),
        (Fitted(gain=1.1, k=0, error=6.3), "unclear"),
        # That needs a lead of 6 in AIC too.
        (Fitted(gain=-1.9, k=-2, error=5), "yes"),
        (Fitted(gain=-2.1, k=-2, error=5), "unclear"),
        # For a no, 1.28 standard errors are then enough.
        (Fitted(gain=-10.1, error=10.1 / 1.3), "no"),
        (Fitted(gain=-10.1, error=10.1 / 1.26), "unclear"),
        (Fitted(gain=-9.9, error=9.9 / 1.3), "unclear"),
        # The lead of 6 must stand after the search's charges, and without them.
        (Fitted(gain=5, error=0.5, charge=3.9), "yes"),
        (Fitted(gain=5, error=0.5, charge=4.1), "unclear"),
        (Fitted(gain=-5, error=0.5, charge=-3.9), "no"),
        (Fitted(gain=-5, error=0.5, charge=-4.1), "unclear"),
        (Fitted(gain=2.9, error=0.5, charge=-4), "unclear"),
    ],
)
def test_where_a_verdict_turns(holder, verdict):
    assert judged(holder).verdict == verdict


@pytest.mark.parametrize(
    ("holder", "verdict"),
    [
        (Fitted(gain=1.8, error=0.5), "yes"),
        (Fitted(gain=1.7, error=0.5), "unclear"),
        (Fitted(gain=1.8, error=0.5, charge=2), "yes"),
        (Fitted(gain=0.3, k=2, error=1), "yes"),
        (Fitted(gain=0.2, k=2, error=1), "unclear"),
        (Fitted(gain=-2.9, error=0.5), "unclear"),
    ],
)
def test_where_the_verdict_on_reward_turns(holder, verdict):
    assert judged(holder, claim="reward").verdict == verdict


@pytest.mark.parametrize("k", [5, 7])
@pytest.mark.parametrize(
    ("denier", "verdict"),
    [
        ("Paths.None+habit", "no"),
        ("Paths@mirror.None+habit@2", "no"),
        ("Paths.CoACA", "unclear"),
        ("Paths.None+habit+bias", "unclear"),
    ],
)
def test_a_rule_is_not_ruled_out_by_a_rival_that_only_has_fewer_parameters(k, denier, verdict):
    holder = Fitted(gain=0.1, k=k, error=0.5, model="Paths.Q+habit")
    assert judged(holder, Fitted(model=denier), claim="rule errors").verdict == verdict


def test_a_large_lead_rules_out_a_place_whatever_the_rival_s_parts():
    holder = Fitted(gain=0.1, k=7, error=0.5)
    assert judged(holder, Fitted(model="Paths.CoACA"), claim="at A>B").verdict == "no"


def test_a_verdict_must_hold_against_the_best_by_aic_too():
    holder, by_aic = Fitted(gain=8, error=1), Fitted(gain=7.5, k=7)
    assert judged(holder, Fitted()).verdict == "yes"
    assert judged(holder, Fitted(), by_aic).verdict == "unclear"


def test_the_findings_follow_from_the_claims():
    def found(*rows):
        return sum_up([dict(zip(("claim", "verdict", "lead"), row, strict=True)) for row in rows])

    assert found(("reward", "unclear", 3)) == {"reward_matters": False}
    assert found(("at A>B", "yes", 9), ("at B>A", "no", -9)) == {"map_settled": True}
    assert found(("at A>B", "yes", 9), ("at B>A", "unclear", -9)) == {"map_settled": False}
    clear = ("rule errors", "yes", 9)
    assert found(clear, ("rule credit", "unclear", -1)) == {"rule_settled": True}
    assert found(clear, ("rule credit", "unclear", 1)) == {"rule_settled": False}
    assert found(("rule credit", "no", -9)) == {"rule_settled": False}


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
