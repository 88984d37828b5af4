"""Views: which options a part of a model cannot tell apart. A view is made of features."""

import inspect
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from types import FunctionType
from typing import Any, NamedTuple, overload

import numpy as np

from cogmaze.checksum import checksum
from cogmaze.errors import CogmazeError
from cogmaze.freezing import fingerprint, first_paragraph, names_used
from cogmaze.task.maze import Route
from cogmaze.task.schema import MAX_MEMORY
from cogmaze.task.task import Task

Level = Hashable


class Action(NamedTuple):
    """A stretch of a route, from one decision to the next."""

    nodes: Route
    start: str
    end: str
    """Its last node; where a trial is one choice, the option chosen."""


class History:
    """What has happened so far in this session. The latest of anything comes last.

    Attributes
    ----------
    task
        The task, with its `maze`, `positions` and `mirror`.
    passed
        The nodes from the last feeder to where the animal stands.
    feeders
        The last feeders visited, since the animal was last put somewhere.
    routes
        The names of the last routes; None for an irregular piece. Missed trials are left out.
    outcomes
        Whether each of those was rewarded or, where there are trials, each completed trial.
    previous, before_previous
        The last `Action`, and the one before it. There are none from before the animal was put
        somewhere, or from before an irregular piece.
    current_goals
        The feeders that end a trial; in an arena, the one that holds this trial's goal. A feature
        that reads them, or `outcomes`, sees rewards.
    visited
        Whether the action in question ends at a node already reached in this episode.
    columns
        The cells of the columns that the feature asks for.
    """

    task: Task
    passed: Route
    feeders: tuple[str, ...]
    routes: tuple[str | None, ...]
    outcomes: tuple[bool, ...]
    previous: Action | None
    before_previous: Action | None
    current_goals: frozenset[str]
    visited: bool
    columns: Mapping[str, str]

    def __init__(self, **known: Any) -> None:
        vars(self).update(known)


@dataclass(frozen=True)
class Feature:
    """A function of the history and an action. Two are equal when their code and settings are."""

    name: str
    digest: str = field(repr=False)
    function: FunctionType = field(compare=False, repr=False)
    memory: int = field(compare=False, repr=False)
    columns: tuple[str, ...] = field(compare=False, repr=False)
    reads: frozenset[str] = field(compare=False, repr=False)
    """The attributes of `History` that its code mentions. Its level is worked out once for each
    combination of these, and it is shown no others."""
    meaning: str = field(default="", compare=False, repr=False)
    phrase: str = field(default="", compare=False, repr=False)
    level_phrase: str = field(default="", compare=False, repr=False)

    def __call__(self, history: History, action: Action) -> Level:
        try:
            level = self.function(history, action)
            hash(level)
            if level != level:
                raise ValueError("NaN is no level; return None for none")
        except CogmazeError:
            raise
        except Exception as error:
            source = self.function.__code__.co_filename
            frames = inspect.getinnerframes(error.__traceback__)  # type: ignore[arg-type]
            places = [f"{source}, line {f.lineno}: " for f in frames if f.filename == source]
            raise CogmazeError(
                f"{''.join(places[-1:])}the feature {self.name} failed on the action "
                f"{' '.join(action.nodes)}: {error!r}. It must return a word, a number, or a "
                "tuple of those, early in a session too, when the history is short."
            ) from error
        return _plain(level) if self.is_users else level

    @cached_property
    def is_users(self) -> bool:
        """Whether the function is the user's own, and not built in."""
        return not str(self.function.__module__).startswith(f"{__package__}.")


def _plain(level: Any) -> Level:
    """Convert NumPy scalars in a level to Python's, so that equal levels get the same name."""
    if isinstance(level, tuple):
        return tuple(map(_plain, level))
    # Go through text, as float(np.float32(0.1)) is 0.10000000149011612.
    if isinstance(level, np.floating):
        return float(str(level))
    return level.item() if isinstance(level, np.generic) else level


class _Cells(dict[str, str]):
    def __missing__(self, name: str) -> str:
        raise LookupError(f'ask for that column first: @feature(columns=["{name}"])')


@overload
def feature(function: Callable[[History, Action], Level], /) -> Feature: ...
@overload
def feature(
    *,
    name: str | None = None,
    memory: int = MAX_MEMORY,
    columns: Sequence[str] = (),
    meaning: str = "",
    phrase: str = "",
    level_phrase: str = "",
) -> Callable[[Callable[[History, Action], Level]], Feature]: ...
def feature(
    function: Any = None,
    /,
    *,
    name: str | None = None,
    memory: int = MAX_MEMORY,
    columns: Sequence[str] = (),
    meaning: str = "",
    phrase: str = "",
    level_phrase: str = "",
) -> Any:
    """Make a function of ``(history, action)`` a feature, for use in views.

    Options for which it returns the same share an entry. None means no entry: such an option is
    worth 0, and nothing is learnt about it. The result must depend on the arguments alone.

    Parameters
    ----------
    function
        The function, where this is used as a bare decorator.
    name
        Its name in a model's name; by default, the function's.
    memory
        How many feeders, routes and outcomes it is shown, from 0 to 5. Fewer is quicker.
    columns
        The columns of the data that it reads.
    meaning
        What it tells apart, for the report; by default, the function's docstring.
    phrase
        A few words that can follow "learns which way pays", such as "by where it leads".
    level_phrase
        A few words for one level that can follow "favours", such as "going to {}". Where the
        levels are true and false, the words for true.

    Returns
    -------
    Feature
        To be given in `rules`, and named in any view.

    Examples
    --------
    >>> @cogmaze.feature(level_phrase="going left")
    ... def leftwards(history, action):
    ...     "Whether the option ends at LF."
    ...     return action.end == "LF"
    >>> leftwards.meaning
    'Whether the option ends at LF.'
    """
    if not 0 <= memory <= MAX_MEMORY:
        raise CogmazeError(f"Memory must be from 0 to {MAX_MEMORY} feeders, not {memory}.")
    wanted = (columns,) if isinstance(columns, str) else tuple(columns)

    def declare(function: Any) -> Feature:
        if not isinstance(function, FunctionType):
            raise CogmazeError(f"A feature is made with def or lambda, and {function!r} is not.")
        digest = checksum(memory, wanted, *fingerprint(function, set()))
        reads = names_used(function) & History.__annotations__.keys()
        return Feature(
            name=name or function.__name__,
            digest=digest,
            function=function,
            memory=memory,
            columns=wanted,
            reads=reads,
            meaning=meaning or first_paragraph(function.__doc__),
            phrase=phrase,
            level_phrase=level_phrase,
        )

    return declare(function) if function else declare


@dataclass(frozen=True)
class View:
    """Options share an entry when they agree on all the features.

    Attributes
    ----------
    cue
        The task's cue, where that is one more feature.
    of_states
        Whether it tells apart states rather than options: the features are shown no movement.
    """

    features: tuple[Feature, ...]
    cue: Feature | None = None
    of_states: bool = False

    @cached_property
    def name(self) -> str:
        name = "@" + ",".join(each.name for each in self.features)
        return f"{name}:cue" if self.cue else name

    @cached_property
    def all_features(self) -> tuple[Feature, ...]:
        return (*self.features, self.cue) if self.cue else self.features

    @cached_property
    def columns(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for each in self.all_features for name in each.columns))

    @cached_property
    def digest(self) -> str:
        return checksum(*sorted(each.digest for each in self.all_features), self.of_states)

    def reads(self, attribute: str) -> bool:
        return any(attribute in each.reads for each in self.all_features)

    def depth(self, attribute: str) -> int:
        """Return how far back any of its features looks in a sequence of the history."""
        return max((f.memory for f in self.all_features if attribute in f.reads), default=0)

    @property
    def memory(self) -> int:
        """How many feeders it is shown."""
        return self.depth("feeders")

    @property
    def sees_rewards(self) -> bool:
        return self.reads("outcomes") or self.reads("current_goals")

    def levels(
        self, known: dict[str, Any], actions: Sequence[Action]
    ) -> list[tuple[Level, ...] | None]:
        """Return each option's level on each feature, given the attributes of the history."""
        if self.of_states:
            actions = [Action((each.start,), each.start, each.start) for each in actions]
            # Each action now ends where the animal stands, which it has visited.
            known = known | {"visited": True}
        by_feature = []
        for each in self.all_features:
            shown = {name: known[name] for name in each.reads}
            for name in each.reads & {"feeders", "routes", "outcomes"}:
                shown[name] = shown[name][max(len(shown[name]) - each.memory, 0) :]
            if "columns" in shown:
                shown["columns"] = _Cells((name, known["columns"][name]) for name in each.columns)
            history = History(**shown)
            by_feature.append([each(history, action) for action in actions])
        by_option = zip(*by_feature, strict=True) if by_feature else [()] * len(actions)
        return [None if None in levels else levels for levels in by_option]


def spell_level(task: Task, levels: tuple[Level, ...]) -> str:
    """Write a view's level as it stands in a parameter's name."""

    def spell(level: Any) -> str:
        if isinstance(level, tuple):
            is_nested = any(isinstance(item, tuple) for item in level)
            return ("_" if is_nested else "-").join(map(spell, level))
        if isinstance(level, bool):
            return "yes" if level else "no"
        if isinstance(level, float):
            return repr(level + 0.0).removesuffix(".0")  # Adding 0.0 turns -0.0 into 0.0.
        return task.spell(level) if level in task.maze.index else str(level)

    return ",".join(map(spell, levels))


def rank_level(task: Task, level: Any) -> tuple[Any, ...]:
    """Return a key that sorts levels: no before yes, small before large, nodes as in the maze."""
    if isinstance(level, tuple):
        return 3, [rank_level(task, item) for item in level]
    if isinstance(level, int | float):
        return 0, level
    return (1, task.maze.index[level]) if level in task.maze.index else (2, str(level))
