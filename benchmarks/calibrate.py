"""Check on simulated animals that cogmaze's statements of trust mean what they say.

    python benchmarks/calibrate.py [SECTION ...]

It exits with an error if any figure falls outside its range.
"""

import sys

import numpy as np
import pandas as pd

import cogmaze
from cogmaze.inference.groups import compare_groups
from cogmaze.report.verdict import Verdict

TRUTHS = {
    "Hybrid3.CoACA": {"alpha": 0.2, "gamma": 0.5},
    "Turns.DRL": {"alpha": 0.05, "beta": 0.15, "lambda": 0.6},
}


def animals(model, count, task="tmaze", **options):
    return cogmaze.read_visits(cogmaze.simulate(model, task, subjects=count, **options), task)


def coverage():
    for model, truth in TRUTHS.items():
        results = cogmaze.fit(animals(model, 200, values=truth), model, quick=True)
        for name, value in truth.items():
            rows = results.parameters[results.parameters["parameter"] == name]
            share = ((rows["ci_low"] <= value) & (value <= rows["ci_high"])).mean()
            yield f"{model}: the interval covers {name} = {value} (200 runs)", share, 0.9, 0.99


def terms():
    for model, truth in TRUTHS.items():
        best = cogmaze.search(animals(model, 30, values=truth), terms=True, quick=True).best
        yield (
            f"{model}: search adds a spurious term (30 runs)",
            (best["terms"] != "").mean(),
            0,
            0.1,
        )


def groups():
    sizes = {"task": "wtrack", "subjects": 20, "sessions": 5}
    tables = [
        cogmaze.simulate(model, **sizes).assign(subject=lambda t: t["simulated"] + t["subject"])
        for model in ("Paths@2.DRL", "Turns@2.DRL", "Paths.CoACA")
    ]
    results = cogmaze.fit(cogmaze.read_visits(pd.concat(tables), "wtrack"), quick=True)
    rng, tests = np.random.default_rng(0), []
    for seed in range(200):
        labels = rng.permutation(["a", "b"] * 30)
        design = pd.DataFrame({"group": labels, "stratum": 0}, index=results.subjects)
        tests.append(compare_groups(design, results.fits, results.parameters, seed)[1])
    each = np.mean([table["p_value"] < 0.05 for table in tests])
    after_holm = np.mean([(table["p_holm"] < 0.05).any() for table in tests])
    yield "60 rats, shuffled labels: a test has p < 0.05 (200 shuffles)", each, 0.03, 0.07
    yield "60 rats, shuffled labels: any test survives Holm (200 shuffles)", after_holm, 0, 0.08


def learning():
    ignores_values = {"inverse_temperature": 0}
    biased = ignores_values | {"bias_LF-A": 1.5, "bias_RF-A": 1.5, "bias_LF-A-B": 1}
    for name, model, values, low, high in (
        ("random among routes", "Paths.DRL", ignores_values, 0.9, 1),
        ("random at each turn", "Turns.DRL", ignores_values, 0.9, 1),
        ("with fixed preferences", "Turns.DRL+bias", biased, 0.9, 1),
        ("that do learn", "Turns.DRL", TRUTHS["Turns.DRL"], 0, 0.1),
    ):
        results = cogmaze.fit(animals(model, 30, values=values), quick=True)
        share = np.mean(
            [Verdict(results, subject).shows_no_learning for subject in results.subjects]
        )
        yield f"rats {name}: reported as showing no learning (30 runs)", share, low, high


SECTIONS = {section.__name__: section for section in (coverage, terms, groups, learning)}

if __name__ == "__main__":
    if set(sys.argv[1:]) - set(SECTIONS):
        sys.exit(f"{__doc__}\nSections: {' '.join(SECTIONS)}")
    n_outside = 0
    for section in sys.argv[1:] or SECTIONS:
        for claim, share, low, high in SECTIONS[section]():
            is_inside = low <= share <= high
            n_outside += not is_inside
            verdict = "within" if is_inside else "OUTSIDE"
            print(f"{claim}: {share:.1%}, {verdict} {low:.0%} to {high:.0%}", flush=True)
    sys.exit(n_outside > 0)
