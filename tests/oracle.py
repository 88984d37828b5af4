"""The method, slowly and plainly, with names and dictionaries. It shares no code with the engine.

A log is a list of sessions. In a maze, a session is a list of (node, duration, reward), without
repeats or skipped junctions. In a task of trials it is a list of (choice, duration, reward), with
None for a missed choice. Any row may end with a dictionary of its other columns,
among which `trial`, `closed` and `forced` are then given on every row. Wherever a column
`fresh` changes, all that was learnt starts afresh.
"""

import math
from collections import defaultdict
from copy import deepcopy
from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np


@dataclass
class Piece:
    nodes: tuple
    durations: list
    rewards: list
    cells: dict
    is_route: bool
    ends_episode: bool = False
    shut: frozenset = frozenset()
    is_put: bool = False


def is_carried(task):
    return bool(task.file.goals or task.file.carried)


def shut_by(cells):
    return frozenset(cells.get("closed", "none").split()) - {"none"}


def cut_session(task, rows):
    rows = [(*row, {})[:4] for row in rows]
    trials = [[]]
    for before, row in zip([None, *rows], rows, strict=False):
        is_new = before and before[3].get("trial") != row[3].get("trial")
        if before and (before[0] in task.file.goals or (is_carried(task) and is_new)):
            trials.append([])
        trials[-1].append(row)
    return [piece for trial in trials for piece in cut_trial(task, trial)]


def cut_trial(task, rows):
    """Cut the rows from where the animal was put to where it was taken out."""
    if task.file.trials:
        pieces = [
            Piece(
                ("start", choice or "?", "start"),
                [time, 0],
                [0, pay],
                cells,
                bool(choice),
                shut=shut_by(cells),
            )
            for choice, time, pay, cells in rows
        ]
    else:
        feeders = [i for i, row in enumerate(rows) if row[0] in task.maze.feeders]
        pieces = []
        for a, b in zip(feeders, [*feeders[1:], len(rows) - 1], strict=False):
            nodes, times, pays, cells = zip(*rows[a : b + 1], strict=True)
            if b > a:
                is_route = nodes in task.maze.routes
                pieces.append(
                    Piece(nodes, times[1:], pays[1:], cells[-1], is_route, shut=shut_by(cells[0]))
                )
    home, has_left = None, False
    for piece in pieces:
        piece.is_put = piece is pieces[0]
        home = home or piece.nodes[0]
        piece.ends_episode = {
            "return": has_left and piece.nodes[-1] == home,
            "route": True,
            "reward": sum(piece.rewards) > 0,
            "session": False,
            "trial": False,
        }[task.episode] or piece is pieces[-1]
        has_left = not piece.ends_episode and (has_left or piece.nodes[-1] != home)
    return pieces


@dataclass(frozen=True)
class Moment:
    """All that an animal knows at a decision."""

    feeders: tuple
    passed: tuple
    cells: dict
    previous: tuple | None = None
    visited: frozenset = frozenset()
    won: str = "none"
    shut: frozenset = frozenset()
    earned: float = 0.0


class World:
    """A task under one map: what is on offer, and how each feature sees it."""

    def __init__(self, task, places):
        self.task, self.places, self.known_options = task, places, {}

    def next_action(self, route, i):
        j, last = i + 1, len(route) - 1 - (route[-2] in self.task.file.chance)
        while j < last and (route[j - 1], route[j]) not in self.places:
            j += 1
        return route[i : j + 1]

    def routes_on(self, passed):
        return [route for route in self.task.maze.routes if route[: len(passed)] == passed]

    def actions(self, passed, shut=frozenset()):
        if (passed, shut) not in self.known_options:
            routes = [route for route in self.routes_on(passed) if not shut & set(route[1:])]
            actions = dict.fromkeys(self.next_action(r, len(passed) - 1) for r in routes)
            self.known_options[passed, shut] = list(actions)
        return self.known_options[passed, shut]

    def options(self, moment):
        return self.actions(moment.passed, moment.shut)

    def ends_route(self, action):
        return action[-1] in (*self.task.maze.feeders, *self.task.file.chance)

    def within_route(self, moment, action):
        passed, visited = moment.passed + action[1:], moment.visited | set(action)
        return replace(moment, passed=passed, previous=action, visited=visited)

    def end(self, action):
        return action[1] if self.task.file.trials else action[-1]

    def displacement(self, action):
        (x0, y0), (x1, y1) = (self.task.positions[node] for node in (action[0], self.end(action)))
        return x1 - x0, y1 - y0

    def turn(self, previous, action):
        if previous is None:
            return "none"
        (ax, ay), (bx, by) = self.displacement(previous), self.displacement(action)
        if (ax, ay) == (0, 0) or (bx, by) == (0, 0):
            return "none"
        angle = math.degrees(math.atan2(ax * by - ay * bx, ax * bx + ay * by))
        if abs(angle) < 45 - 1e-9:
            return "ahead"
        if abs(angle) > 135 + 1e-9:
            return "back"
        return "left" if angle > 0 else "right"

    def state(self, memory, moment):
        return (moment.feeders[-memory:], moment.passed) if memory else moment.passed[-2:]

    def level(self, feature, moment, action):
        """A feature is a memory, a name, or a function of the moment and the action."""
        match feature:
            case int():
                return self.state(feature, moment), action
            case "place":
                return self.end(action)
            case "segment":
                return action
            case "mirror":
                own, other = (moment.passed, action), self.task.mirror
                return frozenset([own, tuple(tuple(other.get(n, n) for n in w) for w in own)])
            case "turn":
                return self.turn(moment.previous, action)
            case "distance":
                return f"{math.hypot(*self.displacement(action)):.3g}"
            case "back":
                return "yes" if moment.previous and self.end(action) == moment.previous[0] else "no"
            case "visited":
                return "yes" if self.end(action) in moment.visited else "no"
            case "won":
                return moment.won
            case str():
                return moment.cells[feature]
        return feature(moment, action)

    def entry(self, view, moment, action):
        return tuple(self.level(feature, moment, action) for feature in view)


@dataclass
class Step:
    """A choice that has been made. `next` is None at the end of a session."""

    moment: Moment
    action: tuple
    probabilities: dict
    duration: float
    reward: float
    next: Moment | None
    ends_route: bool
    ends_episode: bool
    reached: str
    is_forced: bool


class Values(dict):
    """A part's value for each entry. One that has not been met yet has the part's `unmet`."""

    def __init__(self, part):
        self.part = part

    def __missing__(self, entry):
        return self.setdefault(entry, self.part.unmet)


class Part:
    """It keeps a value for each entry of its view. `horizon` is where V becomes 0."""

    horizon = "episode"

    def __init__(self, world, view, weight=1.0, forget=1.0, carry=False, **parameters):
        self.world, self.view, self.weight, self.forget = world, view, weight, forget
        self.p, self.trend = parameters, parameters.get("trend", 0)
        self.horizon = "session" if carry else self.horizon
        self.unmet = parameters.get("initial_value", 0.0)
        self.value = Values(self)
        self.trace, self.taken, self.reward_rate = {}, [], 0.0

    def entry(self, moment, action):
        return self.world.entry(self.view, moment, action)

    def on_offer(self, moment):
        return {self.entry(moment, action) for action in self.world.options(moment)}

    def preference(self, moment, action):
        return self.weight * self.value[self.entry(moment, action)]

    def ahead(self, step):
        task = self.world.task
        ends_trial = task.file.trials or (is_carried(task) and step.ends_episode)
        stops = {"episode": step.ends_episode, "trial": ends_trial}
        if step.next is None or stops.get(self.horizon):
            return 0.0
        values = [self.value[entry] for entry in self.on_offer(step.next)]
        return math.nan if any(map(math.isnan, values)) else max(values, default=0.0)

    def scale(self, factor):
        self.unmet *= factor
        for entry in self.value:
            self.value[entry] *= factor

    def look(self, moment):
        """Take in what can be seen before a choice."""

    def learn(self, step, chosen):
        """Return the prediction error, if there is one."""

    def end_episode(self):
        self.trace, self.taken = {}, []

    def end_session(self, cells):
        """`cells` are those of the session's last piece."""
        self.scale(self.forget)


class CoACA(Part):
    def learn(self, step, chosen):
        self.taken.append((chosen, step))

    def end_episode(self):
        time = sum(step.duration for _, step in self.taken)
        reward = sum(step.reward for _, step in self.taken)
        for entry, step in self.taken if time else ():
            self.value[entry] += self.p["alpha"] * reward * step.duration / time
        super().end_episode()

    def end_session(self, cells):
        self.scale(self.p["gamma"] * self.forget)


class DRL(Part):
    def learn(self, step, chosen):
        discount = math.exp(-self.p["beta"] * step.duration)
        error = discount * (step.reward + self.ahead(step)) - self.value[chosen]
        self.trace[chosen] = self.trace.get(chosen, 0) + 1
        for entry in self.trace:
            self.value[entry] += self.p["alpha"] * error * self.trace[entry]
            self.trace[entry] *= self.p["lambda"] * discount
        return error


class ARL(Part):
    def learn(self, step, chosen):
        cost = self.reward_rate * step.duration
        error = step.reward - cost + self.ahead(step) - self.value[chosen]
        self.value[chosen] += self.p["alpha"] * error
        self.reward_rate += self.p["eta"] * error
        return error


class Q(Part):
    horizon = "trial"

    def rate(self, error):
        return self.p["alpha"]

    def learn(self, step, chosen):
        error = step.reward + self.p["discount"] * self.ahead(step) - self.value[chosen]
        self.value[chosen] += self.rate(error) * error
        for entry in self.on_offer(step.moment) - {chosen}:
            self.value[entry] *= 1 - self.p["decay"]
        return error


class GainLoss(Q):
    def rate(self, error):
        return self.p["alpha_gain" if error > 0 else "alpha_loss"]


class WSLS(Part):
    def learn(self, step, chosen):
        self.taken.append((chosen, step.reward))
        for entry in self.on_offer(step.moment) - {chosen}:
            self.value[entry] = 0.0
        if step.ends_route:
            is_rewarded = sum(reward for _, reward in self.taken) > 0
            for entry, _ in self.taken:
                self.value[entry] = 1.0 if is_rewarded else -1.0
            self.taken = []


class Habit(Part):
    def learn(self, step, chosen):
        for entry in self.on_offer(step.moment):
            self.value[entry] += self.p["rate"] * ((entry == chosen) - self.value[entry])


class SR(Part):
    def __init__(self, *arguments, **values):
        super().__init__(*arguments, **values)
        nodes = self.world.task.maze.nodes
        self.m = {a: {b: float(a == b) for b in nodes} for a in nodes}
        self.r = dict.fromkeys(nodes, 0.0)

    def preference(self, moment, action):
        return self.weight * sum(m * self.r[b] for b, m in self.m[self.world.end(action)].items())

    def learn(self, step, chosen):
        stops, alpha = [step.action[0], self.world.end(step.action)], self.p["alpha"]
        stops += [step.reached] * (stops[-1] in self.world.task.file.chance)
        for i, (a, b) in enumerate(pairwise(stops), 2):
            for c in self.r:
                self.m[a][c] += alpha * (
                    (c == a) + self.p["discount"] * self.m[b][c] - self.m[a][c]
                )
            error = step.reward * (i == len(stops)) - self.r[b]
            self.r[b] += alpha * error
        return error


class Plan(Part):
    """It is solved by policy iteration, each policy's values by a linear system."""

    def __init__(self, *arguments, **values):
        super().__init__(*arguments, **values)
        self.seems_shut, self.counts = set(), defaultdict(lambda: 1)

    def look(self, moment):
        maze, here = self.world.task.maze, moment.passed[-1]
        seen = {node for node in maze.nodes if node == here or maze.are_neighbours(node, here)}
        self.seems_shut = (self.seems_shut - seen) | (seen & moment.shut)
        self.best = self.solve()

    def following(self, passed, action):
        """Return the probability of each next state, but for those where the trial is over."""
        task, walk = self.world.task, passed + action[1:]
        if not self.world.ends_route(action):
            return {walk: 1.0}
        counts = {r[-1]: self.counts[r[-2:]] for r in self.world.routes_on(walk)}
        return {
            (end,): count / sum(counts.values())
            for end, count in counts.items()
            if end not in task.file.goals and not task.file.trials
        }

    def worth(self, passed, action, best):
        ahead = sum(p * best[state] for state, p in self.following(passed, action).items())
        return self.value[self.world.end(action)] + self.p["discount"] * ahead

    def solve(self):
        states = [(feeder,) for feeder in self.world.task.maze.feeders]
        for state in states:
            onward = (a for a in self.world.actions(state) if not self.world.ends_route(a))
            states += [state + action[1:] for action in onward]
        best = dict.fromkeys(states, 0.0)
        for _ in range(100):
            matrix, rewards = np.eye(len(states)), np.zeros(len(states))
            for i, state in enumerate(states):
                ways = [a for a in self.world.actions(state) if not self.seems_shut & set(a[1:])]
                if ways:
                    action = max(ways, key=lambda a: self.worth(state, a, best))
                    rewards[i] = self.value[self.world.end(action)]
                    for other, p in self.following(state, action).items():
                        matrix[i, states.index(other)] -= self.p["discount"] * p
            before, best = best, dict(zip(states, np.linalg.solve(matrix, rewards), strict=True))
            if all(abs(best[state] - before[state]) < 1e-12 for state in states):
                break
        return best

    def preference(self, moment, action):
        return self.weight * self.worth(moment.passed, action, self.best)

    def learn(self, step, chosen):
        place = self.world.end(step.action)
        self.counts[place, step.reached] += place in self.world.task.file.chance
        error = step.reward - self.value[place]
        self.value[place] += self.p["alpha"] * error
        return error


class Bias(Part):
    """`levels` gives the preference for an entry."""

    def preference(self, moment, action):
        return self.p["levels"](self.entry(moment, action))


class ActorCritic(Part):
    """Kastner and colleagues' model of the six-arm maze."""

    def weights(self, moment, action):
        keys = [(feature, self.world.level(feature, moment, action)) for feature in (2, "place")]
        distance = self.world.level("distance", moment, action)
        return keys + [("distance", distance)] * (distance in ("1", "2"))

    def preference(self, moment, action):
        return self.weight * sum(self.value[key] for key in self.weights(moment, action))

    def learn(self, step, chosen):
        here = ("critic", self.world.state(2, step.moment))
        ahead = self.value["critic", self.world.state(2, step.next)] if step.next else 0
        error = step.reward + self.p["gamma"] * ahead - self.value[here]
        self.scale(1 - self.p["omega"])
        self.value[here] += self.p["alpha"] * error
        for action, probability in step.probabilities.items():
            for key in self.weights(step.moment, action):
                self.value[key] += self.p["alpha"] * error * ((action == step.action) - probability)
        return error


@dataclass
class Animal:
    """It goes through a log, and keeps a note of each choice and route."""

    world: World
    parts: list
    lapse: float = 0.0
    n_routes: int = 0
    steps: list = field(default_factory=list)
    errors: list = field(default_factory=list)
    """For each choice, each part's prediction error."""
    by_route: list = field(default_factory=list)
    entropies: list = field(default_factory=list)
    largest: float = 0.0
    """The size of the largest preference, which says how much rounding may matter."""
    block: str | None = None

    def __post_init__(self):
        self.naive = self.copy(self.parts)

    def copy(self, parts):
        """Copy what parts have learnt. Their world and their settings are shared."""
        shared = [self.world, *(each for part in parts for each in (part.view, part.p))]
        return deepcopy(parts, {id(each): each for each in shared})

    def log_policy(self, moment):
        stage = 1 + self.n_routes / 100
        liking = {
            action: sum(stage**part.trend * part.preference(moment, action) for part in self.parts)
            for action in self.world.options(moment)
        }
        sizes = (abs(x) if math.isfinite(x) else math.inf for x in liking.values())
        self.largest, top = max(self.largest, *sizes), max(liking.values())
        log_sum = math.log(sum(math.exp(x - top) for x in liking.values()))
        logs = {action: x - top - log_sum for action, x in liking.items()}
        if not self.lapse:
            return logs
        return {
            action: math.log((1 - self.lapse) * math.exp(x) + self.lapse / len(logs))
            for action, x in logs.items()
        }

    def route_probabilities(self, moment):
        for action, log_p in self.log_policy(moment).items():
            if self.world.ends_route(action):
                yield math.exp(log_p)
            else:
                onward = self.route_probabilities(self.world.within_route(moment, action))
                yield from (math.exp(log_p) * p for p in onward)

    def after_piece(self, moment, piece, following):
        """Return the moment at the feeder where a piece ends, given that of its last decision."""
        if following is None:
            return None
        feeder, task = piece.nodes[-1], self.world.task
        earned = moment.earned + sum(piece.rewards)
        won = "yes" if earned > 0 else "no"
        if following.is_put:
            return self.put(following, won)
        if is_carried(task) or (task.file.trials and not piece.is_route):
            won = moment.won
        return Moment(
            (*moment.feeders, feeder),
            (feeder,),
            following.cells,
            self.world.next_action(piece.nodes, len(moment.passed) - 1) if piece.is_route else None,
            frozenset([feeder] if piece.ends_episode else [*moment.visited, *piece.nodes]),
            won,
            following.shut,
            earned * is_carried(task),
        )

    def put(self, piece, won):
        first = piece.nodes[:1]
        return Moment(first, first, piece.cells, None, frozenset(first), won, piece.shut)

    def run_route(self, moment, piece, following):
        self.entropies.append(-sum(p * math.log2(p) for p in self.route_probabilities(moment) if p))
        self.by_route.append(0.0)
        i, last = 0, len(piece.nodes) - 1
        while i < last:
            action, logs = self.world.next_action(piece.nodes, i), self.log_policy(moment)
            j = last if self.world.ends_route(action) else i + len(action) - 1
            if j < last:
                after = self.world.within_route(moment, action)
            else:
                after = self.after_piece(moment, piece, following)
            step = Step(
                moment,
                action,
                {option: math.exp(x) for option, x in logs.items()},
                sum(piece.durations[i:j]),
                sum(piece.rewards[i:j]),
                after,
                ends_route=j == last,
                ends_episode=j == last and piece.ends_episode,
                reached=piece.nodes[j],
                is_forced=piece.cells.get("forced") == "1",
            )
            self.by_route[-1] += 0.0 if step.is_forced else logs[action]
            self.steps.append(step)
            self.errors.append([p.learn(step, p.entry(moment, action)) for p in self.parts])
            moment, i = after, j
            for part in self.parts if i < last else ():
                part.look(moment)
        self.n_routes += 1
        return moment

    def run_session(self, rows):
        pieces = cut_session(self.world.task, rows)
        for piece, following in zip(pieces, [*pieces[1:], None], strict=False):
            if piece is pieces[0]:
                moment = self.put(piece, "none")
            if piece.cells.get("fresh") != self.block:
                self.block, self.parts = piece.cells.get("fresh"), self.copy(self.naive)
            for part in self.parts:
                part.look(moment)
            go_through = self.run_route if piece.is_route else self.after_piece
            moment = go_through(moment, piece, following)
            for part in self.parts if piece.ends_episode else ():
                part.end_episode()
        for part in self.parts:
            part.end_session(pieces[-1].cells if pieces else {})

    def log_likelihood(self, sessions):
        for rows in sessions:
            self.run_session(rows)
        total = sum(self.by_route)
        return total if math.isfinite(total) else -math.inf
