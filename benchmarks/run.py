"""Measure cogmaze against its yardsticks, side by side in one run.

    python benchmarks/run.py [--rats visits.csv] [SECTION ...]

`--rats` takes the table that `cogmaze fetch paper-rats` writes. Without it, two simulated rats
of the same size stand in. It needs the `sade` extra, and Linux or macOS.
"""

import argparse
import json
import os
import subprocess
import sys
import venv
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

import limit
import numpy as np
import pandas as pd
import tracking
from measure import COMMAND, process, seconds
from scalar import scalar_likelihood

import cogmaze

HERE = Path(__file__).parent
FITS_ALONE = """
import sys, cogmaze
data = cogmaze.read_visits(sys.argv[1], sys.argv[2])
cogmaze.estimate(data, ["Paths.CoACA", "Turns.DRL"], paper=True)
"""


def paper_model(data, name):
    return cogmaze.Options(paper=True).catalogue(data.task).model(name)


def kernel(rats, scratch):
    """One log-likelihood of the first rat under Turns.DRL, on one core."""
    data = cogmaze.read_visits(rats)
    model = paper_model(data, "Turns.DRL")
    likelihood = model.likelihood(data.subjects[0])
    drawn = np.random.default_rng(0).uniform([0.01, 0.05, 0], [0.1, 0.3, 1], (64, 3))
    names = likelihood.space.free
    rows = np.vstack([likelihood.row(dict(zip(names, each, strict=True))) for each in drawn])
    scalar = scalar_likelihood(model, data.subjects[0])
    np.testing.assert_allclose(likelihood.total(rows), [scalar(*each) for each in drawn])
    timings = [
        (
            seconds(lambda: [scalar(*each) for each in drawn]),
            seconds(lambda: likelihood.total(rows)),
        )
        for _ in range(50)
    ]
    theirs, ours = np.min(timings, axis=0) / len(rows) * 1e6
    print(f"scalar loop {theirs:.0f} µs, kernel {ours:.1f} µs: {theirs / ours:.1f} times")
    count = limit.operations_of_drl(likelihood.replay.tape)
    least = count * limit.seconds_an_operation() * 1e6
    print(f"its {count:,} operations could take {least:.1f} µs: {ours / least:.1f} times less")


def fits(rats, scratch):
    """The 24 fits on one core, against sade over scalar loops, stopped within 0.01 of each."""
    import pygmo

    data = cogmaze.read_visits(rats)
    found = cogmaze.estimate(data, paper=True, jobs=1)
    # Each timing reads the table afresh, outside the clock, so that no tape is left from the last.
    copies = [cogmaze.read_visits(rats) for _ in range(10)]
    ours = seconds(lambda: cogmaze.estimate(copies.pop(), paper=True, jobs=1), 5)
    threaded = seconds(lambda: cogmaze.estimate(copies.pop(), paper=True), 5)

    class Problem:
        def __init__(self, fit, row):
            model = paper_model(data, fit.model)
            free = [p for p in model.parameters.values() if not p.fixed]
            self.bounds = [p.low for p in free], [p.high for p in free]
            self.function = scalar_likelihood(model, data[fit.subject])
            at_fit = (row[name] for name, p in model.parameters.items() if not p.fixed)
            np.testing.assert_allclose(self.function(*at_fit), fit.log_likelihood)

        def fitness(self, x):
            return [np.nan_to_num(-self.function(*x), nan=1e300)]

        def get_bounds(self):
            return self.bounds

    def evolve(seed):
        for problem, fit in zip(problems, found.itertuples(), strict=True):
            population = pygmo.population(problem, size=20, seed=seed)
            algorithm = pygmo.algorithm(pygmo.sade(gen=1, memory=True, ftol=0, xtol=0, seed=seed))
            for _ in range(1000):
                if -population.champion_f[0] >= fit.log_likelihood - 0.01:
                    break
                population = algorithm.evolve(population)

    problems = [Problem(fit, found.loc[fit.Index]) for fit in found.itertuples()]
    theirs = np.median([seconds(lambda seed=seed: evolve(seed)) for seed in range(3)])
    print(f"sade {theirs:.2f} s, cogmaze {ours:.3f} s: {theirs / ours:.1f} times")
    print(f"cogmaze on all cores: {threaded:.3f} s")


def peer(rats, scratch):
    """20 simulated bandit subjects of 1,000 trials, on one core, against cpm-toolbox."""
    rng, start = np.random.default_rng(0), {"initial_value": 0.5}
    truths = [
        {"alpha": rng.uniform(0.1, 0.6), "inverse_temperature": rng.uniform(2, 8)}
        for _ in range(20)
    ]
    trials = pd.concat(
        cogmaze.simulate(
            "Paths.DRL", "bandit", values=start | truth, sessions=1, routes=1000, seed=i
        ).assign(subject=f"sim{i}")
        for i, truth in enumerate(truths)
    )
    trials.to_csv(scratch / "bandit.csv", index=False)

    def read():
        return cogmaze.read_visits(trials, "bandit")

    def fit(data):
        bounds = {"inverse_temperature": (0, 10)}
        return cogmaze.estimate(data, "Paths.DRL", fixed=start, bounds=bounds, jobs=1)

    # It is under the AGPL, so it gets an environment of its own, which is then thrown away.
    venv.create(scratch / "peer", with_pip=True)
    python = scratch / "peer/bin/python"
    process(python, "-m", "pip", "install", "cpm-toolbox[numba]")
    one_core = os.environ | dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
    printed = subprocess.check_output(
        [python, HERE / "peer.py", scratch / "bandit.csv"], env=one_core
    )
    theirs = json.loads(printed.splitlines()[-1])
    lead = fit(read())["log_likelihood"] - theirs["log_likelihood"]
    copies = [read() for _ in range(5)]
    ours = seconds(lambda: fit(copies.pop()), 5)
    print(
        f"cpm {theirs['seconds']:.2f} s, cogmaze {ours:.3f} s: {theirs['seconds'] / ours:.1f} times"
    )
    print(f"reading and checking the table takes cogmaze another {seconds(read, 5):.3f} s")
    print(f"our log-likelihood less cpm's: from {lead.min():.1e} to {lead.max():.1e}")
    print(f"subjects for which cpm stopped over 0.01 short: {(lead > 0.01).sum()}")


def recovery(rats, scratch):
    """`cogmaze recover --paper` on the first rat: 50 simulations of 12 models, whole process."""
    subject = cogmaze.read_visits(rats).subjects[0].name
    taken, _ = process(*COMMAND, "recover", rats, "--subject", subject, "--paper", "--out", scratch)
    print(f"{taken:.0f} s; mean diagonal {cogmaze.load_results(scratch).recovered.mean():.3f}")


def growth(rats, scratch):
    """Reading and fitting simulated rats, two models each, as each size grows tenfold."""

    def ring(n_feeders):
        """A ring of feeders, with a junction between each two and a shortcut from it."""
        nodes = [(f"F{i}", f"J{i}", f"F{(i + 1) % n_feeders}") for i in range(n_feeders)]
        edges = [
            *map(list, nodes),
            *([f"J{i}", f"F{(i + 3) % n_feeders}"] for i in range(n_feeders)),
        ]
        path = scratch / f"ring{n_feeders}.toml"
        pay = ", ".join(f'{{ feeders = ["{a}", "{b}"] }}' for a, _, b in nodes)
        path.write_text(
            f"feeders = {[a for a, _, _ in nodes]}\nedges = {edges}\nepisode = 'reward'\n"
            f"[rewards]\npay = [{pay}]"
        )
        return path

    def measure(subjects=20, sessions=30, feeders=6):
        task, table = ring(feeders), scratch / "growth.csv"
        sizes = {"subjects": subjects, "sessions": sessions, "routes": 100}
        cogmaze.simulate("Turns.DRL", task, **sizes).to_csv(table, index=False)

        def work():
            cogmaze.estimate(
                cogmaze.read_visits(table, task), ["Paths.CoACA", "Turns.DRL"], paper=True
            )

        return seconds(work, 7), process(sys.executable, "-c", FITS_ALONE, table, task)[1]

    taken, megabytes = measure()
    print(f"20 subjects, 3,000 routes, 6 feeders: {taken:.2f} s, {megabytes:.0f} MB")
    larger = {"routes": {"sessions": 300}, "subjects": {"subjects": 200}, "maze": {"feeders": 60}}
    for name, size in larger.items():
        more_time, more_memory = np.divide(measure(**size), (taken, megabytes))
        print(f"10 times the {name}: {more_time:.1f} times the time, {more_memory:.1f} the memory")


def startup(rats, scratch):
    """Whole processes. Cold: with no bytecode, compiled kernels or font list on disk."""
    for name, arguments in (
        ("--help", ["--help"]),
        ("fit", ["fit", rats, "--overwrite", "--out", scratch / "fit"]),
        ("fit --paper", ["fit", rats, "--paper", "--overwrite", "--out", scratch / "paper"]),
    ):
        caches = ("NUMBA_CACHE_DIR", "PYTHONPYCACHEPREFIX", "MPLCONFIGDIR")
        empty = dict.fromkeys(caches, str(scratch / f"cache {name}"))
        empty["PYTHONDONTWRITEBYTECODE"] = ""
        cold, *warm = (process(*COMMAND, *arguments, **empty)[0] for _ in range(8))
        spread = f"{min(warm):.1f} to {max(warm):.1f}"
        print(f"{name}: cold {cold:.1f} s, warm {np.median(warm):.1f} s ({spread})", flush=True)


def tracks(rats, scratch):
    """`cogmaze visits` on simulated sessions of 20 minutes at 60 Hz."""
    tracking.main()


def thousand(rats, scratch):
    """`check`, and `fit --paper --quick`, on 1,000 simulated rats of 3,000 routes."""
    table = scratch / "thousand.csv"
    sizes = ("--subjects", "1000", "--sessions", "30", "--routes", "100")
    process(*COMMAND, "simulate", "--model", "Turns.DRL", *sizes, "--out", table)
    for command, *options in (
        ["check"],
        ["fit", "--paper", "--quick", "--out", scratch / "thousand"],
    ):
        taken, megabytes = process(*COMMAND, command, table, *options)
        print(f"{command}: {taken:.0f} s, {megabytes:.0f} MB")


SECTIONS = {
    f.__name__: f for f in (kernel, fits, peer, recovery, growth, startup, tracks, thousand)
}


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--rats", type=Path)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=" ".join(SECTIONS))
    arguments = parser.parse_args()
    if unknown := set(arguments.sections) - set(SECTIONS):
        parser.error(f"there is no section {min(unknown)}")
    print(f"cogmaze {cogmaze.__version__}, Numba {version('numba')}, {os.cpu_count()} cores")
    with TemporaryDirectory() as folder:
        scratch, rats = Path(folder), arguments.rats
        if rats is None:
            print("The rats are simulated.")
            rats = scratch / "rats.csv"
            cogmaze.simulate("Turns.DRL", subjects=2, sessions=25).to_csv(rats, index=False)
        for name in arguments.sections or SECTIONS:
            print(f"\n{name}: {SECTIONS[name].__doc__}", flush=True)
            SECTIONS[name](rats, Path(mkdtemp(dir=scratch)))


if __name__ == "__main__":
    main()
