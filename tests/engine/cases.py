"""Logs and models, each made twice over: for the engine, and for the plain version."""

import itertools
import math
from dataclasses import dataclass, field
from functools import cache, partial

import numpy as np
import oracle
import pytest
from helpers import ACTOR_CRITIC, ARL, subject_from, task_from

from cogmaze.analysis.timecourse import Timecourse
from cogmaze.engine.experiment import copy_experiment
from cogmaze.models.catalogue import Catalogue
from cogmaze.rules.library import gather
from cogmaze.task.representation import represent, state_view

RULES = ("CoACA", "DRL", "Q", "GainLoss", "WSLS", "habit", "ARL")
FEATURES = (*range(6), "place", "segment", "mirror", "turn", "distance", "back", "visited", "won")
EPISODES = ("return", "route", "reward", "session")
PLAIN = {name: getattr(oracle, name) for name in {*RULES, "SR", "Plan", "ActorCritic"} - {"habit"}}
PLAIN["habit"] = oracle.Habit
SIX_ARM = task_from("""
    base = "six-arm"
    mirror = [["0", "5"], ["1", "4"], ["2", "3"], ["J1", "J4"], ["J2", "J3"]]
""")


@cache
def trial_task(episode="route"):
    return task_from(f"""
        episode = "{episode}"
        mirror = [["left", "right"]]
        trials = {{ options = ["left", "up", "right"], cue = "light", cues = ["on", "off"] }}
        positions = {{ start = [0, 0], left = [-1, 0], up = [0, 2], right = [1, 0] }}
        rewards.pay = [
            {{ route = "left", probability = 0.7 }}, {{ route = "up", when = {{ light = "on" }} }}
        ]
    """)


@cache
def catalogue_of(task, *sources):
    return Catalogue(task, gather([ARL, ACTOR_CRITIC, *sources]), ["odour", "dose"])


def random_log(task, rng, lengths=(14, 0, 9, 12), durations=(0, 0.1, 1, 2.5), block=None):
    """Return sessions of routes, among U-turns, lost tracks, loose ends and missed trials.

    With `block`, learning starts afresh after every so many rows.
    """
    number = itertools.count()

    def pick(items):
        return items[rng.integers(len(items))]

    def row(node):
        cells = {"odour": pick(["mint", "rose"]), "dose": pick(["0", "0.5", "2"])}
        cells |= {"light": pick(task.cues)} if task.cues else {}
        cells |= {"fresh": str(next(number) // block % 2)} if block else {}
        return node, pick(durations), pick([0, 0, 0, 1, 1, 3, -1]), cells

    maze, sessions = task.maze, []
    for length in lengths:
        if task.file.trials:
            options = [*task.file.trials.options * 2, None]
            sessions.append([row(pick(options)) for _ in range(length + 1)])
            continue
        # Keeping to a few routes brings long histories round again.
        nodes, usual = [pick(maze.nodes)], {}
        for _ in range(length):
            here = nodes[-1]
            routes = [route for route in maze.routes if route[0] == here]
            if routes and rng.integers(8):
                nodes += pick([usual.setdefault(here, pick(routes)), pick(routes)])[1:]
            elif here == "?":
                nodes.append(pick(maze.nodes))
            else:
                near = [node for node in maze.nodes if maze.are_neighbours(node, here)]
                nodes.append(pick([*near, "?"]))
        sessions.append([row(node) for node in nodes])
    return sessions


def log_of(task, subject):
    """Write out a simulated subject, which has nothing but routes."""
    sessions, durations = [[] for _ in subject.sessions], iter(subject.edge_duration.tolist())
    columns = {name: subject.column(task, name) for name in subject.column_names(task)}
    for i, (session, route) in enumerate(zip(subject.session, subject.route, strict=True)):
        cells = {name: labels[codes[i]] for name, (codes, labels) in columns.items()}
        cells["trial"] = str(subject.episode[i] * task.is_carried)
        cells["fresh"] = str(subject.fresh[i])
        cells["forced"] = str(int(subject.unscored[i]))
        cells["closed"] = " ".join(task.maze.nodes[n] for n in subject.layouts[subject.layout[i]])
        first, *middle, last = task.maze.routes[route]
        rows, reward = sessions[session], float(subject.reward[i])
        if task.file.trials:
            rows.append((middle[0], next(durations) + next(durations), reward, cells))
            continue
        if rows and rows[-1][3]["trial"] == cells["trial"]:
            assert rows[-1][0] == first
            rows[-1][3]["closed"] = cells["closed"]
        else:
            rows.append((first, 0, 0, dict(cells)))
        rows += [(node, next(durations), 0, dict(cells)) for node in middle]
        rows.append((last, next(durations), reward, cells))
    return sessions


def spell(task, feature, level):
    """Write one of the plain version's levels as it stands in a bias's name."""
    match feature:
        case 0:
            return "-".join(level[0] + level[1][1:])
        case int():
            (feeders, passed), action = level
            return "-".join(feeders[:-1] + passed + action[1:])
        case "segment":
            return "-".join(level)
        case "mirror":
            passed, action = min(level, key=lambda w: [task.maze.index[n] for n in sum(w, ())])
            return "-".join(passed) + "_" + "-".join(action[1:])
    return level


@dataclass(frozen=True)
class Term:
    """A part as it is written. With no view it has the first rule's, or a bias has its own."""

    kind: str
    view: tuple = ()
    cued: bool = False
    number: str = ""

    @property
    def suffix(self):
        return "@" * bool(self.view) + ",".join(map(str, self.view)) + ":cue" * self.cued

    @property
    def label(self):
        return self.kind + self.number + self.suffix


@dataclass
class Case:
    """A model. The view of the first of its `terms` is the one after the map."""

    task: object
    places: frozenset
    terms: list
    sources: tuple = ()
    plain_rules: dict = field(default_factory=dict)
    plain_features: dict = field(default_factory=dict)

    def __post_init__(self):
        first, *others = self.terms
        map_name = represent(self.task, self.places, state_view(self.task)).name
        name = "+".join([f"{map_name}{first.suffix}.{first.kind}", *(t.label for t in others)])
        self.model = catalogue_of(self.task, *self.sources).model(name)

    def values_for(self, subject, rng, extremes=False):
        """Return values at which every part matters, or else some at their very bounds."""
        values = {}
        for name in self.model.likelihood(subject).replay.parameters:
            p = self.model.parameters.get(name) or self.model.bias_parameter(name)
            high = 0.1 if name.endswith("_eta") or name == "eta" else min(p.high, 2)
            values[name] = rng.uniform(max(p.low, -2), high)
            if extremes and rng.integers(3) == 0:
                values[name] = rng.choice([p.low, p.high, p.default])
        return values

    def animal(self, values):
        world, (first, *others) = oracle.World(self.task, self.places), self.terms
        kinds, rules, parts = [term.kind for term in others], PLAIN | self.plain_rules, []
        for term in self.terms:
            usual = Term("", (1,)) if term.kind == "bias" else first
            cued = term.cued or (usual.cued and not term.view)
            view = (*(term.view or usual.view or (1,)), *["light"] * cued)
            seen = tuple(self.plain_features.get(feature, feature) for feature in view)
            if term.kind == "bias":
                parts.append(
                    oracle.Bias(world, seen, levels=partial(self._bias, values, term, view))
                )
            elif term.kind in rules:
                prefix = "" if term is first else f"{term.label}_"
                own = {n.removeprefix(prefix): v for n, v in values.items() if n.startswith(prefix)}
                if term is first:
                    own["weight"] = own["inverse_temperature"]
                    own["forget"] = values.get("forget_factor", 1)
                    own["carry"] = "carry" in kinds and term.kind not in ("Q", "GainLoss")
                parts.append(rules[term.kind](world, seen, **own))
        return oracle.Animal(world, parts, values.get("lapse", 0))

    def _bias(self, values, term, view, entry):
        words = (spell(self.task, *pair) for pair in zip(view, entry, strict=True))
        return values.get(f"{term.label}_{','.join(map(str, words))}", 0)

    def check_replay(self, sessions, values):
        """Compare the likelihood, in all and by route, and the tables of routes and choices."""
        subject, animal = subject_from(self.task, sessions), self.animal(values)
        expected, likelihood = animal.log_likelihood(sessions), self.model.likelihood(subject)
        row = likelihood.row(values)
        if animal.largest > 1e6:
            # Values that have run away differ by rounding alone, once the softmax subtracts them.
            assert likelihood.total(row)[0] <= 0
            return animal
        close = partial(np.testing.assert_allclose, rtol=1e-8, atol=1e-9 + 1e-11 * animal.largest)
        close(likelihood.total(row), [expected])
        close(likelihood.by_route(row)[0], animal.by_route)
        course = Timecourse(self.model, values, subject)
        close(course.routes["entropy"], animal.entropies)
        choices = course.choices
        scored = [math.nan if s.is_forced else s.probabilities[s.action] for s in animal.steps]
        close(choices["probability"], scored)
        keeping = [t for t in self.terms if t.kind in PLAIN | self.plain_rules or t.kind == "bias"]
        for term, errors in zip(keeping, zip(*animal.errors, strict=True), strict=True):
            if term.kind != "bias":
                column = ("" if term is self.terms[0] else f"{term.label}_") + "prediction_error"
                close(choices[column], [math.nan if e is None else e for e in errors])
        return animal

    def check_simulation(self, experiment, values, seed):
        """Given the same random numbers, the plain version must make the same choices."""
        simulator, animal = self.model.simulator(values, experiment), self.animal(values)
        draws, subject = simulator.run(seed).draws, simulator.subject(seed)
        animal.log_likelihood(log_of(self.task, subject))
        route = depth = 0
        for step in animal.steps if animal.largest < 1e6 else ():
            rank = list(step.probabilities).index(step.action)
            below = sum(list(step.probabilities.values())[:rank])
            above = below + step.probabilities[step.action]
            assert step.is_forced or below - 1e-7 <= draws[route, 2 + 2 * depth] <= above + 1e-7
            route, depth = (route + 1, 0) if step.ends_route else (route, depth + 1)
        assert [s.ends_episode for s in animal.steps if s.ends_route] == list(subject.ends_episode)
        return subject

    def check(self, seed, **log):
        """Compare the two versions on a random log, and then in a copy of its experiment."""
        rng = np.random.default_rng(seed)
        sessions = random_log(self.task, rng, **log)
        subject = subject_from(self.task, sessions)
        values = self.values_for(subject, rng)
        animal = self.check_replay(sessions, values)
        assert animal.largest < 1e6
        self.check_simulation(copy_experiment(self.task, subject), values, seed)
        return animal


def total(model, subject, values=()):
    likelihood = model.likelihood(subject)
    return likelihood.total(likelihood.row(dict(values)))[0]


def exactly(number):
    return pytest.approx(number, rel=1e-10)
