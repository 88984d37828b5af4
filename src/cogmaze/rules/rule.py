"""The interface of a learning rule."""

from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, ClassVar, Literal, NamedTuple

from cogmaze.arrays import Ints
from cogmaze.errors import CogmazeError


@dataclass(frozen=True)
class Parameter:
    """A parameter of a rule.

    Parameters
    ----------
    low, high
        The bounds within which it is fitted.
    default
        Its value when it is fixed, and in a simulation that does not set it.
    fixed
        Whether it is left out of the fit unless the user frees it.
    scale
        With "log" the optimiser looks as closely at small values as at large ones.
    confounded_with
        Another parameter whose effect cannot be told from this one's. While that one is
        free, this one stays fixed.
    """

    low: float
    high: float
    _: KW_ONLY
    default: float
    fixed: bool = False
    scale: Literal["linear", "log"] = "linear"
    confounded_with: str | None = None

    def __post_init__(self) -> None:
        if not (self.low < self.high and self.high - self.low < float("inf")):
            raise CogmazeError(f"Bounds must be finite, the lower first: {self.low}:{self.high}.")
        if not self.low <= self.default <= self.high:
            raise CogmazeError(
                f"{self.default:g} is outside the bounds {self.low:g}:{self.high:g}."
            )

    if TYPE_CHECKING:

        def __get__(self, rule: "Rule", owner: type) -> float: ...


class Table:
    """Declares a number that a rule keeps for each (state, action). Each starts at 0."""

    if TYPE_CHECKING:

        def __get__(self, rule: "Rule", owner: type) -> list[float]: ...


class Number:
    """Declares one number that a rule keeps. It starts at 0."""

    if TYPE_CHECKING:

        def __get__(self, rule: "Rule", owner: type) -> float: ...

        def __set__(self, rule: "Rule", value: float) -> None: ...


class Step(NamedTuple):
    """An action that has just been carried out."""

    action: int
    """Its (state, action), as an index into tables."""
    duration: float
    reward: float
    ahead: float
    """The largest value among the next state's options; 0 if the episode is over."""
    options: Ints
    """All the options that it was chosen from, itself among them."""
    taken: Ints
    """Every (state, action) taken in this episode so far, this one too, each once."""


class Episode(NamedTuple):
    """An episode that has just ended, with the totals of its scored actions."""

    reward: float
    duration: float
    taken: Ints


class Rule:
    """A learning rule. Subclass it, declare what it keeps, and override the events it learns from.

    The methods are written for one animal with one set of parameters. They are compiled once and
    then drive likelihood, simulation and the per-choice tables alike. The animal chooses by a
    softmax of ``inverse_temperature * value``.
    """

    inverse_temperature = Parameter(0, 100, default=5, fixed=True, scale="log")
    value = Table()

    redundant_terms: ClassVar[tuple[str, ...]] = ()
    """Terms that would add nothing to this rule, and are left out if asked for."""

    def before_training(self) -> None:
        """Set anything that does not start at 0."""

    def after_choice(self, step: Step) -> float | None:
        """Learn from one action. Return the prediction error, if the rule has one."""
        return None

    def after_episode(self, episode: Episode) -> None:
        """Learn from an episode in which at least one choice was scored."""

    def after_session(self) -> None:
        """Do whatever happens between sessions."""
