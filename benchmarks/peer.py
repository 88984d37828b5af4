"""Fits bandit subjects with cpm-toolbox. `run.py` runs this in an environment of its own."""

import json
import sys
import time
import warnings

import numpy as np
import pandas as pd
from cpm.applications.reinforcement_learning import RLRW
from cpm.optimisation import FminBound, minimise

warnings.simplefilter("ignore")
trials = pd.read_csv(sys.argv[1])
response = (trials["choice"] == "right").astype(int)
data = pd.DataFrame(
    {
        "ppt": pd.factorize(trials["subject"])[0],
        "arm_left": 1,
        "arm_right": 2,
        "reward_left": trials["reward"],
        "reward_right": trials["reward"],
        "response": response,
        "observed": response,
    }
)

seconds = []
for _ in range(4):
    np.random.seed(0)  # noqa: NPY002  (it draws its starts from the global generator)
    start = time.perf_counter()
    optimiser = FminBound(
        model=RLRW(data=data[data["ppt"] == 0], dimensions=2),
        data=data.groupby("ppt"),
        minimisation=minimise.LogLikelihood.bernoulli,
        ppt_identifier="ppt",
        approx_grad=True,
    )
    optimiser.optimise()
    seconds.append(time.perf_counter() - start)
print(json.dumps({"seconds": min(seconds), "log_likelihood": [-f["fun"] for f in optimiser.fit]}))
