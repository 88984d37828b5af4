"""Plain measures, where a trial is several routes, or has a reward rule of its own."""

import numpy as np
import pandas as pd
import pytest
import trained

import cogmaze

CUED_SIDE = """
[trials]
options = ["left", "right"]

[rewards]
columns = { correct = "left" }
pay = [
    { route = "left", when = { correct = "left" } },
    { route = "right", when = { correct = "right" } },
]
"""


def fit_a_guesser(tmp_path, correct):
    task = tmp_path / "task.toml"
    task.write_text(CUED_SIDE)
    choice = np.random.default_rng(1).choice(["left", "right"], len(correct))
    trials = pd.DataFrame({"choice": choice, "correct": correct, "reward": choice == correct})
    return cogmaze.fit(cogmaze.read_visits(trials, task), "Paths.None", quick=True)


def test_a_chance_run_of_one_cued_side_is_no_change_of_rule(tmp_path):
    correct = np.random.default_rng(0).choice(["left", "right"], 400)
    correct[200:222] = "left"
    results = fit_a_guesser(tmp_path, correct)
    assert "rule_changes" not in results.tables
    assert "trials to criterion" not in results.sessions
    sizes = np.diff(results.table("curves")["route_number"].drop_duplicates())
    assert (sizes == 25).all()


def test_blocks_of_one_paying_side_are_changes_of_rule(tmp_path):
    results = fit_a_guesser(tmp_path, np.repeat(["left", "right", "left"], [150, 100, 150]))
    assert list(results.table("rule_changes")["route_number"]) == [151, 251]
    assert "trials to criterion" in results.sessions


def test_a_trial_of_two_steps_succeeds_as_a_whole():
    trials = trained.cohort(trained.two_step, 1, "planner", planning=1)
    results = cogmaze.fit(cogmaze.read_visits(trials, "two-step"), "Paths.None", quick=True)
    assert results.sessions["success rate"][0] == pytest.approx(trials["reward"].mean())
