"""Q-learning that weighs good and bad surprises differently."""

from cogmaze.rules import Parameter, Rule, Step, where


class GainLoss(Rule):
    """Q-learning with one learning rate for positive prediction errors and another for negative
    ones.
    """

    does = "learns, unequally from gains and losses, which way pays"
    source = "after Frank and colleagues, 2007, doi:10.1073/pnas.0706111104"

    alpha_gain = Parameter(
        1e-6,
        1,
        default=0.2,
        scale="log",
        meaning="learning rate after a good surprise",
        unit="share of each error",
    )
    alpha_loss = Parameter(
        1e-6,
        1,
        default=0.2,
        scale="log",
        meaning="learning rate after a bad surprise",
        unit="share of each error",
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
        {"alpha_gain": 0.02, "alpha_loss": 0.02, "decay": 0.003, "inverse_temperature": 4},
        {"alpha_gain": 0.4, "alpha_loss": 0.4, "decay": 0.2, "inverse_temperature": 1},
    )
    redundant_terms = ("carry",)

    def after_choice(self, step: Step) -> float:
        before = self.value[step.action]
        error = step.reward + self.discount * step.ahead - before
        kept = 1 - self.decay
        for entry in step.options:
            self.value[entry] *= kept
        rate = where(error > 0, self.alpha_gain, self.alpha_loss)
        self.value[step.action] = before + rate * error
        return error
