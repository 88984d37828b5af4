import numpy as np
import pandas as pd
import pytest
from helpers import simulated

import cogmaze
from cogmaze.report.overview import on_population
from cogmaze.report.verdict import Verdict

INDEX = ["subject", "model"]


def test_the_paper_s_winners_and_the_baselines(paper_results):
    assert list(paper_results.best["model"]) == ["Hybrid3.CoACA", "Turns.DRL"]
    baselines = paper_results.baselines
    expected = [-4977.508, -1456.148, -4020.708, -990.312]
    np.testing.assert_allclose(baselines["log_likelihood"], expected, atol=1e-3)
    np.testing.assert_allclose(baselines["bic"][1::2], [2991.59, 2057.78], atol=0.01)


def test_rat1_s_winner_has_much_weight_and_little_support(paper_results):
    assert paper_results.best["weight"][0] == pytest.approx(0.975, abs=0.001)
    assert paper_results.best["support"][0] == pytest.approx(0.55, abs=0.04)
    sums = paper_results.families.groupby(["subject", "kind"])[["support", "weight"]].sum()
    np.testing.assert_allclose(sums, 1)


def test_the_verdicts_on_the_real_rats_give_each_doubt(paper_results):
    rat1, rat5 = (Verdict(paper_results, name) for name in ("rat1", "rat5"))
    assert "does not learn the task when it runs freely" in rat1.headline
    assert "7.3 BIC points is all from the parameter penalty" in rat1.details[0]
    assert "Fixed, which learns nothing, beats all 12 candidates" in rat5.headline
    assert "does not learn the task" not in rat5.headline
    assert not rat5.shows_no_learning
    for verdict in (rat1, rat5):
        details = " ".join(verdict.details)
        assert "the data do not settle the map" in verdict.headline
        assert "With the inverse temperature free, Hybrid3.DRL+temperature wins" in details
        assert "a model with no learning, has a higher likelihood than all 12" in details


def test_the_summary_of_all_subjects_counts_their_doubts(paper_results):
    said = " ".join(on_population(paper_results))
    assert "For 2 of 2 subjects, the data do not settle the map." in said
    assert "For 1 of 2 subjects, a baseline that learns nothing does as well" in said
    assert "For 1 of 2 subjects, the winner does not learn the task" in said
    assert "learning switched off" not in said


def test_a_clear_case_raises_no_doubt():
    results = cogmaze.fit(
        simulated("Turns.DRL", sessions=30), ["Turns.DRL", "Paths.CoACA"], quick=True
    )
    assert ", but" not in Verdict(results, "sim1").headline


@pytest.mark.parametrize(
    ("model", "values"),
    [
        ("Paths.DRL", {}),
        ("Turns.DRL", {}),
        ("Turns.DRL+bias", {"bias_LF-A": 1.5, "bias_RF-B-A": -2}),
    ],
)
def test_an_animal_that_does_not_learn_is_reported_as_such(model, values):
    data = simulated(model, values={"inverse_temperature": 0} | values)
    verdict = Verdict(cogmaze.fit(data, quick=True), "sim1")
    assert "learns nothing" in verdict.headline or "with no learning" in verdict.headline
    assert "no evidence of learning" in " ".join(verdict.details)


def test_one_session_gives_no_support_rather_than_certainty():
    results = cogmaze.fit(simulated("Turns.DRL", sessions=1, routes=300), quick=True)
    assert results.fits["support"].isna().all()


def test_held_out_losses_on_the_real_rats(paper_rats):
    results = cogmaze.fit(paper_rats, holdout=0.3, quick=True)
    loss = pd.concat([results.fits, results.baselines]).set_index(INDEX)["holdout_loss"]
    found = loss[
        [("rat1", "Hybrid3.CoACA"), ("rat5", "Turns.DRL"), ("rat1", "Fixed"), ("rat5", "Fixed")]
    ]
    np.testing.assert_allclose(found, [0.418, 0.348, 0.404, 0.341], atol=0.001)


def test_held_out_sessions_have_no_say_in_the_fit():
    table = cogmaze.simulate("Turns.DRL", sessions=10, routes=50)
    held_out = cogmaze.fit(cogmaze.read_visits(table), holdout=0.3, quick=True)
    early = cogmaze.fit(cogmaze.read_visits(table[table["session"].astype(int) <= 7]), quick=True)
    pd.testing.assert_frame_equal(held_out.fits.drop(columns="holdout_loss"), early.fits)
    last_routes = held_out.routes["probability"][350:]
    assert held_out.best["holdout_loss"][0] == pytest.approx(-np.log(last_routes).mean())


def test_fixed_by_hand_with_memory_and_holdout():
    wells = {1: "0101012", 2: "012"}
    rows = [("a", session, well, 1) for session, visits in wells.items() for well in visits]
    data = cogmaze.read_visits(
        pd.DataFrame(rows, columns=["subject", "session", "node", "reward"]), "wtrack"
    )
    found = cogmaze.fit(data, holdout=0.5, quick=True).baselines.set_index("model")
    assert found["n_params"].to_dict() == {"Chance": 0, "Fixed": 3, "Fixed@2": 9}
    assert found["log_likelihood"]["Fixed"] == pytest.approx(np.log((2 / 3) ** 2 / 3))
    assert found["holdout_loss"]["Fixed"] == pytest.approx(-np.log(3.5 / 4 * 1.5 / 4) / 2)
    assert found["holdout_loss"]["Fixed@2"] == pytest.approx(-np.log(1.5 / 2 * 1.5 / 4) / 2)


def test_a_variant_that_changes_no_model_is_not_claimed_as_a_check():
    data = simulated("Paths.DRL", "wtrack", sessions=3)
    results = cogmaze.fit(data, "Paths.DRL", fixed={"inverse_temperature": 2})
    assert list(results.robustness["variant"]) == [
        "as fitted",
        "carry",
        "temperature+bias+habit",
        "AIC",
    ]
