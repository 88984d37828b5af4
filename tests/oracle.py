"""The method, slowly and plainly, with names and dictionaries. It shares no code with the engine.

A session is a list of (node, duration, reward), without repeats or skipped junctions.
"""

import math
from collections import defaultdict

import numpy as np


def cut_session(task, rows):
    """Return a session's pieces, each as (rows, is it a route, does it end an episode)."""
    feeders = [i for i, row in enumerate(rows) if row[0] in task.maze.feeders]
    stops = [*feeders[1:], len(rows) - 1]
    pieces = [rows[a : b + 1] for a, b in zip(feeders, stops, strict=False) if b > a]
    marked, home, has_left = [], None, False
    for i, piece in enumerate(pieces):
        home = home or piece[0][0]
        ends = {
            "return": has_left and piece[-1][0] == home,
            "route": True,
            "reward": sum(reward for _, _, reward in piece[1:]) > 0,
            "session": False,
        }[task.episode] or i == len(pieces) - 1
        has_left = not ends and (has_left or piece[-1][0] != home)
        marked.append((piece, tuple(row[0] for row in piece) in task.maze.routes, ends))
    return marked


class Agent:
    def __init__(self, task, places, memory, rule, parameters, carry=False):
        self.task, self.places, self.memory, self.carry = task, places, memory, carry
        self.rule, self.p = rule, parameters
        self.value = defaultdict(lambda: parameters.get("initial_value", 0.0))
        self.habit, self.trace, self.taken, self.rho = defaultdict(float), {}, [], 0.0
        self.errors, self.entropies = [], []

    def next_action(self, route, i):
        j = i + 1
        while j < len(route) - 1 and (route[j - 1], route[j]) not in self.places:
            j += 1
        return route[i : j + 1]

    def options(self, passed):
        routes = [r for r in self.task.maze.routes if r[: len(passed)] == passed]
        return list(dict.fromkeys(self.next_action(route, len(passed) - 1) for route in routes))

    def state(self, history, passed):
        return (tuple(history[-self.memory :]), passed) if self.memory else passed[-2:]

    def log_policy(self, history, passed):
        state, inputs = self.state(history, passed), {}
        for action in self.options(passed):
            inputs[action] = (
                self.p["inverse_temperature"] * self.value[state, action]
                + self.p.get("habit_weight", 0) * self.habit[state, action]
                + self.p.get("bias_" + "-".join(passed + action[1:]), 0)
            )
        top = max(inputs.values())
        log_sum = math.log(sum(math.exp(x - top) for x in inputs.values()))
        return {action: x - top - log_sum for action, x in inputs.items()}

    def route_probabilities(self, history, passed):
        for action, log_p in self.log_policy(history, passed).items():
            if action[-1] in self.task.maze.feeders:
                yield math.exp(log_p)
            else:
                onward = self.route_probabilities(history, passed + action[1:])
                yield from (math.exp(log_p) * p for p in onward)

    def learn(self, pair, duration, reward, ahead):
        p = self.p
        if self.rule == "CoACA":
            self.taken.append((pair, duration, reward))
        elif self.rule == "ARL":
            error = reward - self.rho * duration + ahead - self.value[pair]
            self.value[pair] += p["alpha"] * error
            self.rho += p["eta"] * error
        else:
            discount = math.exp(-p["beta"] * duration)
            self.errors.append(discount * (reward + ahead) - self.value[pair])
            self.trace[pair] = self.trace.get(pair, 0) + 1
            for each in self.trace:
                self.value[each] += p["alpha"] * self.errors[-1] * self.trace[each]
                self.trace[each] *= p["lambda"] * discount

    def end_episode(self):
        total_time, total_reward = (sum(item[i] for item in self.taken) for i in (1, 2))
        for pair, duration, _ in self.taken if total_time else ():
            self.value[pair] += self.p["alpha"] * total_reward * duration / total_time
        self.trace, self.taken = {}, []

    def run_route(self, piece, history, sees_past_feeder):
        route, total, i = tuple(row[0] for row in piece), 0.0, 0
        chances = list(self.route_probabilities(history, route[:1]))
        self.entropies.append(-sum(p * math.log2(p) for p in chances if p))
        while i < len(route) - 1:
            passed, action = route[: i + 1], self.next_action(route, i)
            state, j = self.state(history, passed), i + len(action) - 1
            total += self.log_policy(history, passed)[action]
            after = (history, route[: j + 1])
            if j == len(route) - 1:
                after = ([*history, route[-1]], route[-1:]) if sees_past_feeder else None
            ahead = (
                [self.value[self.state(*after), a] for a in self.options(after[1])]
                if after
                else [0]
            )
            duration, reward = (sum(row[k] for row in piece[i + 1 : j + 1]) for k in (1, 2))
            self.learn((state, action), duration, reward, max(ahead))
            for option in self.options(passed):
                gap = (option == action) - self.habit[state, option]
                self.habit[state, option] += self.p.get("habit_rate", 0) * gap
            i = j
        return total

    def log_likelihood(self, sessions):
        positive = [reward for rows in sessions for _, _, reward in rows if reward > 0]
        unit, total = float(np.median(positive)) if positive else 1, 0.0
        for rows in sessions:
            history, pieces = [], cut_session(self.task, [(n, d, r / unit) for n, d, r in rows])
            for i, (piece, is_route, ends) in enumerate(pieces):
                history.append(piece[0][0])
                if is_route:
                    total += self.run_route(
                        piece, history, i + 1 < len(pieces) if self.carry else not ends
                    )
                if ends:
                    self.end_episode()
            factor = self.p.get("gamma", 1) * self.p.get("forget_factor", 1)
            unmet = self.value.default_factory() * factor
            self.value = defaultdict(
                lambda x=unmet: x, {k: v * factor for k, v in self.value.items()}
            )
        return total if math.isfinite(total) else -math.inf
