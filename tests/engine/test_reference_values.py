"""Likelihoods of real animals, as independent implementations give them."""

import pandas as pd
import pytest
from helpers import ACTOR_CRITIC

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


def test_sums_of_parts(shared, paper_rats, lesion_rat):
    data = {"tmaze": paper_rats, "six-arm": lesion_rat}
    reference = pd.read_csv(shared / "reference/parts.csv", dtype={"subject": str})
    reference = reference[reference["task"].isin(data)]
    assert len(reference) == 11
    for row in reference.itertuples():
        values = dict(item.split("=") for item in row.parameters.split())
        found = cogmaze.score(data[row.task].select([row.subject]), row.model, values)
        assert found["log_likelihood"][0] == pytest.approx(row.log_likelihood, abs=1e-5), row.model


def test_the_actor_critic(lesion_rat):
    values = {"alpha": 0.2, "gamma": 0.8, "omega": 0.005}
    found = cogmaze.score(lesion_rat, "Paths.ActorCritic", values, [ACTOR_CRITIC])
    assert found["log_likelihood"][0] == pytest.approx(-1787.573428, abs=1e-5)
