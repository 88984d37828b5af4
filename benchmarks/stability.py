"""Count the claims about real animals that are yes in one run and no in another.

    python benchmarks/stability.py DATA TASK [N_SUBJECTS]

It compares three seeds; `fit` with `search`; and, in records of six sessions or more, the odd
sessions with the even. For that a model learns through all the sessions, and is scored on half.
"""

import sys
from dataclasses import replace

import pandas as pd

import cogmaze


def verdicts(results):
    return results.claims.set_index(["subject", "claim"])["verdict"]


def compare(what, *runs):
    table = pd.concat(runs, axis=1)
    has_yes, has_no = ((table == verdict).any(axis=1) for verdict in ("yes", "no"))
    flips = list(table.index[has_yes & has_no])
    print(f"{what}: {len(flips)} of {has_yes.sum()} with a yes also have a no {flips}", flush=True)


def half(data, parity):
    long = [subject for subject in data if len(subject.sessions) >= 6]
    halves = (s.leaving_unscored(s.session[s.regular] % 2 != parity) for s in long)
    return replace(data, subjects=tuple(halves))


if __name__ == "__main__":
    table, task, *count = sys.argv[1:]
    data = cogmaze.read_visits(table, task)
    data = data.select([subject.name for subject in data][: int(*count or [len(data)])])
    first, *others = (cogmaze.fit(data, seed=seed) for seed in range(3))
    compare("three seeds", *map(verdicts, (first, *others)))
    further = cogmaze.search(data)
    compare("fit and search", verdicts(first), verdicts(further))
    gains = first.best["bic"] - further.best["bic"]
    print(f"search lowers the winner's BIC by {gains.min():.1f} to {gains.max():.1f}", flush=True)
    if len(half(data, 0)):
        compare("odd and even sessions", *(verdicts(cogmaze.fit(half(data, p))) for p in (0, 1)))
