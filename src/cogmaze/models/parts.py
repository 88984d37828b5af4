"""The parts of which a model is the sum. Each says for itself what it adds to a model."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Self

from cogmaze.engine import agent as engine
from cogmaze.engine.agent import Agent
from cogmaze.models.settings import Setting
from cogmaze.parameters import Parameter, Values
from cogmaze.rules.definition import Definition, PartWords
from cogmaze.rules.rule import WEIGHT
from cogmaze.task.representation import state_view
from cogmaze.task.views import Feature, View

BIAS_LEVEL = Parameter(
    -8, 8, default=0, off=0, concave=True, meaning="fixed preference", unit="log odds"
)
SLOPE_WEIGHT = Parameter(
    -20, 20, default=0, off=0, concave=True, meaning="pull of a number", unit="log odds per unit"
)


@dataclass(frozen=True)
class Part:
    """Something that a model's name lists. This plain one adds nothing: it is the rule `None`."""

    word: ClassVar[str] = "None"
    words: ClassVar[PartWords] = PartWords("No learning rule.")
    acts_on_first_rule: ClassVar[bool] = False
    settings: ClassVar[tuple[Setting, ...]] = ()
    """Changes that it makes to the first rule's parameters."""

    @property
    def kind(self) -> str:
        return self.word

    @property
    def label(self) -> str:
        """How it is written."""
        return self.kind

    @property
    def sees_rewards(self) -> bool:
        return False

    def parameters(self) -> dict[str, Parameter]:
        """Return its parameters, by the names that it has for them."""
        return {}

    def qualify(self, parameter: str) -> str:
        """Return the name of one of its parameters within a model, where it is not the first."""
        return parameter

    def starts(self) -> tuple[Values, ...]:
        return ()

    def suits(self, view: View) -> bool:
        """Say whether it can be in a model whose first rule has this view."""
        return True

    def add_to(self, agent: Agent, view: View, names: tuple[str, ...]) -> Agent:
        """Return an agent with this part too, given the first rule's view and its own names."""
        return agent


@dataclass(frozen=True, kw_only=True)
class OnView(Part):
    """A part that keeps a number for each entry of a view."""

    number: str = ""
    features: tuple[Feature, ...] = ()
    cue: Feature | None = None

    def __hash__(self) -> int:
        """Hash the label alone, since a search hashes parts very often."""
        return hash(self.label)

    @cached_property
    def label(self) -> str:
        view = self._own_view.name
        return self.kind + self.number + (view if self.features else view.removeprefix("@"))

    @property
    def sees_rewards(self) -> bool:
        return View(self.features).sees_rewards

    def view(self, inherited: View) -> View:
        if self.features:
            return self._own_view
        return replace(inherited, cue=self.cue) if self.cue else inherited

    @cached_property
    def without_view(self) -> Self:
        """The part as a model's first rule, whose view is written with the map."""
        return replace(self, features=(), cue=None)

    @cached_property
    def _own_view(self) -> View:
        return View(self.features, self.cue)


@dataclass(frozen=True)
class Learner(OnView):
    """A rule. `table_views` has the view of each of its tables that declares one."""

    rule: Definition
    table_views: tuple[View | None, ...]

    __hash__ = OnView.__hash__

    @property
    def kind(self) -> str:
        return self.rule.name

    @property
    def sees_rewards(self) -> bool:
        return self.rule.sees_rewards or super().sees_rewards

    def parameters(self) -> dict[str, Parameter]:
        return self.rule.parameters

    def qualify(self, parameter: str) -> str:
        return f"{self.label}_{'weight' if parameter == WEIGHT else parameter}"

    def starts(self) -> tuple[Values, ...]:
        return self.rule.starts

    def suits(self, view: View) -> bool:
        return not self.rule.only_view or self.view(view).name == f"@{self.rule.only_view}"

    def add_to(self, agent: Agent, view: View, names: tuple[str, ...]) -> Agent:
        usual = self.table_views[0] or self.view(view)
        views = []
        for own, table in zip(self.table_views, self.rule.tables.values(), strict=True):
            seen = own or usual
            views.append(replace(seen, of_states=True) if table.of_states else seen)
        learner = engine.LearnerSpec(self.rule, tuple(views), names, self.rule.horizon)
        return replace(agent, learners=(*agent.learners, learner))


@dataclass(frozen=True)
class Bias(OnView):
    """A fixed preference for each level. With no view named, one for each action."""

    word = "bias"
    words = PartWords(
        "A fixed preference for each kind of option, counted from one kind that is held at 0.",
        "has fixed preferences",
    )

    __hash__ = OnView.__hash__

    def add_to(self, agent: Agent, view: View, names: tuple[str, ...]) -> Agent:
        bias = engine.BiasSpec(self.view(state_view(agent.task)), f"{self.label}_")
        return replace(agent, biases=(*agent.biases, bias))


@dataclass(frozen=True)
class Slope(Bias):
    """A preference in proportion to a number, which its one feature gives."""

    word = "slope"
    words = PartWords(
        "A preference in proportion to a number that each option has. It learns nothing.", "favours"
    )

    def add_to(self, agent: Agent, view: View, names: tuple[str, ...]) -> Agent:
        slope = engine.BiasSpec(View(self.features), f"{self.label}_", is_slope=True)
        return replace(agent, biases=(*agent.biases, slope))


@dataclass(frozen=True)
class Lapse(Part):
    """Mixes the softmax with a uniform choice: p = (1 - lapse) softmax + lapse / options."""

    word = "lapse"
    words = PartWords("A share of choices is made at random.", "sometimes chooses at random")

    def parameters(self) -> dict[str, Parameter]:
        return {
            "lapse": Parameter(
                0,
                0.5,
                default=0.02,
                scale="log",
                prior=(0.05, 1.5),
                off=0,
                meaning="choices made at random",
                unit="share",
            )
        }

    def add_to(self, agent: Agent, view: View, names: tuple[str, ...]) -> Agent:
        return replace(agent, lapse=names[0])


@dataclass(frozen=True)
class Forget(Part):
    """Multiplies the first rule's values by `forget_factor` between sessions."""

    word = "forget"
    acts_on_first_rule = True
    words = PartWords("The first rule's values fade between sessions.", "forgets between sessions")

    def parameters(self) -> dict[str, Parameter]:
        return {
            "forget_factor": Parameter(
                0,
                1,
                default=0.8,
                off=1,
                meaning="value kept from one session to the next",
                unit="share",
            )
        }

    def add_to(self, agent: Agent, view: View, names: tuple[str, ...]) -> Agent:
        first, *others = agent.learners
        return replace(agent, learners=(replace(first, retention=names[0]), *others))


@dataclass(frozen=True)
class Trend(Part):
    """Lets the first rule's inverse temperature grow or shrink with training."""

    word = "trend"
    acts_on_first_rule = True
    words = PartWords(
        "The first rule's weight is multiplied by (1 + n / 100) ^ trend, after n routes.",
        "follows what it has learnt more and more closely",
        "follows what it has learnt less and less closely",
    )

    def parameters(self) -> dict[str, Parameter]:
        return {
            "trend": Parameter(
                -2,
                2,
                default=0,
                prior=(0, 0.5),
                off=0,
                meaning="growth of the first rule's weight with training",
                unit="exponent",
            )
        }

    def add_to(self, agent: Agent, view: View, names: tuple[str, ...]) -> Agent:
        first, *others = agent.learners
        return replace(agent, learners=(replace(first, trend=names[0]), *others))


@dataclass(frozen=True)
class Carry(Part):
    """Makes a whole session one episode for the first rule."""

    word = "carry"
    acts_on_first_rule = True
    words = PartWords(
        "The first rule looks ahead until the session ends.", "looks past the end of an episode"
    )

    def add_to(self, agent: Agent, view: View, names: tuple[str, ...]) -> Agent:
        first, *others = agent.learners
        return replace(agent, learners=(replace(first, horizon="session"), *others))


@dataclass(frozen=True)
class Temperature(Part):
    """Frees an inverse temperature that the paper fixes."""

    word = "temperature"
    acts_on_first_rule = True
    words = PartWords("The first rule's inverse temperature is fitted, rather than fixed.")
    settings = (Setting(WEIGHT),)


NO_RULE = Part()
PLAIN_PARTS: dict[str, Part] = {
    part.kind: part
    for part in (NO_RULE, Temperature(), Bias(), Slope(), Forget(), Carry(), Lapse(), Trend())
}
"""The parts that are not rules, by their names."""
