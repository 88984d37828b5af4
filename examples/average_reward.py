"""Average-reward learning: a rule of one's own, written outside the package.

cogmaze fit visits.csv --rule examples/average_reward.py --out results
"""

from cogmaze.rules import Number, Parameter, Rule, Step


class ARL(Rule):
    """An action is worth its reward, less what the time that it took would usually have earned."""

    does = "learns which way pays best for its time"

    alpha = Parameter(1e-6, 1, default=0.05, scale="log", meaning="learning rate")
    eta = Parameter(0, 1, default=0.002, scale="log", meaning="learning rate of the reward rate")
    reward_rate = Number()

    def after_choice(self, step: Step) -> float:
        cost_of_time = self.reward_rate * step.duration
        error = step.reward - cost_of_time + step.ahead - self.value[step.action]
        self.value[step.action] += self.alpha * error
        self.reward_rate += self.eta * error
        return error
