"""Claims, a study's answer and regressors, on plain agents that share no code with the engine."""

import random

import animals
import claimed
import numpy as np
import pandas as pd
import pytest
from agents import DRL, Fixed, Habit, Q

import cogmaze
from cogmaze.analysis.posteriors import ModelPosterior
from cogmaze.report.study_claims import on_study_question
from cogmaze.study import subject_search
from cogmaze.study.claims import weighing
from cogmaze.study.scope import USUAL


def fit_kind(kind, count, seed=3):
    data, truths = claimed.study(kind, count, seed)
    results = cogmaze.fit(data)
    return results, claimed.grade(results, truths)[0]


def test_a_liking_for_short_routes_is_not_taken_for_a_map():
    results, claims = fit_kind("a liking for short routes", 3)
    stated = claims[claims["verdict"] != "unclear"]
    assert len(stated) > 10
    assert ((stated["verdict"] == "yes") == stated["truth"]).all()
    assert results.best["model"].str.startswith("Paths").all()


def test_short_records_settle_next_to_nothing():
    results, claims = fit_kind("16 routes", 12)
    assert (claims["verdict"] != "unclear").mean() < 0.04
    assert "no" not in set(results.study_claims["verdict"])


def test_a_study_opens_with_what_most_of_its_animals_do(tmp_path):
    results, _ = fit_kind("an unnamed map", 8)
    verdicts = results.study_claims.set_index("claim")["verdict"]
    assert verdicts[["reward", "junctions", "rule errors"]].tolist() == ["yes"] * 3
    assert results.population.empty
    page = (results.save(tmp_path / "results") / "report.html").read_text("utf-8")
    assert "Most decide at junctions<small>an estimated" in page


def test_a_study_answers_its_task_s_question():
    results, _ = fit_kind("model-free two-step learners", 8)
    assert results.run["answers"]["all"] in ("model-free", "at least model-free")
    assert on_study_question(results)[0].startswith(
        "Model-based or model-free? For most subjects, "
    )


@pytest.mark.parametrize("task", ["bandit", "tmaze"])
@pytest.mark.parametrize("pooled", [False, True])
def test_blind_animals_that_differ_are_not_said_to_follow_reward(task, pooled):
    def make(rng):
        habit = Habit(alpha=rng.uniform(0.05, 0.8), temperature=rng.uniform(0, 2.5))
        return rng.choice([habit, Fixed(spread=rng.uniform(0.5, 2))])

    data = cogmaze.read_visits(animals.cohort(make, task, 6, sessions=3), task)
    claims = cogmaze.fit(data, pooled=pooled).claims
    assert "yes" not in set(claims.query("claim == 'reward'")["verdict"])


@pytest.fixture(scope="module")
def learner():
    agent = Q(alpha=0.3, temperature=3, discount=0.6, decay=0.02, turns=True)
    return cogmaze.fit(cogmaze.read_visits(animals.run(agent, "tmaze", 1, sessions=3), "tmaze"))


def test_the_winner_is_the_most_probable_model(learner):
    first = learner.table("probable_models").iloc[0]
    assert first["probability"] == learner.table("probable_models")["probability"].max()
    assert first["model"].replace("+slope@forks", "") == learner.best["model"][0]


def test_giving_up_on_hopeless_models_moves_no_probability(learner, monkeypatch):
    monkeypatch.setattr(weighing, "HOPELESS", np.inf)
    in_full = cogmaze.fit(learner.data).claims["probability"]
    np.testing.assert_allclose(learner.claims["probability"], in_full, atol=0.01)


def test_a_model_is_hopeless_by_its_evidence_and_its_prior_together(learner, monkeypatch):
    floors = {}
    weighings = []

    class Watched(ModelPosterior):
        def _climb(self, start, floor):
            super()._climb(start, floor)
            floors[self] = floor

    class WithOneSide(weighing.Weighing):
        def __init__(self, pool, claims):
            weighings.append(weighing.Weighing(pool, []))
            super().__init__(pool, claims)

    monkeypatch.setattr(weighing, "ModelPosterior", Watched)
    monkeypatch.setattr(subject_search, "Weighing", WithOneSide)
    cogmaze.fit(learner.data)
    models = weighings[0].models
    best = max(each.log_weight for each in models)
    # The last model to be fitted is measured against the best of all.
    last = max(models, key=lambda each: list(floors).index(each.posterior))
    assert last.log_prior < -1
    assert floors[last.posterior] + last.log_prior == pytest.approx(best - weighing.HOPELESS)


@pytest.mark.parametrize("by", ["choice", "route"])
def test_a_regressor_lies_within_its_interval(learner, by, tmp_path):
    table = cogmaze.export(learner, by=by)
    for name in ("value", "prediction_error"):
        assert table[name].between(table[f"{name}_low"], table[f"{name}_high"]).all()
        assert (table[f"{name}_high"] - table[f"{name}_low"]).mean() > 0.01
    assert 0.8 < table["model_agreement"][0] <= 1
    saved = cogmaze.export(learner.save(tmp_path / "results"), by=by)
    pd.testing.assert_frame_equal(saved, table)


def test_the_intervals_of_prediction_errors_cover_the_true_ones():
    covered = []
    for seed in range(10):
        rate = random.Random(seed).uniform(0.1, 0.6)
        pay = animals.bandit(0.8, 0.2, reverse_every=30, logged=True)
        trials = animals.run(DRL(alpha=rate, temperature=4), "bandit", seed, sessions=2, pay=pay)
        values, errors = {"left": 0.0, "right": 0.0}, []
        for choice, reward in trials[["choice", "reward"]].to_numpy():
            errors.append(reward - values[choice])
            values[choice] += rate * errors[-1]
        results = cogmaze.fit(cogmaze.read_visits(trials, "bandit"), "Paths.DRL", quick=True)
        table = results.by_choice(results.subjects[0])
        low, high = table["prediction_error_low"] - 1e-9, table["prediction_error_high"] + 1e-9
        covered.append(pd.Series(errors).between(low, high).mean())
    assert np.mean(covered) > 0.85


def test_models_that_tie_widen_a_route_s_interval_and_lower_the_agreement():
    agent = Q(turns=True, alpha=0.2, temperature=3, discount=0.7)
    data = cogmaze.read_visits(animals.run(agent, "tmaze", 2, sessions=2), "tmaze")
    results = cogmaze.fit(data, ["Turns.Q", "Paths.DRL"], quick=True)
    name = results.subjects[0]
    results.fits["weight"] = results.fits["best"].astype(float)
    alone = results.by_route(name)
    results.fits["weight"] = 0.5
    tied = results.by_route(name)
    assert tied["model_agreement"][0] < alone["model_agreement"][0] - 0.02
    widths = [
        (t["prediction_error_high"] - t["prediction_error_low"]).mean() for t in (alone, tied)
    ]
    assert widths[1] > 1.2 * widths[0]


def test_a_search_among_many_habits_ends(shared):
    """A polished fit's score can rise by a charge, after which its older self kept coming back."""
    table = pd.read_csv(shared / "data/labyrinth-19/visits.csv").query("subject == 'B1'")
    data = cogmaze.read_visits(table, "labyrinth", columns={"reward": "", "session": ""})
    assert cogmaze.fit(data).run["search"]["spent"]["B1"]["fits"] < USUAL.fits
