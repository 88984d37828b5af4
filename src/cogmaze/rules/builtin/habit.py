"""A habit: doing again, or avoiding, what was done before, whatever came of it."""

from cogmaze.rules import Parameter, Rule, Step


class Habit(Rule):
    """An entry's value is how often it has lately been chosen when on offer."""

    name = "habit"
    inverse_temperature = Parameter(-10, 10, default=1, scale="log", off=0)
    rate = Parameter(1e-4, 1, default=0.1, scale="log")

    # Avoiding the last choice, repeating it, and a slow habit.
    starts = (
        {"inverse_temperature": -1, "rate": 1},
        {"inverse_temperature": 1, "rate": 0.5},
        {"inverse_temperature": 2, "rate": 0.02},
    )
    redundant_terms = ("carry",)

    def after_choice(self, step: Step) -> None:
        for entry in step.options:
            self.value[entry] += self.rate * ((entry == step.action) - self.value[entry])
