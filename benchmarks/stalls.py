"""Whole commands on large mazes, whose cost should follow the record and not the maze.

python benchmarks/stalls.py [CASE...]. All the animals are simulated.
"""

import os
import sys
import tempfile
from pathlib import Path

import tomli_w
from measure import COMMAND, process


def star(n_arms):
    arms = [f"a{i}" for i in range(n_arms)]
    return maze(arms, [["J", arm] for arm in arms])


def grid(size):
    rows = [[f"r{r}c{c}" for c in range(size)] for r in range(size)]
    return maze([rows[0][0], rows[-1][-1]], [*rows, *map(list, zip(*rows, strict=True))])


def maze(feeders, edges):
    rewards = {"pay": [{"feeders": [feeders[1]]}]}
    return {"feeders": feeders, "edges": edges, "episode": "reward", "rewards": rewards}


# Each has a task, the sessions and routes of each subject, the subjects, and a command.
CASES = {
    "star": (star(71), 10, 50, 1, "fit"),
    "grid": (grid(4), 15, 100, 1, "fit"),
    "grid-search": (grid(4), 15, 100, 1, "search --quick"),
    "memory": (star(24), 15, 100, 1, "fit --model Paths@4.DRL"),
    "small": ("tmaze", 15, 100, 1, "fit"),
    "routes-x10": ("tmaze", 150, 100, 1, "fit"),
    "subjects-x10": ("tmaze", 15, 100, 10, "fit"),
}


def measure(task, sessions, routes, subjects, command):
    """Return a command's seconds, processor seconds and peak megabytes."""
    with tempfile.TemporaryDirectory() as folder:
        table, out = Path(folder, "visits.csv"), Path(folder, "out")
        if isinstance(task, dict):
            Path(folder, "maze.toml").write_text(tomli_w.dumps(task))
            task = Path(folder, "maze.toml")
        sizes = f"--sessions={sessions}", f"--routes={routes}", f"--subjects={subjects}"
        process(*COMMAND, "simulate", "--task", task, "--model=Turns.DRL", *sizes, "--out", table)
        before = os.times()
        seconds, peak = process(*COMMAND, *command.split(), table, "--task", task, "--out", out)
        return seconds, sum(os.times()[2:4]) - sum(before[2:4]), peak


if __name__ == "__main__":
    print("| case | command | seconds | processor seconds | MB |\n|---|---|---|---|---|")
    for name in sys.argv[1:] or CASES:
        figures = " | ".join(f"{figure:.0f}" for figure in measure(*CASES[name]))
        print(f"| {name} | `{CASES[name][-1]}` | {figures} |", flush=True)
