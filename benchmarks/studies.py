"""Simulated studies with a known answer, which the calibration and the tests both use."""

import random

import animals
import pandas as pd
from agents import Habit, Q, Sum

import cogmaze

# For each task: what an animal must keep in mind to solve it, and the length of its training.
TASKS = {
    "bandit": ({}, {}),
    "ymaze": ({"cued": True}, {}),
    "tmaze": ({}, {}),
    "wtrack": ({"memory": 2}, {}),
    "six-arm": ({"memory": 2}, {}),
    "labyrinth": ({}, {"sessions": 1, "routes": 3500}),
}


SIX_ARM, TMAZE = {"sessions": 30, "routes": 55}, {"sessions": 25, "routes": 100}
# Weight, rate, discount and decay: the medians of each model's fits to the real rats of its maze.
TWO_PARTS = (
    ("six-arm", SIX_ARM, {"Q@2": (1.0, 0.32, 0.75, 0.011), "habit@1": (1.84, 0.15)}),
    ("six-arm", SIX_ARM, {"Q@2": (0.85, 0.46, 0.84, 0.023), "Q@place": (0.68, 0.25, 0.59, 0.018)}),
    ("six-arm", SIX_ARM, {"Q@1": (1.15, 0.17, 0.8, 0.013), "habit@distance": (1.46, 0.17)}),
    ("tmaze", TMAZE, {"Q@1": (0.63, 0.39, 0.86, 0.005), "habit@mirror": (2.1, 0.26)}),
)


def two_part_animals(task, length, parts, count):
    def make(name, weight, rate, *more):
        kind, view = name.split("@")
        rest = dict(zip(("discount", "decay"), more, strict=False))
        return (Q if kind == "Q" else Habit)(temperature=weight, alpha=rate, **rest), view

    agents = [Sum(parts=[make(name, *own) for name, own in parts.items()]) for _ in range(count)]
    waiting = iter(agents)
    table = animals.cohort(lambda _: next(waiting), task, count, "+".join(parts), **length)
    return cogmaze.read_visits(table, task), agents


def parts_of(best):
    """Return the parts in a row of `fits`, each with its view."""
    first = f"{best.rule}@{best.representation.partition('@')[2] or 1}"
    return {first, *best.terms.split("+")} - {""}


def study_of_conditions(task, seed, rate=1, temperature=1, vary=("alpha",)):
    """Return the fit of 12 animals whose parameters are multiplied so on alternate sessions."""
    reversals = {"bandit": animals.bandit(0.8, 0.2, reverse_every=35, logged=True)}
    reversals["ymaze"] = animals.ymaze(("lit", "dark"), 70)
    rng, tables, truths = random.Random(f"{task} {seed}"), [], []
    for i in range(12):
        usual = {"alpha": rng.uniform(0.08, 0.25), "temperature": rng.uniform(2, 5)}
        changed = {
            "alpha": rate * usual["alpha"],
            "temperature": temperature * usual["temperature"],
        }
        agent = Q(**TASKS[task][0], **usual, discount=0.3, decay=0.05)
        rows = animals.run(
            agent, task, rng.random(), 8, 80, reversals.get(task), {"a": usual, "b": changed}
        )
        tables.append(rows.assign(subject=f"s{i}", simulated="yes"))
        truths.append(changed["alpha"] - usual["alpha"])
    model = {"bandit": "Paths.Q", "ymaze": "Paths:cue.Q"}.get(task, "Paths@2.Q")
    data = cogmaze.read_visits(pd.concat(tables), task)
    return cogmaze.fit(data, model, vary=dict.fromkeys(vary, "drug"), quick=True), truths
