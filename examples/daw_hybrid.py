"""The hybrid of Daw and colleagues (2011), as Piray and colleagues fit it to the two-step task.

cogmaze fit trials.csv --task two-step --rule daw_hybrid.py --model Paths.Hybrid --out results

ModelBased and ModelFree are its two extremes.
"""

from cogmaze.rules import GraphTable, Number, Parameter, Rule, maximum, where


class Hybrid(Rule):
    alpha1 = Parameter(0, 1, default=0.5)
    alpha2 = Parameter(0, 1, default=0.5)
    lambda_ = Parameter(0, 1, default=0.5)
    w = Parameter(0, 1, default=0.5)
    beta1 = Parameter(0, 100, default=3, scale="log")
    beta2 = Parameter(0, 100, default=3, scale="log")
    phi = Parameter(-10, 10, default=0)
    inverse_temperature = Parameter(0, 100, default=1, fixed=True)
    q = GraphTable("actions")
    last_choice = GraphTable("actions")
    pairing = Number()
    """How much more often 1 has led to B and 2 to C than the other way round."""

    # Its tables are over the graph, so on other views it would be the same model again.
    only_view = "1"

    def preference(self, option):
        graph = self.graph
        action = graph.action_of(option)
        if len(graph.outcomes_of(action)) == 1:
            return self.beta2 * self.q[action]
        usual = where(self.pairing > 0, 0.7, where(self.pairing < 0, 0.3, 0.5))
        planned = 0.0
        for outcome in graph.outcomes_of(action):
            first, second = graph.actions_at(graph.next_state[outcome])
            chance = usual if is_paired(graph, action, outcome) else 1 - usual
            planned += chance * maximum(self.q[first], self.q[second])
        mixed = self.w * planned + (1 - self.w) * self.q[action]
        return self.beta1 * mixed + self.phi * self.last_choice[action]

    def after_choice(self, step):
        graph = self.graph
        action = graph.action_of(step.chosen)
        if len(graph.outcomes_of(action)) > 1:
            self.pairing += 1 if is_paired(graph, action, graph.outcome) else -1
            self.last_choice.fill(0.0)
            self.last_choice[action] = 1.0
            return 0.0
        error = step.reward - self.q[action]
        for first in graph.actions_at(0):
            change = self.q[action] - self.q[first] + self.lambda_ * error
            self.q[first] += self.last_choice[first] * self.alpha1 * change
        self.q[action] += self.alpha2 * error
        return error


class ModelBased(Hybrid):
    w = Parameter(0, 1, default=1, fixed=True)


class ModelFree(Hybrid):
    w = Parameter(0, 1, default=0, fixed=True)


def is_paired(graph, action, outcome):
    """The start's two actions come first, and each has the outcomes B and C, in that order."""
    return outcome == graph.outcomes_of(action)[action]
