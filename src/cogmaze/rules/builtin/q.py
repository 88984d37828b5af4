"""Q-learning, step by step, with forgetting of the options passed over."""

from cogmaze.rules import Parameter, Rule, Step


class Q(Rule):
    """Q-learning: an action's value moves towards its reward plus the discounted value of the best
    next action, and the values of options passed over decay.
    """

    does = "learns which way pays"
    source = "after Watkins and Dayan, 1992, doi:10.1007/BF00992698"

    alpha = Parameter(
        1e-6, 1, default=0.2, scale="log", meaning="learning rate", unit="share of each error"
    )
    discount = Parameter(
        0, 0.99, default=0.5, meaning="worth of a reward one step later", unit="share"
    )
    decay = Parameter(
        0,
        1,
        default=0.02,
        scale="log",
        prior=(0.05, 1.5),
        meaning="forgetting of the options passed over",
        unit="share per choice",
    )

    horizon = "trial"
    starts = (
        {"alpha": 0.02, "discount": 0.3, "decay": 0.003, "inverse_temperature": 4},
        {"alpha": 0.4, "discount": 0.3, "decay": 0.2, "inverse_temperature": 1},
    )
    redundant_terms = ("carry",)

    def after_choice(self, step: Step) -> float:
        before = self.value[step.action]
        error = step.reward + self.discount * step.ahead - before
        kept = 1 - self.decay
        for entry in step.options:
            self.value[entry] *= kept
        self.value[step.action] = before + self.alpha * error
        return error
