import numpy as np
import pandas as pd
import pytest
import studies
from helpers import simulated, task_from

import cogmaze
from cogmaze.report.overview import caveats

LADDER = task_from("""
feeders = ["W", "E", "N"]
edges = [["W", "P", "Q", "E"], ["P", "N", "Q"]]
episode = "route"
[rewards]
pay = [{ route = "W-P-Q-E" }, { route = "E-Q-P-N" }, { route = "N-Q-P-W" }]
""")
HIDDEN = "at_P-Q_W-P.DRL"


@pytest.fixture(scope="module")
def ladder_rat():
    return simulated(HIDDEN, LADDER, sessions=40, values={"beta": 0.2, "alpha": 0.03})


def test_an_unnamed_map_in_an_unknown_maze_is_traced_back(ladder_rat):
    results = cogmaze.search(ladder_rat, paper=True, quick=True)
    assert results.best_model("sim1") == HIDDEN
    assert len(results.fits) == 2 * 2**6
    weights = results.places.set_index("approach")["weight"]
    assert set(weights.index[weights > 0.5]) == {"P>Q", "W>P"}


def test_a_local_search_finds_it_too_and_claims_no_weights(ladder_rat):
    results = cogmaze.search(ladder_rat, max_maps=8, paper=True, quick=True)
    assert results.best_model("sim1") == HIDDEN
    assert not results.run["search"]["exhaustive"]
    assert len(results.fits) < 2 * 2**6
    assert results.places.empty


def test_equivalent_representations_are_searched_once():
    data = simulated("Paths@2.DRL", "wtrack")
    results = cogmaze.search(data, memory=[0, 1, 2], paper=True, quick=True)
    # In a W-track the way into the junction gives the last well away, so memory 0 is memory 1.
    assert results.fits["memory"].value_counts().to_dict() == {1: 16, 2: 16}
    assert results.best["memory"][0] == 2


def test_a_habit_is_found_and_nothing_else():
    data = simulated("Paths@2.DRL+habit", "wtrack", values={"habit_weight": -2, "habit_rate": 0.5})
    results = cogmaze.search(data, memory=2, terms=True, paper=True, quick=True)
    assert results.best["terms"][0] == "habit"
    assert set(results.places["terms"]) == {"none", "habit"}


def test_the_real_rats_have_better_maps_than_the_paper_s_six(paper_rats):
    results = cogmaze.search(paper_rats, paper=True, quick=True)
    np.testing.assert_allclose(results.best["bic"], [2968.28, 2051.53], atol=0.02)
    again = cogmaze.estimate(paper_rats, results.best_model("rat1"), paper=True)
    assert again["bic"][0] == results.best["bic"][0]


def test_each_subject_s_winner_takes_part_in_the_selection_across_subjects():
    tables = [
        cogmaze.simulate(model, "wtrack", values=values).assign(subject=model)
        for model, values in (
            ("Paths@2.DRL+habit", {"habit_weight": -2}),
            ("Turns@2.DRL+bias", {"bias_0-J-2": 3}),
        )
    ]
    data = cogmaze.read_visits(pd.concat(tables), "wtrack")
    results = cogmaze.search(
        data, memory=2, terms=True, paper=True, quick=True, intervals="Paths@3.CoACA"
    )
    assert set(results.best["model"]) <= set(results.population["name"])
    assert (
        results.parameters.query("model == 'Paths@3.CoACA' and not fixed")["ci_low"].notna().all()
    )


def test_by_default_a_search_fits_the_temperature_and_judges_its_winner():
    data = simulated(
        "Turns@2.Q", "wtrack", values={"inverse_temperature": 2, "decay": 0.1}, sessions=30
    )
    results = cogmaze.search(data)
    assert set(results.fits["rule"]) == {"CoACA", "DRL", "Q"}
    assert results.best[["rule", "memory"]].to_numpy().tolist() == [["Q", 2]]
    assert results.estimates("sim1")["inverse_temperature"] == pytest.approx(2, rel=0.4)
    assert results.findings["reward_matters"][0]


def test_a_search_finds_a_view_and_fits_those_that_are_alike_once():
    data = simulated("Paths@mirror.Q", values={"alpha": 0.05, "discount": 0}, sessions=4, routes=60)
    results = cogmaze.search(data, max_maps=1, quick=True)
    assert results.best["representation"][0].endswith("@mirror")
    # A whole route from a feeder is its own segment.
    on_paths = {name for name in results.fits["representation"] if name.startswith("Paths")}
    assert {"Paths", "Paths@place", "Paths@turn"} <= on_paths
    assert "Paths@segment" not in on_paths
    assert "Turns@segment" in set(results.fits["representation"])


@pytest.fixture(scope="module")
def two_part_rat():
    """It comes from plain code, apart from the engine."""
    task, length, parts = studies.TWO_PARTS[2]
    return studies.two_part_animals(task, length, parts, 1)[0]


def test_both_parts_of_a_sum_are_found_and_weighed(two_part_rat):
    results = cogmaze.search(two_part_rat, memory=1, terms=True, max_maps=1, quick=True)
    best = results.best.iloc[0]
    assert studies.parts_of(best) == {"Q@1", "habit@distance"}
    assert not results.run["search"]["spent"]["s0"]["cut_short"]
    without = cogmaze.estimate(two_part_rat, f"{best.representation}.Q")["bic"][0]
    gains = results.parts.set_index("part")["bic_gain"]
    assert gains["habit@distance"] == pytest.approx(without - best.bic, abs=0.5)
    assert gains["Q"] > 10


def test_a_search_keeps_to_its_budget_and_says_so():
    data = simulated("Paths.Q+habit", "bandit", sessions=2)
    results = cogmaze.search(data, terms=True, budget=3, quick=True)
    assert results.run["search"]["spent"] == {"sim1": {"tried": 3, "cut_short": True}}
    assert "reached its budget of 3 sums" in " ".join(caveats(results))
