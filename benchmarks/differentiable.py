"""The yardstick for a sum of parts: one six-arm model in JAX, with `jit`, `scan` and `grad`.

    pip install jax
    python benchmarks/differentiable.py visits.csv   # six-arm rats; Linux pins it to one core

It is written apart from the engine, and for speed. All four tables lie in one small array, each
step touches only its own rows, the softmax and the biases are outside the scan, and records are
padded to a few lengths so that little is compiled.
"""

import os
import sys
import time

os.environ["XLA_FLAGS"] = "--xla_cpu_multi_thread_eigen=false intra_op_parallelism_threads=1"
# Idle BLAS threads spin between the steps of L-BFGS-B, and would be counted as work.
os.environ["OPENBLAS_NUM_THREADS"] = "1"

import jax
import jax.numpy as jnp
import numpy as np
from scipy.optimize import minimize

import cogmaze

jax.config.update("jax_enable_x64", True)

MODEL = "Paths@2.Q+Q@1+Q@place+habit@1+bias@place+bias@distance+bias@turn+bias@back"
N_WELLS, NO_WELL = 6, 6
PADDING = 128

# Three times (alpha, discount, decay, weight), the habit's weight and rate, and 11 biases.
BOUNDS = np.array(
    [(1e-6, 1), (0, 0.99), (0, 1), (0, 100)] * 3 + [(-10, 10), (1e-4, 1)] + [(-8, 8)] * 11
)
START = np.array([0.2, 0.5, 0.02, 1.0] * 3 + [1.0, 0.1] + [0.0] * 11)
# L-BFGS-B takes several times fewer steps when the parameters matter about equally.
SCALE = np.array([0.1, 0.3, 0.03, 1.0] * 3 + [1.0, 0.1] + [0.5] * 11)


def prepare(subject, task):
    """Return a rat's routes as arrays. It must have no irregular pieces."""
    wells = np.array([int(name) for name in task.maze.feeders])
    here, there = wells[subject.start], wells[subject.end]
    opens = np.diff(subject.session, prepend=-1) != 0
    before = np.where(opens, NO_WELL, np.roll(here, 1))

    # Rows of the table: 42 for memory 2, 6 for memory 1, 1 for places, and 6 for the habit.
    def rows(before, here):
        return np.column_stack([before * N_WELLS + here, 42 + here, 0 * here + 48, 49 + here])

    options = np.arange(N_WELLS)
    move = options - here[:, None]
    design = np.stack(
        [np.broadcast_to(options == well, move.shape) for well in range(1, N_WELLS)]
        + [np.abs(move) == distance for distance in range(2, N_WELLS)]
        + [~opens[:, None] & (move * (here - before)[:, None] < 0), options == before[:, None]],
        axis=2,
    )
    arrays = (
        *(rows(before, here), rows(here, there)[:, :3], move != 0, options == there[:, None]),
        *(subject.reward, ~np.roll(opens, -1), design.astype(float)),
    )
    padding = -len(here) % PADDING
    return [jnp.asarray(np.pad(a, [(0, padding)] + [(0, 0)] * (a.ndim - 1))) for a in arrays]


@jax.jit
@jax.value_and_grad
def loss(scaled, rows, next_rows, offered, chosen, reward, goes_on, design):
    parameters = scaled * SCALE
    alpha, discount, decay, weight = parameters[:12].reshape(3, 4).T
    weights, rate = jnp.append(weight, parameters[12]), parameters[13]
    # Each update is value * keep + gain, and all but the look-ahead is known beforehand.
    rates, fading = jnp.append(alpha, rate), jnp.append(decay, rate)
    picked = chosen[:, None] * rates[:, None]
    keep = 1 - picked - (offered & ~chosen)[:, None] * fading[:, None]
    target = jnp.column_stack([reward, reward, reward, jnp.ones_like(reward)])
    gain = picked * target[..., None]
    reach = picked[:, :3] * (goes_on[:, None] * discount)[..., None]
    shut = jnp.where(chosen, -1e9, 0.0)

    def step(table, inputs):
        rows, next_rows, keep, gain, reach, shut = inputs
        values = table.at[rows].get(mode="promise_in_bounds", unique_indices=True)
        ahead = table.at[next_rows].get(mode="promise_in_bounds", unique_indices=True) + shut
        looked = jnp.pad(reach * ahead.max(axis=1, keepdims=True), ((0, 1), (0, 0)))
        new = values * keep + gain + looked
        return table.at[rows].set(new, mode="promise_in_bounds", unique_indices=True), values

    inputs = rows, next_rows, keep, gain, reach, shut
    _, values = jax.lax.scan(step, jnp.zeros((55, N_WELLS)), inputs)
    preference = jnp.einsum("tpo,p->to", values, weights) + design @ parameters[14:]
    log_p = jax.nn.log_softmax(jnp.where(offered, preference, -1e9), axis=1)
    return -jnp.where(chosen, log_p, 0).sum()


def fit(arrays):
    """Return the log-likelihood that one start of L-BFGS-B reaches."""

    def objective(scaled):
        value, gradient = loss(scaled, *arrays)
        return float(value), np.asarray(gradient)

    bounds = BOUNDS / SCALE[:, None]
    return -minimize(objective, START / SCALE, jac=True, method="L-BFGS-B", bounds=bounds).fun


def compare(table):
    """Fit each rat both ways in turn, so that a drift in the machine's speed falls on both."""
    data = cogmaze.read_visits(table, "six-arm")
    cogmaze.estimate(cogmaze.read_visits(table, "six-arm").select([data.subjects[0].name]), MODEL)
    theirs, ours, lead = [], [], []
    for subject in data:
        arrays, alone = prepare(subject, data.task), data.select([subject.name])
        loss(START / SCALE, *arrays)  # compiling is not timed
        start = time.process_time()
        reached = fit(arrays)
        middle = time.process_time()
        lead.append(cogmaze.estimate(alone, MODEL, jobs=1)["log_likelihood"][0] - reached)
        theirs.append(middle - start)
        ours.append(time.process_time() - middle)
    theirs, ours, lead = np.mean(theirs), np.mean(ours), np.array(lead)
    print(f"JAX {theirs:.2f} s a rat, cogmaze {ours:.3f} s: {theirs / ours:.1f} times")
    print(
        f"Of {len(lead)} likelihoods, ours is lower by over 0.01 for {(lead < -0.01).sum()} and "
        f"higher for {(lead > 0.01).sum()}; its mean lead is {lead.mean():.2f}"
    )


if __name__ == "__main__":
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
    compare(sys.argv[1])
