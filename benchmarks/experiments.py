"""Check that each standard experiment's question gets the right answer, for simulated animals.

    python benchmarks/experiments.py [--animals N] [--full] [TASK ...]

The animals come from `trained.py`, which shares no code with the engine, and none follows a
candidate exactly. It exits with an error if a kind gets a clear right answer too seldom, or a clear
wrong one over 5% of the time, by more than sampling error. It runs `fit --quick`, or with --full
the whole search.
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
    "mixed": ("two-step", "both", {"planning": 0.5}),
}
# The share that must get a clear right answer. The other kinds are only reported.
REQUIRED = {"planners": 0.7} | dict.fromkeys(
    ("place learners", "response learners", "rats that use the sample", "model-free learners"), 0.85
)


def study(kind, count, **options):
    """Return the results for some animals of one kind, and how many got a clear right answer."""
    task, right, design = KINDS[kind]
    animal = getattr(trained, task.replace("-", "_"))
    results = cogmaze.fit(
        cogmaze.read_visits(trained.cohort(animal, count, kind, **design), task), **options
    )
    return results, int(results.findings["answer"].isin([right, f"at least {right}"]).sum())


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("tasks", nargs="*")
    parser.add_argument("--animals", type=int, default=100)
    parser.add_argument("--full", action="store_true")
    parser.add_argument("--jobs", type=int)
    asked, has_failed = parser.parse_args(), False
    for kind, (task, right, _) in KINDS.items():
        if task in (asked.tasks or [task]):
            results, n_right = study(kind, asked.animals, quick=not asked.full, jobs=asked.jobs)
            own = results.claims["claim"].isin(list(results.task.file.question.answers))
            stated, count = results.claims[own].query("verdict != 'unclear'"), asked.animals
            is_true = (stated["claim"] == right) | (right == "both")
            n_wrong = stated["subject"][is_true != (stated["verdict"] == "yes")].nunique()
            is_low = binomtest(n_right, count, REQUIRED.get(kind, 0), "less").pvalue < 0.05
            fails = is_low or binomtest(n_wrong, count, 0.05, "greater").pvalue < 0.05
            has_failed |= fails
            verdicts = results.claims[own].groupby(["claim", "verdict"]).size().to_dict()
            print(
                f"{'MISS' if fails else 'ok':4} {task}, {kind}: of {count}, {n_right} right and "
                f"{n_wrong} wrong; {verdicts}",
                flush=True,
            )
    sys.exit(int(has_failed))


if __name__ == "__main__":
    main()
