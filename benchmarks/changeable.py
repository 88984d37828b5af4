"""Simulated animals that are steady, drift, or move between two states, all in plain Python."""

import math
import random
from dataclasses import dataclass, field
from functools import partial

import animals
import claimed
import numpy as np
from agents import Greedy, Habit, Q, Reinforce, Sum, pick

STAY = 0.98


@dataclass(kw_only=True)
class TwoMinded(Sum):
    """Its parts have other `weights` in each of two states, which last 50 routes on average.

    It notes the state of each route, and the route's probability in either.
    """

    weights: tuple
    states: list = field(default_factory=list)
    emissions: list = field(default_factory=list)

    def choose(self, rng, moment, actions):
        if len(moment.passed) == 1:
            last = self.states[-1] if self.states else rng.randrange(2)
            self.states.append(last if rng.random() < STAY else 1 - last)
            self.emissions.append([1.0, 1.0])
        preferences = []
        for weights in self.weights:
            for (part, _), weight in zip(self.parts, weights, strict=True):
                part.temperature = weight
            preferences.append([self.preference(rng, moment, action) for action in actions])
        chosen = pick(rng, preferences[self.states[-1]])
        for state, own in enumerate(preferences):
            self.emissions[-1][state] *= math.exp(own[chosen]) / sum(map(math.exp, own))
        return actions[chosen]

    def infer(self):
        """Return the true model's log-likelihood, and its likeliest state at each route."""
        moves, emissions = np.array([[STAY, 1 - STAY], [1 - STAY, STAY]]), np.array(self.emissions)
        forward, total = [np.full(2, 0.5)], 0.0
        for emission in emissions:
            joint = forward[-1] @ moves * emission
            forward.append(joint / joint.sum())
            total += math.log(joint.sum())
        backward = [np.ones(2)]
        for emission in emissions[:0:-1]:
            onward = moves @ (emission * backward[-1])
            backward.append(onward / onward.sum())
        return total, (np.array(forward[1:]) * backward[::-1]).argmax(axis=1)


def learner(rng):
    return Q(**claimed.rates(rng) | {"discount": 0, "alpha": rng.uniform(0.15, 0.5)})


def with_habit(view, rng):
    habit = Habit(alpha=rng.uniform(0.03, 0.5), temperature=rng.uniform(0.8, 2.2))
    return Sum(parts=[(Q(**claimed.rates(rng)), view), (habit, "1")])


def unlike_any_candidate(rng):
    if rng.random() < 0.5:
        return Reinforce(alpha=rng.uniform(0.03, 0.1), temperature=rng.uniform(1, 3))
    return Greedy(**claimed.rates(rng) | {"temperature": rng.uniform(3, 6)})


def drifting(rng, **more):
    drifts = rng.choice(["temperature", "alpha"])
    return claimed.Drifting(drifts=drifts, **claimed.rates(rng) | more)


def engaged_or_not(view, rng):
    own = claimed.rates(rng)
    weights = (rng.uniform(4, 7),), (rng.uniform(0, 1.2),)
    return TwoMinded(parts=[(Q(**own), view)], weights=weights)


def values_or_habit(rng):
    parts = [(learner(rng), "1"), (Habit(alpha=rng.uniform(0.2, 0.6), temperature=0), "1")]
    weights = (rng.uniform(5, 9), 0.5), (rng.uniform(0, 1), rng.uniform(-2.5, -0.5))
    return TwoMinded(parts=parts, weights=weights)


MAZE = {"sessions": 8, "routes": 100}
BANDIT = {"sessions": 8, "routes": 200, "pay": animals.bandit(0.8, 0.2, reverse_every=45)}
LONG_MAZE, LONG_BANDIT = {"sessions": 12, "routes": 150}, BANDIT | {"sessions": 15}
# The truth, the task, the experiment, and how an agent is made.
KINDS = {
    "a candidate": ("steady", "tmaze", MAZE, claimed.candidate),
    "a bandit learner": ("steady", "bandit", BANDIT, learner),
    "a bandit learner with a habit": ("steady", "bandit", BANDIT, partial(with_habit, "1")),
    "an alternator with a habit": ("steady", "wtrack", MAZE, partial(with_habit, "2")),
    "a habit by outcome": ("steady", "tmaze", MAZE, claimed.KINDS["a habit by outcome"][2]),
    "unlike any candidate": ("steady", "bandit", BANDIT, unlike_any_candidate),
    "drifting, in a maze": ("drifts", "tmaze", MAZE, drifting),
    "drifting, in a bandit": ("drifts", "bandit", BANDIT, partial(drifting, discount=0)),
    "engaged or not, in a maze": ("states", "wtrack", LONG_MAZE, partial(engaged_or_not, "2")),
    "engaged or not, in a bandit": ("states", "bandit", LONG_BANDIT, partial(engaged_or_not, "1")),
    "values or alternation": ("states", "bandit", BANDIT, values_or_habit),
}


def animal(kind, seed):
    """Return one simulated animal's agent, task and table."""
    _, task, experiment, make = KINDS[kind]
    agent = make(random.Random(f"{kind} {seed} traits"))
    return (
        agent,
        task,
        animals.run(agent, task, f"{kind} {seed}", **experiment).assign(simulated="yes"),
    )
