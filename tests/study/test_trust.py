import json

import numpy as np
import pandas as pd
import pytest
from cogmaze.study.contest import Contest
from cogmaze.study.rivals import judge_rivals
from helpers import model_of, run, simulated

import cogmaze
from cogmaze.inference.fitting import Fit
from cogmaze.report.overview import on_population
from cogmaze.report.verdict import Verdict
from cogmaze.study.schema import QUESTIONS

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


def test_the_findings_on_the_paper_s_winners(paper_results):
    found = paper_results.findings.set_index("subject")
    assert found[list(QUESTIONS)].loc["rat1"].tolist() == [True, True, False, False, False]
    assert found["fails_to_learn"].tolist() == [True, False]
    assert found["beats_baseline"].tolist() == [True, False]
    assert not found["map_settled"].any()
    assert len(paper_results.fits) == 24


def test_the_verdicts_on_the_real_rats_give_each_doubt(paper_results):
    rat1, rat5 = (Verdict(paper_results, name) for name in ("rat1", "rat5"))
    assert "does not learn the task when it runs freely" in rat1.headline
    assert "7.3 BIC points is all from the parameter penalty" in " ".join(rat1.details)
    assert "Fixed, which learns nothing, beats all 12 candidates" in rat5.headline
    assert "does not learn the task" not in rat5.headline
    for verdict in (rat1, rat5):
        details = " ".join(verdict.details)
        assert "the data do not settle the map" in verdict.headline
        assert "Among all the models tried, with any background, " in details
        assert "a model with no learning, has a higher likelihood than all 12" in details


def test_the_summary_of_all_subjects_counts_their_doubts(paper_results):
    said = " ".join(on_population(paper_results))
    assert "For 2 of 2 subjects, the data do not settle the map." in said
    assert "For 1 of 2 subjects, a baseline that learns nothing does as well" in said
    assert "For 1 of 2 subjects, the winner does not learn the task" in said
    assert "ignores reward" not in said


def test_a_clear_case_raises_no_doubt():
    results = cogmaze.fit(simulated("Turns.DRL", sessions=30), ["Turns.DRL", "Paths.CoACA"])
    assert results.findings[list(QUESTIONS)].iloc[0].tolist() == [True] * 5
    assert ", but" not in Verdict(results, "sim1").headline


def test_each_doubt_is_raised_where_it_is_due():
    data = simulated("Hybrid3.DRL", sessions=8, values={"alpha": 0.1})
    poor = cogmaze.fit(data, "Turns.CoACA", fixed={"alpha": 0.002}, quick=True).findings.iloc[0]
    assert [poor["reproduces"], poor["fails_to_learn"], poor["beats_baseline"]] == [
        False,
        True,
        False,
    ]
    brief = simulated("Turns.DRL", sessions=2, routes=8)
    unsure = cogmaze.fit(brief, quick=True).findings.iloc[0]
    assert [unsure["map_settled"], unsure["rule_settled"], unsure["few_sessions"]] == [
        False,
        False,
        True,
    ]


def test_a_map_is_not_settled_while_a_rival_has_more_support():
    def fit(name, by_session):
        return Fit(model_of(name), 100, {}, [], [], by_session)

    contest = Contest([fit("Paths.DRL", [0, -10, -10]), fit("Turns.DRL", [-40, -1, -1])])
    assert judge_rivals(contest, pd.Series([0.9, 0.1]))["map_settled"]
    assert not judge_rivals(contest, pd.Series([0.4, 0.6]))["map_settled"]


def test_what_was_not_compared_is_left_blank_and_a_quick_run_says_so(small_csv, tmp_path):
    done = run("fit", small_csv, "--model", "Turns.DRL", "--quick", "--out", tmp_path / "out")
    assert "Whether reward matters is not judged" in done.out
    found = pd.read_csv(tmp_path / "out/findings.csv")
    assert list(found.columns[:7]) == ["subject", "model", *QUESTIONS]
    assert found[["reward_matters", "map_settled", "rule_settled"]].isna().all(axis=None)
    assert json.loads((tmp_path / "out/run.json").read_text())["thresholds"]["settled_margin"] == 6


def test_one_session_gives_no_support_rather_than_certainty():
    results = cogmaze.fit(simulated("Turns.DRL", sessions=1, routes=300), quick=True)
    assert results.fits["support"].isna().all()


def test_held_out_losses_on_the_real_rats(paper_rats):
    results = cogmaze.fit(paper_rats, paper=True, holdout=0.3, quick=True)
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


def test_held_out_sessions_have_no_say_in_the_unit_of_reward():
    table = cogmaze.simulate("Paths.DRL", "bandit", sessions=4)
    table["reward"] *= np.where(table["session"] == "1", 2, 6)
    data = cogmaze.read_visits(table, "bandit")
    assert data["sim1"].reward_unit == 6
    assert cogmaze.fit(data, "Paths.DRL", holdout=0.75, quick=True).run["reward_unit"] == 2
