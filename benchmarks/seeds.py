"""Count the fits on which five seeds of the optimiser disagree.

python benchmarks/seeds.py DATA TASK [MODEL ...]
"""

import sys

import numpy as np

import cogmaze

table, task, *models = sys.argv[1:]
data = cogmaze.read_visits(table, task)
found = np.array([cogmaze.estimate(data, models, seed=s)["log_likelihood"] for s in range(5)])
shortfall = found.max(axis=0) - found
print(
    f"{(shortfall > 0.1).any(axis=0).sum()} of {found.shape[1]} maxima differ by over 0.1 between "
    f"seeds; the largest difference is {shortfall.max():.3f}"
)
