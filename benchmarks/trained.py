"""Simulated animals in the standard experiments, in plain Python that shares nothing with cogmaze.

Each function takes a random generator and returns one subject's rows, as a lab would log them.
"""

import math
import random
from collections import defaultdict

import pandas as pd
from agents import pick

ARMS = "12345678"
LEADS_TO = {("S", "right"): "E", ("S", "left"): "W", ("N", "right"): "W", ("N", "left"): "E"}


def cohort(animal, count, label, **design):
    return pd.DataFrame(
        {"subject": f"{label} {i + 1}", **row, "simulated": label}
        for i in range(count)
        for row in animal(random.Random(f"{label} {i}"), **design)
    )


def plus(rng, learns, probes=False):
    """Ten sessions of 20 trials, from both starts, paid by the rule that the animal can learn.

    With `probes` it is Packard and McGaugh's design instead: 14 days of four trials from the south,
    which either strategy solves, and an unpaid trial from the north after days 7 and 14.
    """
    alpha, temperature = rng.uniform(0.03, 0.3), rng.uniform(2, 6)
    value, side = defaultdict(float), rng.gauss(0, 0.3)
    rule = "east" if learns == "place" or probes else "right"
    for session in range(1, 15 if probes else 11):
        starts = ["S"] * 4 + ["N"] * (session % 7 == 0) if probes else rng.choices("SN", k=20)
        for trial, start in enumerate(starts, 1):
            keys = [LEADS_TO[start, t] if learns == "place" else t for t in ("left", "right")]
            i = pick(rng, [temperature * value[keys[0]], temperature * value[keys[1]] + side])
            arm, is_probe = LEADS_TO[start, ("left", "right")[i]], probes and start == "N"
            reward = int(not is_probe and (arm == "E" if rule == "east" else i == 1))
            value[keys[i]] += alpha * (reward - value[keys[i]])
            row = {"session": session, "trial": trial, "rule": "probe" if is_probe else rule}
            yield row | {"node": start, "reward": 0, "closed": "N" if start == "S" else "S"}
            yield row | {"node": arm, "reward": reward}


def radial(rng, remembers):
    """Twenty daily trials, each until all arms are found or 16 are entered.

    Every animal likes some arms, and to go one or two arms on. One that remembers comes to avoid
    the arms visited; its memory of each fades with every choice.
    """
    liking = {arm: rng.gauss(0, 0.3) for arm in ARMS}
    favourite_step, pull = rng.choice([1, 2, 6, 7]), rng.uniform(0, 2.5)
    aversion, rate, fading = rng.uniform(2, 5), rng.uniform(0.1, 0.5), rng.uniform(0, 0.1)
    for session in range(1, 21):
        strength, path = remembers * aversion * (1 - (1 - rate) ** session), []
        yield {"session": session, "trial": 1, "node": "start", "reward": 0}
        while len(path) < 16 and len(set(path)) < 8:
            arms = [arm for arm in ARMS if [arm] != path[-1:]]
            trace = {arm: (1 - fading) ** (len(path) - i) for i, arm in enumerate(path, 1)}
            onward = ARMS[(ARMS.index(path[-1]) + favourite_step) % 8] if path else None
            wishes = [liking[a] + pull * (a == onward) - strength * trace.get(a, 0) for a in arms]
            arm = arms[pick(rng, wishes)]
            yield {"session": session, "trial": 1, "node": arm, "reward": int(arm not in path)}
            path.append(arm)


def delayed_alternation(rng, uses_sample):
    """Twelve sessions of 12 trials. Every animal has a side bias, and tends to repeat itself.

    One that uses the sample learns the worth of going to the same arm or the other, but forgets
    the sample on up to 30% of trials. The other learns the worth of each arm.
    """
    alpha, temperature = rng.uniform(0.03, 0.3), rng.uniform(2, 6)
    side, sticks, forgets = rng.gauss(0, 0.5), rng.uniform(0, 0.5), rng.uniform(0, 0.3)
    value, last, arms = defaultdict(float), None, ("left", "right")
    for session in range(1, 13):
        for trial, sample in enumerate(rng.sample(arms * 6, 12), 1):
            recalls = uses_sample and rng.random() > forgets
            keys = [arm == sample if recalls else arm for arm in arms]
            wishes = [temperature * value[key] for key in keys]
            i = pick(rng, [w + side * k + sticks * (k == last) for k, w in enumerate(wishes)])
            reward, last = int(arms[i] != sample), i
            value[keys[i]] += alpha * (reward - value[keys[i]])
            row = {"sample": sample, "choice": arms[i], "reward": reward}
            yield {"session": session, "trial": trial} | row


def two_step(rng, planning, trials=201, has_habits=False):
    """Daw's task and hybrid, with a weight of `planning` on the model-based values.

    With `has_habits` its first choice also has a side bias, and follows a slow habit.
    """
    side, pull = (rng.gauss(0, 0.6), rng.uniform(1, 2.5)) if has_habits else (0, 0)
    habit = [0.0, 0.0]
    alpha, temperature = rng.uniform(0.3, 0.7), rng.uniform(4, 8)
    trace, sticks = rng.uniform(0.5, 1), rng.uniform(0, 0.8)
    chances = [[rng.uniform(0.25, 0.75) for _ in range(2)] for _ in range(2)]
    first, second, last = [0.0, 0.0], [[0.0, 0.0], [0.0, 0.0]], None
    for trial in range(1, trials + 1):
        planned = [0.7 * max(second[a]) + 0.3 * max(second[1 - a]) for a in (0, 1)]
        mixed = [planning * planned[a] + (1 - planning) * first[a] for a in (0, 1)]
        blind = [sticks * (a == last) + pull * habit[a] + side * a for a in (0, 1)]
        a = last = pick(rng, [temperature * mixed[a] + blind[a] for a in (0, 1)])
        habit = [each + 0.05 * ((i == a) - each) for i, each in enumerate(habit)]
        state = a if rng.random() < 0.7 else 1 - a
        b = pick(rng, [temperature * value for value in second[state]])
        reward = int(rng.random() < chances[state][b])
        error = reward - second[state][b]
        first[a] += alpha * (second[state][b] - first[a] + trace * error)
        second[state][b] += alpha * error
        row = {"choice1": a + 1, "state2": "BC"[state], "choice2": b + 1, "reward": reward}
        yield {"session": 1, "trial": trial} | row
        chances = [[_reflect(p + rng.gauss(0, 0.025)) for p in pair] for pair in chances]


def _reflect(chance):
    return 0.75 - math.fabs(0.5 - math.fabs(chance - 0.25))
