"""Win-stay, lose-shift."""

from cogmaze.rules import Episode, Rule, Step


class WSLS(Rule):
    """Win-stay, lose-shift: what was last chosen is worth 1 if its route paid, and -1 if not."""

    does = "repeats what just paid and drops what did not"
    source = "after Robbins, 1952, doi:10.1090/S0002-9904-1952-09620-8"

    starts = ({"inverse_temperature": 0.5},)
    redundant_terms = ("carry",)

    def after_choice(self, step: Step) -> None:
        for entry in step.options:
            if entry != step.action:
                self.value[entry] = 0.0

    def after_route(self, route: Episode) -> None:
        for entry in route.taken:
            self.value[entry] = 1.0 if route.reward > 0 else -1.0
