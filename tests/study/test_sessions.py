"""Measures by session and phase, and the designs that are compared in them, on made-up data."""

import re

import animals
import numpy as np
import pandas as pd
import pytest
import trained
from agents import Q
from helpers import run

import cogmaze
from cogmaze.analysis.phases import line_up, number_rules, number_sessions
from cogmaze.report.conditions import on_conditions
from cogmaze.report.groups import on_groups
from cogmaze.report.learning import on_learning

PLAIN = {"models": "Paths.None", "quick": True}


def barnes(curves, goals=None, count=6, seed=0, **by_day):
    """Return a log in which each group errs, day by day, about as often as its curve says."""
    rng, rows = np.random.default_rng(seed), []
    for group, curve in curves.items():
        for i in range(count):
            for day, errors in enumerate(curve):
                goal = goals[day] if goals else 0
                labels = {name: cells[day] for name, cells in by_day.items()}
                labels |= {
                    "subject": f"{group}{i}",
                    "group": group,
                    "session": day + 1,
                    "goal": goal,
                }
                for trial in range(2 if errors is not None else 0):
                    wrong = rng.permutation(np.delete(np.arange(24), goal))
                    nodes = ["centre", *wrong[: errors + rng.integers(-1, 2)], goal]
                    rows += [labels | {"trial": trial + 1, "node": str(node)} for node in nodes]
    return pd.DataFrame(rows)


def fit(table, task="barnes", **options):
    return cogmaze.fit(cogmaze.read_visits(table, task), **PLAIN, **options)


def findings(results):
    clear = results.group_tests.query("differs and primary")
    return {(row.phase, row.effect): round(row.difference) for row in clear.itertuples()}


def test_a_missed_day_makes_no_difference():
    results = fit(barnes({"wt": [14, 8, 5, 2], "ko": [None, 8, 5, 2]}), group="group")
    assert findings(results) == {}
    assert results.sessions.query("subject == 'ko0'")["stage"].tolist() == [2, 3, 4]


def test_a_count_of_subjects_says_so_if_it_leaves_some_out():
    table = barnes({"wt": [14, 8, 2]})
    assert "(in 6 of 6 subjects;" in on_learning(fit(table))[0]
    missed = table.query("subject != 'wt0' or session != 3")
    assert "(in 5 of 5 subjects that had both;" in on_learning(fit(missed))[0]


def test_curves_that_cross_are_said_to():
    results = fit(barnes({"wt": [12, 8, 4], "ko": [5, 8, 13]}), group="group")
    assert findings(results)["training", "group:session"] == 9
    said = " ".join(on_groups(results))
    assert "furthest apart in session 3" in said
    assert "In session 1 it is the other way round" in said
    learning = " ".join(on_learning(results))
    assert re.search(r"It falls from \S+ to \S+ in wt", learning)
    assert re.search(r"rises from \S+ to \S+ in ko", learning)


def test_cued_days_acquisition_and_reversal_are_kept_apart(tmp_path):
    curves = {"wt": [2, 9, 4, 10, 7], "ko": [8, 12, 7, 7, 4]}
    kinds = ["cued", "hidden", "hidden", "hidden", "hidden"]
    results = fit(barnes(curves, [5, 0, 0, 12, 12], trial_type=kinds), group="group")
    expected = {("cued", "group"): 6, ("acquisition", "group"): 3, ("reversal", "group"): -3}
    assert findings(results) == expected
    means = results.table("session_means").query("measure == 'errors' and group == 'ko'")
    own = results.trials.query("group == 'ko'").groupby(["session", "subject"])["errors"].mean()
    assert means["mean"].tolist() == pytest.approx(own.groupby("session").mean().tolist())
    assert means["sem"].tolist() == pytest.approx(own.groupby("session").sem().tolist())
    again = cogmaze.load_results(results.save(tmp_path / "out"))
    pd.testing.assert_frame_equal(again.comparisons, results.comparisons)
    assert {text.get_text() for text in cogmaze.plot_trial_measure(again, "errors").texts} >= {
        "cued",
        "reversal",
    }


def test_a_column_of_phases_names_them_and_never_joins_two_goals():
    table = barnes({"wt": [9, 4, 9, 4]}, [0, 0, 12, 12], phase=["early", "late", "late", "late"])
    phases = fit(table).sessions["phase"].unique().tolist()
    assert phases == ["early", "late, acquisition", "late, reversal"]


def test_six_mice_are_enough_to_show_learning():
    (row,) = fit(barnes({"wt": [10, 6, 2]})).trial_tests.query("primary").itertuples()
    assert row.differs
    assert (row.from_stage, row.stage, round(row.difference)) == (1, 3, -8)


def test_another_primary_measure_may_be_named_and_an_unknown_one_is_refused():
    table = barnes({"wt": [9, 4], "ko": [9, 6]})
    tests = fit(table, group="group", primary="Total errors").group_tests
    assert set(tests.query("primary")["measure"]) == {"total_errors"}
    with pytest.raises(cogmaze.CogmazeError, match='Did you mean "errors"'):
        fit(table, primary="erors")


def crossover(effect, order):
    tables = []
    for k, drugs in enumerate(order):
        curve = [
            errors + effect * (drug == "scop") for errors, drug in zip([12, 4], drugs, strict=True)
        ]
        tables.append(barnes({f"order{k}": curve}, seed=k, drug=drugs))
    return pd.concat(tables)


def test_a_drug_is_compared_within_animals_with_training_allowed_for(tmp_path):
    crossover(2, [("sal", "scop"), ("scop", "sal")]).to_csv(tmp_path / "log.csv", index=False)
    for option in ("--within", "--group"):
        out = tmp_path / option.strip("-")
        done = run("fit", tmp_path / "log.csv", "--task", "barnes", option, "drug", "--out", out)
        assert "drug scop, the subjects made more errors than with drug sal" in " ".join(
            done.out.split()
        )
        (row,) = cogmaze.load_results(out).condition_tests.query("primary").itertuples()
        assert row.ci_low < 2 < row.ci_high < 3


def test_a_drug_that_always_came_last_has_no_finding():
    results = fit(crossover(0, [("sal", "scop")]), within="drug")
    assert not results.condition_tests["differs"].any()
    assert "Beware: training may be the cause" in " ".join(on_conditions(results))


def test_a_pooled_fit_still_warns_that_a_drug_came_last():
    table = animals.cohort(lambda _: Q(alpha=0.2, temperature=3), "bandit", 4, sessions=4)
    table["drug"] = np.where(table["session"].astype(int) < 2, "saline", "muscimol")
    data = cogmaze.read_visits(table, "bandit")
    results = cogmaze.fit(data, "Paths.Q", vary={"alpha": "drug"}, pooled=True, quick=True)
    assert "muscimol came after saline, by 50% of training" in " ".join(on_conditions(results))


def test_a_drug_that_does_nothing_moves_no_strategy():
    rates, vary = {"alpha:saline": 0.1, "alpha:muscimol": 0.1}, {"alpha": "drug"}
    table = cogmaze.simulate("Paths:cue.DRL", "ymaze", subjects=8, vary=vary, values=rates)
    results = cogmaze.fit(
        cogmaze.read_visits(table, "ymaze"), "Paths:cue.DRL", vary=vary, quick=True
    )
    assert "state" in set(results.condition_tests["kind"])
    assert not results.condition_tests["differs"].any()


def test_litters_widen_the_interval():
    litters = {f"{g}{k}": [e, e] for g in "ab" for k, e in enumerate([3, 8, 13])}
    table = barnes(litters, count=4).rename(columns={"group": "litter"})
    table["group"] = table["litter"].str[0]
    alone, named = (
        fit(table, group="group", cluster=cluster).group_tests.iloc[0]
        for cluster in (None, "litter")
    )
    assert named["df2"] <= 4 < 20 < alone["df2"]
    assert named["ci_high"] - named["ci_low"] > 2 * (alone["ci_high"] - alone["ci_low"])


def test_each_reward_rule_is_a_phase_with_its_trials_to_criterion():
    choices = ["left"] * 5 + ["right"] * 25 + ["right"] * 12 + ["left"] * 18
    rules = ["right"] * 30 + ["left"] * 30
    table = pd.DataFrame({"choice": choices, "rule": rules, "light": "left"})
    table["reward"] = (table["choice"] == table["rule"]).astype(int)
    sessions = fit(table, "ymaze", states=1).sessions
    assert sessions["phase"].tolist() == ["rule 1", "rule 2"]
    assert sessions["success rate"].tolist() == pytest.approx([25 / 30, 18 / 30])
    assert sessions["errors"].tolist() == [5, 12]
    assert sessions["trials to criterion"].tolist() == [5 + 8, 12 + 8]


def test_a_radial_maze_of_any_size_has_working_and_reference_errors(tmp_path):
    (path := tmp_path / "maze.toml").write_text('base = "radial"\narms = 12\nbaited = [1, 4, 11]')
    nodes = ["start", "1", "12", "4", "1", "7", "12", "11"]
    table = pd.DataFrame({"trial": 1, "node": nodes, "reward": [0, 1, 0, 1, 0, 0, 0, 1]})
    (row,) = fit(table, path).sessions.to_dict("records")
    assert (row["working errors"], row["reference errors"]) == (2, 2)
    simulated = cogmaze.simulate("Paths.None", path, sessions=30)
    assert set(simulated.query("reward > 0")["node"].astype(str)) == {"1", "4", "11"}
    path.write_text('base = "radial"\nbaited = [9]')
    with pytest.raises(cogmaze.CogmazeError, match="baited lists arms from 1 to 8"):
        cogmaze.load_task(path)


def test_the_effects_on_staying_are_those_of_the_table():
    trials = trained.cohort(trained.two_step, 1, "planner", planning=1)
    last = trials.shift()[1:]
    is_common = (last["choice1"] == 1) == (last["state2"] == "B")
    stays = (trials["choice1"][1:] == last["choice1"]).groupby([is_common, last["reward"]]).mean()
    after_common, after_rare = (stays[each, 1] - stays[each, 0] for each in (True, False))
    (row,) = fit(trials, "two-step").sessions.to_dict("records")
    assert row["effect of reward on staying"] == pytest.approx((after_common + after_rare) / 2)
    assert row["effect of reward by transition on staying"] == pytest.approx(
        after_common - after_rare
    )


@pytest.mark.parametrize(
    ("orders", "numbers"),
    [
        ([("1", "2", "4"), ("2", "3", "4")], [[1, 2, 4], [2, 3, 4]]),
        ([("day1", "day2", "day3"), ("day2", "day3")], [[1, 2, 3], [2, 3]]),
        ([("2024-01-01", "2024-01-02"), ("2024-03-01", "2024-03-02")], [[1, 2], [1, 2]]),
    ],
)
def test_sessions_line_up_by_the_labels_that_animals_share(orders, numbers):
    assert [own.tolist() for own in number_sessions(orders)] == numbers


def test_a_phase_that_begins_at_a_criterion_is_counted_from_each_animal_s_beginning():
    def stages(**days):
        rows = pd.DataFrame(
            [(name, phase, day + 1) for name, own in days.items() for day, phase in enumerate(own)],
            columns=["subject", "phase", "session_number"],
        ).query("phase != '-'")
        return line_up(rows)[rows["phase"] == "r"].tolist()

    assert stages(a="aarr", b="aaarr") == [1, 2, 1, 2]
    assert stages(a="aarr", b="aa-r", c="a-rr") == [3, 4, 4, 3, 4]


def test_rules_line_up_by_name_unless_they_are_counterbalanced():
    assert [own.tolist() for own in number_rules(["abc", "bc"])] == [[0, 1, 2], [1, 2]]
    assert [own.tolist() for own in number_rules(["ab", "ba"])] == [[0, 1], [0, 1]]
    assert not np.concatenate(number_rules(["ab" * 10])).any()


def test_power_for_a_measure_is_near_that_of_a_t_test(tmp_path):
    from statsmodels.stats.power import TTestIndPower

    pilot = fit(barnes({"wt": [8]}, count=12))
    errors = pilot.sessions.groupby("subject")["errors"].mean()
    planned = cogmaze.power(pilot, change={"errors": 1.08}, subjects=[6, 14])
    size = 0.08 * errors.mean() / errors.std()
    # The main effect shares the 5% with its interaction with session.
    expected = [TTestIndPower().power(size, n, 0.025) for n in (6, 14)]
    assert planned.table["power"].tolist() == pytest.approx(expected, abs=0.08)
    assert "mixed model" in planned.sentence
    assert (planned.save(tmp_path) / "power.svg").exists()


def test_power_may_be_for_one_phase_and_is_refused_for_a_test_that_fit_would_not_make():
    pilot = fit(barnes({"wt": [9, 4, 9, 4]}, [0, 0, 12, 12]))
    planned = cogmaze.power(pilot, change={"errors": 1.3}, phase="Reversal", subjects=6)
    assert planned.table["power"].item() > 0.9
    with pytest.raises(cogmaze.CogmazeError, match="has one fit for all its animals"):
        cogmaze.power(pilot, change={"inverse_temperature": 2})
    with pytest.raises(cogmaze.CogmazeError, match="says nothing of later ones"):
        cogmaze.power(pilot, change={"errors": 1.3}, sessions=5)


@pytest.mark.parametrize(("rate", "explained_by"), [(0.1, "practice"), (0.02, "")])
def test_a_group_that_only_runs_fewer_routes_a_day_is_not_said_to_learn_worse(rate, explained_by):
    def rats(name, alpha, routes):
        def make(_):
            return Q(alpha=alpha, temperature=4, discount=0.5)

        return animals.cohort(make, "tmaze", 10, name=name, sessions=4, routes=routes)

    table = pd.concat([rats("sham", 0.1, 90), rats("lesion", rate, 30)])
    results = cogmaze.fit(cogmaze.read_visits(table), "Paths.None", quick=True, group="group")
    test = results.group_tests.query("primary and effect == 'group'").iloc[0]
    assert test["p_holm"] < 0.001
    assert (test["differs"], test["explained_by"]) == (not explained_by, explained_by)
