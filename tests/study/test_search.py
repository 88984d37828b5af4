"""The one search, and the spaces that narrow it."""

import claimed
import numpy as np
import pandas as pd
import pytest
import studies
from helpers import simulated, task_from

import cogmaze
from cogmaze.report.claims import on_narrowing
from cogmaze.report.overview import caveats

LADDER = task_from("""
feeders = ["W", "E", "N"]
edges = [["W", "P", "Q", "E"], ["P", "N", "Q"]]
episode = "route"
[rewards]
pay = [{ route = "W-P-Q-E" }, { route = "E-Q-P-N" }, { route = "N-Q-P-W" }]
""")
HIDDEN = "at_P-Q_W-P.DRL"


def verdicts(results, subject="sim1"):
    return dict(results.table("claims", subject)[["claim", "verdict"]].to_numpy())


@pytest.fixture(scope="module")
def ladder_rat():
    return simulated(HIDDEN, LADDER, sessions=40, values={"beta": 0.2, "alpha": 0.03})


def test_an_unnamed_map_in_an_unknown_maze_is_traced_back_with_no_options(ladder_rat):
    results = cogmaze.fit(ladder_rat)
    assert results.best_model("sim1") == HIDDEN
    clear = {claim for claim, verdict in verdicts(results).items() if verdict == "yes"}
    places = {"at W>P", "at P>Q"}
    assert clear - places == {"reward", "junctions", "rule errors"}
    assert clear & places
    assert "no" not in map(verdicts(results).get, places)


@pytest.mark.parametrize(("max_maps", "is_exhaustive"), [(256, True), (8, False)])
def test_the_paper_s_rules_are_tried_on_every_map_or_locally(ladder_rat, max_maps, is_exhaustive):
    results = cogmaze.search(ladder_rat, max_maps=max_maps, paper=True, quick=True)
    assert results.best_model("sim1") == HIDDEN
    assert set(results.fits["rule"] + results.fits["terms"]) == {"CoACA", "DRL"}
    assert (len(results.fits) == 2 * 2**6) == is_exhaustive
    assert on_narrowing(results)[0].startswith("This search was narrowed by --paper and --quick.")


def test_equivalent_representations_are_searched_once():
    data = simulated("Paths@2.DRL", "wtrack")
    results = cogmaze.search(data, memory=[0, 1, 2], paper=True, quick=True)
    # In a W-track the way into the junction gives the last well away, so memory 0 is memory 1.
    assert results.fits["memory"].value_counts().to_dict() == {1: 16, 2: 16}
    assert results.best["memory"][0] == 2


def test_of_the_paper_s_four_terms_a_habit_is_found_and_nothing_else():
    data = simulated("Paths@2.DRL+habit", "wtrack", values={"habit_weight": -2, "habit_rate": 0.5})
    results = cogmaze.search(data, memory=2, terms=True, paper=True, quick=True)
    assert results.best["terms"][0] == "habit"
    added = {term for terms in results.fits["terms"] for term in terms.split("+")}
    assert added <= {"", "temperature", "bias", "habit", "forget"}


def test_the_real_rats_have_better_maps_than_the_paper_s_six(paper_rats):
    results = cogmaze.search(paper_rats, paper=True, quick=True)
    np.testing.assert_allclose(results.best["bic"], [2968.28, 2051.53], atol=0.02)
    again = cogmaze.estimate(paper_rats, results.best_model("rat1"), paper=True)
    assert again["bic"][0] == results.best["bic"][0]


def test_with_no_options_the_real_rats_get_sums_of_parts(paper_rats):
    results = cogmaze.fit(paper_rats)
    assert (results.best["bic"] <= [2240, 1680]).all()
    assert results.findings[["reward_matters", "converged"]].all(axis=None)
    assert verdicts(results, "rat5")["rule errors"] == "yes"
    junctions = results.claims.query("claim == 'junctions'").set_index("subject")["probability"]
    assert junctions["rat5"] > 0.8


def test_a_quick_search_finds_a_view():
    data = simulated("Paths@mirror.Q", values={"alpha": 0.05, "discount": 0}, sessions=4, routes=60)
    results = cogmaze.search(data, max_maps=1, quick=True)
    assert results.best["representation"][0].endswith("@mirror")
    assert set(results.fits["terms"]) == {""}


def test_both_parts_of_a_sum_are_found_and_weighed():
    """The animal comes from plain code, apart from the engine."""
    data, _ = studies.two_part_animals(*studies.TWO_PARTS[2], 1)
    results = cogmaze.fit(data)
    best = results.best.iloc[0]
    assert studies.parts_of(best) == {"Q@1", "habit@distance"}
    without = cogmaze.estimate(data, f"{best.representation}.Q")["bic"][0]
    gains = results.parts.set_index("part")["bic_gain"]
    assert gains["habit@distance"] == pytest.approx(without - best.bic, abs=0.5)
    assert gains["Q"] > 10


@pytest.mark.parametrize("kind", ["an unnamed map", "a habit by outcome"])
def test_what_is_stated_of_plain_animals_is_true(kind):
    data, truths = claimed.study(kind, 4, "test")
    claims, _ = claimed.grade(cogmaze.fit(data), truths)
    stated = claims[claims["verdict"] != "unclear"]
    assert len(stated) >= 6
    assert list(stated["verdict"] == "yes") == list(stated["truth"])


def test_fixed_likings_for_whole_routes_do_not_pass_for_places():
    """A map with one place fits this animal best, but no better than its true, larger model."""
    data, _ = claimed.study("fixed likings", 73, 7)
    results = cogmaze.fit(data.select(["s72"]))
    claim = results.claims.set_index("claim").loc["junctions"]
    assert claim["lead"] > 10
    assert claim["verdict"] == "unclear"


def test_search_goes_on_from_fit_and_so_never_ends_worse():
    data = simulated("Paths:cue.Q+habit", "ymaze", subjects=3, sessions=6)
    first, further = cogmaze.fit(data), cogmaze.search(data)
    assert (further.best["bic"] <= first.best["bic"] + 0.01).all()
    for name in first.subjects:
        spent = (each.run["search"]["spent"][name]["fits"] for each in (first, further))
        assert next(spent) < next(spent)


def test_every_claim_names_two_listed_fits_and_their_lead():
    results = cogmaze.fit(simulated("Turns.Q+trend", sessions=4, values={"trend": 1}))
    bic = results.fits.set_index("model")["bic"]
    leads = results.claims["model_against"].map(bic) - results.claims["model_for"].map(bic)
    pd.testing.assert_series_equal(leads, results.claims["lead"], check_names=False)


def test_a_search_that_runs_out_of_budget_says_so_and_states_nothing():
    data = simulated("Paths.Q+habit", "bandit", sessions=4)
    results = cogmaze.search(data, budget=3)
    assert results.run["search"]["spent"]["sim1"]["cut_short"]
    assert set(results.claims["verdict"]) == {"unclear"}
    assert "reached its budget of 3 fits" in " ".join(caveats(results))


def test_a_model_that_is_asked_for_gets_a_fit_and_intervals():
    data = simulated("Paths.Q", "bandit", sessions=2)
    results = cogmaze.fit(data, intervals="Paths.WSLS+lapse+bias")
    rows = results.parameters.query("model == 'Paths.WSLS+lapse+bias' and not fixed")
    assert rows["ci_low"].notna().tolist() == [True] * 3


def test_a_log_with_no_rewards_gets_reward_blind_parts():
    values = {"bias@back_yes": -2}
    table = cogmaze.simulate("Paths.None+bias@back", "wtrack", values=values, sessions=3)
    results = cogmaze.fit(cogmaze.read_visits(table, "wtrack", columns={"reward": ""}))
    assert results.best_model("sim1") == "Paths.None+bias@back"
    assert set(results.fits["rule"]) == {"None"}
    assert "reward" not in verdicts(results)


def test_each_fit_that_a_search_keeps_has_its_log_likelihood_by_session():
    data = simulated("Turns.Q+habit", sessions=12, routes=30)
    results = cogmaze.fit(data)
    total = results.fits.set_index("model")["log_likelihood"]
    evidence = results.table("evidence")
    last = evidence.groupby("model")["lead"].last()
    assert evidence["route_number"].nunique() == 12
    np.testing.assert_allclose(last, total[last.index] - total[results.best["model"][0]])
