"""One start of dynamax's GLM-HMM on the virtual T-maze. It prints processor times as JSON."""

import json
import sys
import time

import jax
import numpy as np
import pandas as pd
from dynamax.hidden_markov_model import LogisticRegressionHMM

ROUNDS = 60
table = pd.read_csv(sys.argv[1])
inputs = jax.numpy.array(table[sys.argv[2:]].to_numpy())
choices = jax.numpy.array((table["choice"] == "right").to_numpy(np.int32))
model = LogisticRegressionHMM(3, inputs.shape[1])


def fit(seed, rounds):
    start = time.process_time()
    parameters, properties = model.initialize(jax.random.PRNGKey(seed))
    parameters, _ = model.fit_em(parameters, properties, choices, inputs, rounds, verbose=False)
    found = float(model.marginal_log_prob(parameters, choices, inputs))
    return time.process_time() - start, found


# It compiles afresh for each fit, so a second start is its warm one. A fit of two rounds is
# nearly all compilation.
first, second, short = fit(0, ROUNDS), fit(1, ROUNDS), fit(1, 2)
print(json.dumps({"first": first, "second": second, "two rounds": short}))
