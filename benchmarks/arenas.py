"""The water maze and the Barnes maze, on simulated and on real animals.

python benchmarks/arenas.py simulated [--seeds 1 2 3]
python benchmarks/arenas.py real DATA     # DATA is the folder of real recordings
"""

import argparse
from pathlib import Path

import pandas as pd
import searchers
from scipy.stats import mannwhitneyu

import cogmaze

LABELS = ["subject", "session", "trial"]


def make_task(text):
    return cogmaze.Task(text, Path("arena.toml"))


def pool_task(radius=100, platform=(-40, 30), size=6, more=""):
    return make_task(
        f'base = "water-maze"\n[arena]\ncentre = [0, 0]\nradius = {radius}\n'
        f"goal = {{ centre = {list(platform)}, radius = {size} }}\n{more}"
    )


def fit_tracks(tracks, task, **options):
    visits = cogmaze.extract_visits(tracks, task).visits
    return cogmaze.fit(cogmaze.read_visits(visits, task), **options)


def with_truth(results, table):
    """Return the trials, each with its true kind and the strategy that has most of it."""
    trials = results.trials.merge(table[[*LABELS, "kind"]].drop_duplicates().astype(str))
    shares = trials.filter(like="_share").fillna(0)
    return trials.assign(found=shares.idxmax(axis=1).str.removesuffix("_share"))


def fit_swimmers(kinds, seed, **pool):
    tracks = searchers.swimmers(kinds, seed, **pool)
    results = fit_tracks(tracks.drop(columns="kind"), pool_task(**pool))
    return results, with_truth(results, tracks)


def fit_searchers(kinds, seed, n_holes=20):
    log = searchers.searchers(kinds, seed, n_holes=n_holes)
    task = make_task(f'base = "barnes"\nholes = {n_holes}')
    results = cogmaze.fit(cogmaze.read_visits(log.drop(columns="kind"), task))
    return results, with_truth(results, log)


def simulated(seeds):
    """Each seed has a maze of its own. The blind studies have no animal that knows the goal."""
    pools = [{}, {"radius": 60, "platform": (15, -28), "size": 5}, {"platform": (0, 55)}]
    mazes = [{"n_holes": count} for count in (20, 12, 40)]
    for fit, kinds, shapes in (
        (fit_swimmers, searchers.SWIMMERS, pools),
        (fit_searchers, searchers.SEARCHERS, mazes),
    ):
        for name, own in (("mixed", kinds), ("blind", kinds[:2]), ("one kind", kinds[1:2])):
            fits = [fit(own, seed, **shapes[seed % len(shapes)]) for seed in seeds]
            trials = pd.concat(each for _, each in fits)
            is_right = trials["kind"] == trials["found"]
            verdicts = [r.claims.set_index("claim")["verdict"]["reward"] for r, _ in fits]
            print(f"{name}: {is_right.sum()} of {len(trials)} trials right; reward {verdicts}")
            print(pd.crosstab(trials["kind"], trials["found"]))
            long = trials["moves"] >= 4
            print(f"  of 4 moves or more: {is_right[long].sum()} of {long.sum()}")
            print("  shares of moves:", shares_of_moves(trials).round(2).to_dict(), flush=True)


def shares_of_moves(trials):
    return trials.filter(like="_share").mul(trials["moves"], axis=0).sum() / trials["moves"].sum()


def area_under_curve(scores, is_positive):
    wins = mannwhitneyu(scores[is_positive], scores[~is_positive]).statistic
    return wins / is_positive.sum() / (~is_positive).sum()


def real(folder):
    labels = pd.read_csv(folder / "water-maze/labels.csv", dtype=str, keep_default_na=False)
    for spacing in (14, 10.5, 17.5):
        task = pool_task(platform=(-53, 11), more=f"spacing = {spacing}")
        trials = fit_tracks(folder / "water-maze/tracks.csv", task).trials.merge(labels).dropna()
        print(f"cells {spacing} cm apart")
        print(trials.groupby("session").apply(shares_of_moves).round(2))
        print("  latency:", trials.groupby("session")["latency"].mean().round(1).tolist())
        trials["speedy"] = -trials["latency"]
        for label, columns in (
            ("TT", ("wall_share", "near_wall")),
            ("DF", ("seek_share", "speedy")),
        ):
            is_positive = trials["labels"].str.contains(label)
            print(
                " ",
                label,
                {c: round(float(area_under_curve(trials[c], is_positive)), 3) for c in columns},
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("section", choices=["simulated", "real"])
    parser.add_argument("data", nargs="?", type=Path)
    parser.add_argument("--seeds", nargs="+", type=int, default=[1, 2, 3])
    given = parser.parse_args()
    simulated(given.seeds) if given.section == "simulated" else real(given.data)
