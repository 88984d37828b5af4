"""Check that each standard experiment's question gets the right answer, for simulated animals.

    python benchmarks/experiments.py [--animals N] [--full] [TASK ...]

The animals come from `trained.py`, which shares no code with the engine, and none follows a
candidate exactly. It exits with an error if a kind gets the right answer less than 90% of the time,
by more than sampling error. The answer needs only the plain candidates; --full runs the whole fit.
"""

import argparse
import sys

import trained
from scipy.stats import binomtest

import cogmaze

# The task, the right answer, and how such an animal is made.
KINDS = {
    "place learners": ("plus", "place", {"learns": "place"}),
    "response learners": ("plus", "response", {"learns": "response"}),
    "place learners, two probes": ("plus", "place", {"learns": "place", "probes": True}),
    "response learners, two probes": ("plus", "response", {"learns": "response", "probes": True}),
    "rats that remember arms": ("radial", "yes", {"remembers": True}),
    "rats that only chain arms": ("radial", "no", {"remembers": False}),
    "rats that use the sample": ("delayed-alternation", "yes", {"uses_sample": True}),
    "rats that ignore the sample": ("delayed-alternation", "no", {"uses_sample": False}),
    "planners": ("two-step", "model-based", {"planning": 1}),
    "model-free learners": ("two-step", "model-free", {"planning": 0}),
}
# The usual length of training is known to be too short for these, so they are only reported.
TOO_SHORT = {"mixed": ("two-step", "both", {"planning": 0.5})}


def study(kind, count, **options):
    """Return the results for some animals of one kind, and how many got the right answer."""
    task, right, design = (KINDS | TOO_SHORT)[kind]
    animal = getattr(trained, task.replace("-", "_"))
    results = cogmaze.fit(
        cogmaze.read_visits(trained.cohort(animal, count, kind, **design), task), **options
    )
    answers = results.table("answers")
    return results, int((answers["best"] & (answers["answer"] == right)).sum())


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("tasks", nargs="*")
    parser.add_argument("--animals", type=int, default=100)
    parser.add_argument("--full", action="store_true")
    parser.add_argument("--jobs", type=int)
    asked, has_failed = parser.parse_args(), False
    for kind, (task, right, _) in (KINDS | TOO_SHORT).items():
        if task in (asked.tasks or [task]):
            results, n_right = study(kind, asked.animals, quick=not asked.full, jobs=asked.jobs)
            fails = binomtest(n_right, asked.animals, 0.9, alternative="less").pvalue < 0.05
            has_failed |= fails and kind in KINDS
            wrong = results.table("answers").query("best")
            wrong = wrong[wrong["answer"] != right]
            findings = results.findings[["improves", "reward_matters", "reproduces"]].sum()
            print(
                f"{'LOW' if fails else 'ok':4} {task}, {kind}: {n_right}/{asked.animals} right; "
                f"wrong {wrong['answer'].value_counts().to_dict()}, {wrong['settled'].sum()} of "
                f"them settled; {findings.to_dict()}",
                flush=True,
            )
    sys.exit(int(has_failed))


if __name__ == "__main__":
    main()
