"""The hybrid of Daw and colleagues (2011), as Piray and colleagues fit it to the two-step task.

cogmaze fit trials.csv --task two-step --rule daw_hybrid.py --model Paths.Hybrid --out results

ModelBased and ModelFree are its two extremes.
"""

from cogmaze.rules import GraphTable, Number, Parameter, Rule, maximum, where


class Hybrid(Rule):
    """First-step values mix model-based planning with model-free learning."""

    does = "mixes planning with learning which choice paid"
    source = "Daw and colleagues, 2011, doi:10.1016/j.neuron.2011.02.027"

    alpha1 = Parameter(0, 1, default=0.5, meaning="first-step learning rate")
    alpha2 = Parameter(0, 1, default=0.5, meaning="second-step learning rate")
    lambda_ = Parameter(0, 1, default=0.5, meaning="reward's reach back to the first step")
    w = Parameter(0, 1, default=0.5, meaning="model-based share of value")
    beta1 = Parameter(0, 100, default=3, scale="log", meaning="first-step inverse temperature")
    beta2 = Parameter(0, 100, default=3, scale="log", meaning="second-step inverse temperature")
    phi = Parameter(-10, 10, default=0, meaning="pull to repeat the first choice", unit="log odds")
    inverse_temperature = Parameter(0, 100, default=1, fixed=True, meaning="overall weight")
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
    """The hybrid with planning alone."""

    does = "plans its first choice"
    w = Parameter(0, 1, default=1, fixed=True, meaning="model-based share of value")


class ModelFree(Hybrid):
    """The hybrid with no planning."""

    does = "learns which first choice paid"
    w = Parameter(0, 1, default=0, fixed=True, meaning="model-based share of value")


def is_paired(graph, action, outcome):
    """The start's two actions come first, and each has the outcomes B and C, in that order."""
    return outcome == graph.outcomes_of(action)[action]
