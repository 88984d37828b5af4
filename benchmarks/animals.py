"""Simulated animals in plain Python, for checking cogmaze against code that shares none of its own.

Only the list of a maze's routes is borrowed. Reward rules and agents are written out here.
"""

import math
import random
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import pairwise

import pandas as pd

import cogmaze


@dataclass
class Moment:
    """What an agent knows: this session's feeders, the nodes since the last, and the cue."""

    feeders: list
    passed: tuple
    cue: str = ""


def pick(rng, preferences):
    top = max(preferences)
    return rng.choices(range(len(preferences)), [math.exp(p - top) for p in preferences])[0]


@dataclass(kw_only=True)
class Agent:
    """It decides at feeders alone, or with `turns` at every junction. This one picks at random."""

    turns: bool = False
    memory: int = 1
    cued: bool = False
    value: dict = field(default_factory=lambda: defaultdict(float))

    def state(self, moment):
        return tuple(moment.feeders[-self.memory :]), moment.passed, moment.cue * self.cued

    def preference(self, rng, moment, action):
        return 0.0

    def choose(self, rng, moment, actions):
        return actions[pick(rng, [self.preference(rng, moment, action) for action in actions])]

    def learn(self, pair, offered, reward, duration, ahead, ends_episode):
        """`offered` and `ahead` are the (state, action) pairs on offer now, and next."""

    def end_session(self):
        pass


@dataclass(kw_only=True)
class Learner(Agent):
    alpha: float
    temperature: float

    def preference(self, rng, moment, action):
        return self.temperature * self.value[self.state(moment), action]

    def best(self, pairs):
        return max((self.value[pair] for pair in pairs), default=0.0)


@dataclass(kw_only=True)
class Q(Learner):
    discount: float = 0.0
    decay: float = 0.0

    def learn(self, pair, offered, reward, duration, ahead, ends_episode):
        self.value[pair] += self.alpha * (
            reward + self.discount * self.best(ahead) - self.value[pair]
        )
        for other in offered:
            self.value[other] *= 1 - self.decay * (other != pair)


@dataclass(kw_only=True)
class DRL(Learner):
    beta: float = 0.0
    lambda_: float = 0.0
    trace: dict = field(default_factory=dict)

    def learn(self, pair, offered, reward, duration, ahead, ends_episode):
        discount = math.exp(-self.beta * duration)
        error = discount * (reward + self.best([] if ends_episode else ahead)) - self.value[pair]
        self.trace[pair] = self.trace.get(pair, 0) + 1
        for each, trace in self.trace.items():
            self.value[each] += self.alpha * error * trace
            self.trace[each] = trace * self.lambda_ * discount
        if ends_episode:
            self.trace = {}


@dataclass(kw_only=True)
class CoACA(Learner):
    gamma: float
    temperature: float = 1.0
    taken: list = field(default_factory=list)

    def learn(self, pair, offered, reward, duration, ahead, ends_episode):
        self.taken.append((pair, reward, duration))
        if ends_episode:
            rate = sum(r for _, r, _ in self.taken) / sum(d for _, _, d in self.taken)
            for each, _, spent in self.taken:
                self.value[each] += self.alpha * rate * spent
            self.taken = []

    def end_session(self):
        for pair in self.value:
            self.value[pair] *= self.gamma


@dataclass(kw_only=True)
class Reinforce(Learner):
    """A policy-gradient learner with a running baseline. No candidate is like it."""

    baseline: float = 0.0

    def learn(self, pair, offered, reward, duration, ahead, ends_episode):
        top = self.best(offered)
        odds = {each: math.exp(self.temperature * (self.value[each] - top)) for each in offered}
        for each in offered:
            surprise = (each == pair) - odds[each] / sum(odds.values())
            self.value[each] += self.alpha * (reward - self.baseline) * surprise
        self.baseline += 0.05 * (reward - self.baseline)


@dataclass(kw_only=True)
class Greedy(Q):
    """It takes the best option, but for a share of choices. No candidate is like it."""

    def choose(self, rng, moment, actions):
        if rng.random() < 1 / self.temperature:
            return rng.choice(actions)
        return max(actions, key=lambda a: (self.value[self.state(moment), a], rng.random()))


@dataclass(kw_only=True)
class Habit(Learner):
    """It repeats itself, or with a negative temperature alternates, whatever comes of it."""

    def learn(self, pair, offered, reward, duration, ahead, ends_episode):
        for each in offered:
            self.value[each] += self.alpha * ((each == pair) - self.value[each])


@dataclass(kw_only=True)
class Fixed(Agent):
    """Its preferences are drawn once. With `drift` they wander, as no candidate's do."""

    spread: float = 1.0
    drift: float = 0.0

    def preference(self, rng, moment, action):
        pair = self.state(moment), action
        before = self.value[pair] if pair in self.value else rng.gauss(0, self.spread)
        self.value[pair] = math.sqrt(1 - self.drift**2) * before + rng.gauss(
            0, self.drift * self.spread
        )
        return self.value[pair]


@dataclass(kw_only=True)
class Onward(Agent):
    """It only avoids going back to the feeder that it came from."""

    aversion: float = 2.0

    def preference(self, rng, moment, action):
        return -self.aversion * (moment.feeders[-2:-1] == [action[-1]])


@dataclass(kw_only=True)
class Sum(Agent):
    """Several learners, each with a view: a function of the feeders, the nodes passed and an action.

    `loss` is how badly it would have predicted itself, which no other model can hope to beat.
    """

    parts: list
    memory: int = 2
    loss: float = 0.0

    def preference(self, rng, moment, action):
        pair = self.state(moment), action
        return sum(part.temperature * part.value[_entry(view, pair)] for part, view in self.parts)

    def choose(self, rng, moment, actions):
        action = super().choose(rng, moment, actions)
        total = sum(math.exp(self.preference(rng, moment, each)) for each in actions)
        self.loss += math.log(total) - self.preference(rng, moment, action)
        return action

    def learn(self, pair, offered, reward, duration, ahead, ends_episode):
        for part, view in self.parts:
            now, then = ({_entry(view, each) for each in pairs} for pairs in (offered, ahead))
            part.learn(_entry(view, pair), now, reward, duration, then, ends_episode)


def _entry(view, pair):
    (feeders, passed, _), action = pair
    return VIEWS[view](feeders, passed, action)


OPPOSITE = {"LF": "RF", "RF": "LF"}
VIEWS = {
    "1": lambda feeders, passed, action: (passed, action),
    "2": lambda feeders, passed, action: (feeders, passed, action),
    "place": lambda feeders, passed, action: action[-1],
    "distance": lambda feeders, passed, action: abs(int(action[-1]) - int(passed[0])),
    "mirror": lambda feeders, passed, action: min(
        passed + action, tuple(OPPOSITE.get(node, node) for node in passed + action)
    ),
}


def alternation(centre, outer):
    def pay(rng, feeders, route, trial):
        last_outer = [well for well in feeders if well in outer][-1:]
        if route[-1] == centre:
            return 1, {}
        return int(route[0] == centre and route[-1] in outer and [route[-1]] != last_outer), {}

    return pay


def bandit(left=0.7, right=0.3, amounts=(1, 1), miss=0, reverse_every=None, logged=False):
    def pay(rng, feeders, route, trial):
        is_reversed = reverse_every and trial["number"] // reverse_every % 2
        chances, side = (right, left) if is_reversed else (left, right), int(route[1] == "right")
        columns = dict(zip(("p_left", "p_right"), chances, strict=True)) if logged else {}
        return amounts[side] if rng.random() < chances[side] else miss, columns

    return pay


def ymaze(rules=("lit",), every=200):
    def pay(rng, feeders, route, trial):
        rule = rules[trial["number"] // every % len(rules)]
        is_right = {"lit": route[1] == trial["cue"], "dark": route[1] != trial["cue"]}
        return int(is_right.get(rule, route[1] == rule)), {"rule": rule}

    return pay


PAY = {
    "tmaze": lambda rng, feeders, route, trial: (
        int(route[1:3] == ("A", "B") and route[0] != route[3]),
        {},
    ),
    "wtrack": alternation("1", ("0", "2")),
    "six-arm": alternation("2", ("1", "3")),
    "labyrinth": lambda rng, feeders, route, trial: (
        int(route[-1] == "116" and rng.random() < 0.5),
        {},
    ),
    "ymaze": ymaze(),
    "bandit": bandit(),
}
START = {"tmaze": "LF", "wtrack": "1", "six-arm": "2", "labyrinth": "127"}


def run(agent, task, seed, sessions=6, routes=100, pay=None):
    """Return the rows that a lab would log for one animal in a built-in task."""
    rng, pay, rows = random.Random(seed), pay or PAY[task], []
    is_trials, options = task not in START, _list_options(task, agent.turns)
    for session in range(sessions):
        moment = Moment([START.get(task, "start")], (START.get(task, "start"),), _cue(rng, task))
        rows += [] if is_trials else [{"session": session, "node": moment.passed[0], "reward": 0}]
        for number in range(routes):
            trial, arrived = {"number": session * routes + number, "cue": moment.cue}, False
            while not arrived:
                state, actions = agent.state(moment), options[moment.passed]
                action = agent.choose(rng, moment, actions)
                times = [
                    1.0 if is_trials else round(rng.lognormvariate(0.4, 0.3), 3) for _ in action
                ]
                route, reward, columns, over = moment.passed + action, 0, {}, False
                moment.passed = route
                if arrived := route not in options:
                    reward, columns = pay(rng, moment.feeders, route, trial)
                    came_home = route[-1] == moment.feeders[0] != route[0]
                    over = (
                        is_trials
                        or number + 1 == routes
                        or (reward > 0 if task == "labyrinth" else came_home)
                    )
                    moment = Moment([*moment.feeders, route[-1]], route[-1:], _cue(rng, task))
                is_last = arrived and (is_trials or number + 1 == routes)
                ahead = (
                    [] if is_last else [(agent.state(moment), a) for a in options[moment.passed]]
                )
                agent.learn(
                    (state, action), [(state, a) for a in actions], reward, sum(times), ahead, over
                )
                if is_trials:
                    light = {"light": trial["cue"]} if trial["cue"] else {}
                    rows.append(
                        {"session": session, "choice": route[1], "reward": reward} | light | columns
                    )
                else:
                    rows += [
                        {"session": session, "node": n, "duration": t, "reward": 0}
                        for n, t in zip(action, times, strict=True)
                    ]
                    rows[-1]["reward"] = reward
        agent.end_session()
    return pd.DataFrame(rows)


def cohort(make_agent, task, count, seed=0, name="s", **experiment):
    """Return one table of several animals. `make_agent` takes a source of random numbers."""
    tables = (
        run(
            make_agent(random.Random(f"{name} {seed} {i} traits")),
            task,
            f"{name} {seed} {i}",
            **experiment,
        ).assign(subject=f"{name}{i}", group=name, simulated="yes")
        for i in range(count)
    )
    return pd.concat(tables, ignore_index=True)


def _cue(rng, task):
    return rng.choice(["left", "right"]) if task == "ymaze" else ""


def _list_options(task, turns):
    """Return, for the nodes passed at each decision, the nodes that each option goes on to."""
    routes, options = cogmaze.load_task(task).maze.routes, defaultdict(dict)
    ways_on = defaultdict(set)
    for route in routes:
        for before, node, after in zip(route, route[1:], route[2:], strict=False):
            ways_on[before, node].add(after)
    for route in routes:
        cuts = [
            i for i in range(1, len(route) - 1) if turns and len(ways_on[route[i - 1 : i + 1]]) > 1
        ]
        for a, b in pairwise([0, *cuts, len(route) - 1]):
            options[route[: a + 1]][route[a + 1 : b + 1]] = None
    return {passed: list(actions) for passed, actions in options.items()}
