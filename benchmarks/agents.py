"""Agents in plain Python, for checking cogmaze against code that shares none of its own."""

import math
from collections import defaultdict
from dataclasses import dataclass, field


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
    """It decides at feeders alone, or with `turns` at every junction. This one picks at random.

    `turns` may also be a set of approaches, such as "A>B".
    """

    turns: bool | frozenset = False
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
    """Several learners, each with the name of its view.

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


@dataclass
class Switcher:
    """Both agents learn from every route. The second chooses `after` so many sessions."""

    both: tuple
    after: int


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
