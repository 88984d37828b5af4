"""Likelihoods of real animals, as independent implementations give them."""

import numpy as np
import pandas as pd
import pytest
from helpers import ACTOR_CRITIC, ROOT
from scipy.special import expit

import cogmaze


@pytest.fixture(scope="module")
def lesion_rat(shared):
    table = pd.read_csv(shared / "data/six-arm-lesion/visits.csv", dtype=str)
    return cogmaze.read_visits(table[table["subject"] == "0"], "six-arm")


def test_the_paper_s_models(shared, paper_rats):
    reference = pd.read_csv(shared / "reference/likelihoods.csv")
    assert len(reference) == 24
    for _, row in reference.iterrows():
        values = row[["alpha", "gamma", "beta", "lambda"]].dropna().to_dict()
        found = cogmaze.score(paper_rats.select([row["subject"]]), row["model"], values)
        assert found["log_likelihood"][0] == pytest.approx(row["log_likelihood"], abs=1e-5)


@pytest.fixture(scope="module")
def people(shared):
    return cogmaze.read_visits(shared / "data/two-step-humans/trials.csv", "two-step")


def test_sums_of_parts(shared, paper_rats, lesion_rat, people):
    field = shared / "data/open-field"
    data = {"tmaze": paper_rats, "six-arm": lesion_rat, "two-step": people}
    data["open-field/task.toml"] = cogmaze.read_visits(field / "visits.csv", field / "task.toml")
    reference = pd.read_csv(shared / "reference/parts.csv", dtype={"subject": str}).fillna("")
    assert len(reference) == 19
    for row in reference.itertuples():
        values = dict(item.split("=") for item in row.parameters.split())
        found = cogmaze.score(data[row.task].select([row.subject]), row.model, values)
        assert found["log_likelihood"][0] == pytest.approx(row.log_likelihood, abs=1e-5), row.model


def test_the_actor_critic(lesion_rat):
    values = {"alpha": 0.2, "gamma": 0.8, "omega": 0.005}
    found = cogmaze.score(lesion_rat, "Paths.ActorCritic", values, [ACTOR_CRITIC])
    assert found["log_likelihood"][0] == pytest.approx(-1787.573428, abs=1e-5)


def test_daw_s_hybrid(shared, people):
    reference = pd.read_csv(shared / "reference/two-step.csv")
    assert len(reference) == 60
    # Their simpler models leave out the parameters that have no effect.
    for _, row in reference.fillna(0).iterrows():
        values = {name: expit(row[f"logit_{name}"]) for name in ("alpha1", "alpha2", "lambda", "w")}
        values |= {name: np.exp(row[f"log_{name}"]) for name in ("beta1", "beta2")}
        values |= {"phi": row["phi"], "w": {"mb": 1, "mf": 0}.get(row["model"], values["w"])}
        one = people.select([row["subject"]])
        found = cogmaze.score(one, "Paths.Hybrid", values, [ROOT / "examples/daw_hybrid.py"])
        assert found["log_likelihood"][0] == pytest.approx(row["log_likelihood"], abs=1e-5)
