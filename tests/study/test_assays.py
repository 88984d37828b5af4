"""Water mazes, Barnes mazes and alternation, from a file to their findings."""

import random

import arenas
import pandas as pd
import pytest
import searchers

import cogmaze


@pytest.mark.parametrize(
    ("fit", "kinds"),
    [(arenas.fit_swimmers, searchers.SWIMMERS), (arenas.fit_searchers, searchers.SEARCHERS)],
)
def test_plain_animals_get_their_own_strategy(fit, kinds):
    results, trials = fit(kinds, 7)
    # A trial of three moves or fewer was a lucky one, whatever its kind.
    long = trials[trials["moves"] > 3]
    assert (long["kind"] == long["found"]).mean() > 0.95
    # Searches that go to the goal are short, so they may be too few moves for a clear yes.
    (reward,) = results.claims.query("claim == 'reward'").itertuples()
    assert reward.lead > 0
    assert reward.verdict == "yes" or fit is arenas.fit_searchers


def test_swimmers_that_know_nothing_do_not_seek(tmp_path):
    results, trials = arenas.fit_swimmers(["wall", "roam"], 7)
    assert not trials["seek_share"].any()
    assert not results.findings["reward_matters"].any()
    assert (trials["kind"] == trials["found"]).mean() > 0.95
    again = cogmaze.load_results(results.save(tmp_path / "results"))
    routes = again.by_route("sim1", "strategies")
    assert (routes["wall_probability"] + routes["roam_probability"]).round(9).eq(1).all()
    assert "There is no clear sign of “seek”" in (tmp_path / "results/report.html").read_text(
        "utf-8"
    )


def test_a_faint_pull_is_still_seeking():
    weights = {"slope@straight_weight": 2.5, "slope@goalward_weight": 0.3}
    model = "Paths.None+slope@straight+slope@goalward"
    table = cogmaze.simulate(model, "water-maze", values=weights, subjects=8, sessions=3)
    results = cogmaze.fit(cogmaze.read_visits(table, "water-maze"), quick=True)
    assert arenas.shares_of_moves(results.trials)["seek_share"] > 0.5


def test_groups_are_compared_in_measures_and_strategies():
    groups = {"sham": ["seek", "seek", "roam"], "lesion": ["wall", "wall", "roam", "seek"]}
    tracks = pd.concat(
        searchers.swimmers(kinds, name, sessions=2).assign(
            group=name, subject=lambda table, name=name: name + table["subject"]
        )
        for name, kinds in groups.items()
    )
    results = arenas.fit_tracks(tracks.drop(columns="kind"), arenas.pool_task(), group="group")
    tests = results.group_tests.set_index("measure")
    assert (tests["difference"][["latency", "near_wall", "share of wall"]] > 0).all()
    assert tests["differs"][["latency", "near_wall", "share of wall"]].all()
    assert not tests["differs"]["speed"]
    assert not results.table("trial_tests")["differs"].any()


def y_maze(rng, name, group, alternates, n_entries):
    arms = [0, 1]
    while len(arms) < n_entries:
        other = 3 - arms[-1] - arms[-2]
        arms.append(other if rng.random() < alternates else arms[-2])
    return pd.DataFrame({"subject": name, "group": group, "node": ["ABC"[arm] for arm in arms]})


def test_alternation_against_chance_and_between_groups():
    rng = random.Random(1)
    table = pd.concat(
        y_maze(rng, f"{group}{i}", group, alternates, rng.randint(*entries))
        for group, alternates, entries in (("sham", 0.75, (20, 30)), ("drug", 0.5, (45, 60)))
        for i in range(10)
    )
    results = cogmaze.fit(cogmaze.read_visits(table, "alternation"), group="group")
    assert results.table("trial_tests").set_index("group")["differs"].to_dict() == {
        "sham": True,
        "drug": False,
    }
    tests = results.group_tests.set_index("measure")
    assert tests["differs"][["alternation", "entries"]].all()
    assert results.table("subject_groups")["compared"].all()


def test_the_real_water_maze(shared):
    folder, task = shared / "data/water-maze", arenas.pool_task(platform=(-53, 11))
    results = arenas.fit_tracks(folder / "tracks.csv", task, group="group")
    labels = pd.read_csv(folder / "labels.csv", dtype=str, keep_default_na=False)
    trials = results.trials.merge(labels)
    assert len(trials) == 444
    latency = trials.groupby("session")["latency"].mean().tolist()
    assert latency == pytest.approx([59.6, 48.2, 27.6], abs=0.15)
    seeking = trials.groupby("session").apply(arenas.shares_of_moves)["seek_share"].tolist()
    assert seeking == pytest.approx([0.23, 0.35, 0.55], abs=0.03)
    trials = trials.dropna()
    for column, label, least in (("wall_share", "TT", 0.9), ("seek_share", "DF", 0.75)):
        assert arenas.area_under_curve(trials[column], trials["labels"].str.contains(label)) > least


def test_the_real_barnes_maze(shared):
    data = cogmaze.read_visits(shared / "data/barnes/visits.csv", "barnes")
    results = cogmaze.fit(data)
    assert len(results.trials) == 2838
    assert (~results.trials["reached"]).sum() == 209
    assert results.best["log_likelihood"][0] == pytest.approx(-61585.13, abs=0.05)
    assert results.table("state_fits")["log_likelihood"][0] > -60490
