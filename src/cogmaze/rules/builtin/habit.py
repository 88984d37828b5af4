"""A habit: doing again, or avoiding, what was done before, whatever came of it."""

from cogmaze.rules import Parameter, Rule, Step


class Habit(Rule):
    """A habit: an option's value is how often it has lately been chosen when on offer, whatever
    came of it.
    """

    does = "tends to repeat itself"
    does_if_negative = "tends to avoid repeating itself"
    source = "after Miller, Shenhav and Ludvig, 2019, doi:10.1037/rev0000120"
    name = "habit"

    inverse_temperature = Parameter(
        -10,
        10,
        default=1,
        scale="log",
        off=0,
        meaning="pull to repeat past choices, or below 0 to avoid them",
        unit="log odds",
    )
    rate = Parameter(
        1e-4,
        1,
        default=0.1,
        scale="log",
        meaning="how fast the habit follows recent choices",
        unit="share per choice",
    )

    # Avoiding the last choice, repeating it, and a slow habit.
    starts = (
        {"inverse_temperature": -1, "rate": 1},
        {"inverse_temperature": 1, "rate": 0.5},
        {"inverse_temperature": 2, "rate": 0.02},
    )
    redundant_terms = ("carry",)

    def after_choice(self, step: Step) -> None:
        kept = 1 - self.rate
        for entry in step.options:
            self.value[entry] *= kept
        self.value[step.action] += self.rate
