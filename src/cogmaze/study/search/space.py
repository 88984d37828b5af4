"""The models that a search may try. `--paper`, `--quick` and `--model` are narrower spaces."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations, product

from cogmaze.checksum import checksum
from cogmaze.models.catalogue import Catalogue
from cogmaze.models.model import Model, distinct
from cogmaze.models.parts import Learner, OnView, Part
from cogmaze.study.search.draft import HABIT, Draft, on_view
from cogmaze.study.search.views import list_other_views
from cogmaze.task.representation import Places, represent
from cogmaze.task.schema import MAX_MEMORY
from cogmaze.task.task import Task
from cogmaze.task.views import View

PAPER_TERMS = ("temperature", "bias", "habit", "forget")
MORE_RULES = ("WSLS", "GainLoss")
MODIFIERS = ("lapse", "trend", "forget", "carry")


@dataclass(frozen=True)
class Space:
    """Where a search starts, and what it may change.

    Attributes
    ----------
    candidates
        The models that are fitted to every subject.
    rules
        The rules, each on a view, that may take the first rule's place.
    terms
        The parts that may be added, dropped or swapped. Of two that the data cannot tell apart,
        the earlier is tried.
    maps
        The maps to which a model may jump.
    moves_places
        Whether single places of decision may be added and dropped.
    always
        Parts that every model is given.
    """

    candidates: tuple[Model, ...]
    rules: tuple[Part, ...] = ()
    terms: tuple[Part, ...] = ()
    maps: tuple[Places, ...] = ()
    moves_places: bool = False
    always: tuple[Part, ...] = ()

    @property
    def task(self) -> Task:
        return self.candidates[0].task

    @property
    def is_closed(self) -> bool:
        """Whether it holds nothing but its candidates."""
        return not (self.terms or self.moves_places)

    @property
    def blinded(self) -> "Space":
        """The space without the parts that see rewards, for a record that has none."""
        return replace(self, rules=(), terms=tuple(t for t in self.terms if not t.sees_rewards))

    def may_drop(self, part: Part) -> bool:
        """Say whether a first rule may be dropped. Not if the space only swaps one for another."""
        return part in self.term_set or not self.rules

    @cached_property
    def term_set(self) -> frozenset[Part]:
        """Its `terms`, of which a search very often asks whether a part is one."""
        return frozenset(self.terms)

    @cached_property
    def candidate_rules(self) -> frozenset[str]:
        return frozenset(model.rule.kind for model in self.candidates)

    @cached_property
    def changes_of_place(self) -> list[Places]:
        """What one move adds to a map or drops from it: a place, or one with its mirror image."""
        if not self.moves_places:
            return []
        mirror = self.task.mirror
        places = self.task.maze.approaches
        changes = [frozenset([place]) for place in places]
        for origin, junction in places:
            image = (mirror.get(origin, origin), mirror.get(junction, junction))
            changes.append(frozenset([(origin, junction), image]))
        return list(dict.fromkeys(changes))

    @property
    def parts(self) -> list[Part]:
        """Every part that one of its models may have."""
        named = (term.part for model in self.candidates for term in Draft.of(model, {}).terms)
        return list(dict.fromkeys([*self.rules, *self.terms, *named]))

    @property
    def digest(self) -> str:
        maps = [sorted(places) for places in self.maps]
        views = tuple(View(part.features) for part in self.parts if isinstance(part, OnView))
        parts = self.rules, self.terms, self.always
        return checksum(self.candidates, parts, views, maps, self.moves_places)


def whole_space(catalogue: Catalogue, memories: Iterable[int]) -> Space:
    """Return every map, with any sum of parts."""
    candidates = catalogue.candidates()
    views = _list_views(catalogue, {*memories, 0, 1, 2})
    kinds = [*catalogue.rules, *map(catalogue.part, MORE_RULES)]
    rules = _put_on_views(catalogue, kinds, views)
    won = catalogue.view("won").features
    by_outcome = [replace(view, features=view.features + won) for view in views]
    # Where the task asks for a long memory, the last outcome only tells what came before that.
    longest = max(memories)
    longer = _state_views(catalogue, [longest + 1]) if 1 < longest < MAX_MEMORY else []
    habits_and_biases = []
    for name in (HABIT, "bias"):
        for view in (*views, *longer, *by_outcome):
            habits_and_biases.append(on_view(catalogue.part(name), view))
    modifiers = [catalogue.part(name) for name in MODIFIERS]
    of_candidates = Space(tuple(candidates)).parts
    terms = dict.fromkeys([*rules, *habits_and_biases, *modifiers, *of_candidates])
    return Space(tuple(candidates), rules, tuple(terms), _named_maps(catalogue), moves_places=True)


def space_of_maps(
    catalogue: Catalogue, memories: Iterable[int], max_maps: int, with_terms: bool
) -> Space:
    """Return every map, with one rule on one view; and if asked, the paper's four terms.

    If there are no more than `max_maps`, every map is a candidate.
    """
    task = catalogue.task
    states = _state_views(catalogue, memories)
    maps = list_maps(task, max_maps) or task.maps.values()
    plain = [
        catalogue.build(represent(task, places, view), rule)
        for view, places, rule in product(states, maps, catalogue.rules)
    ]
    views = states if catalogue.paper else _list_views(catalogue, memories)
    return Space(
        tuple(distinct([*plain, *(catalogue.candidates() if task.models else ())])),
        _put_on_views(catalogue, catalogue.rules, views),
        tuple(map(catalogue.part, PAPER_TERMS if with_terms else ())),
        _named_maps(catalogue),
        moves_places=True,
    )


def with_background(catalogue: Catalogue, candidates: Sequence[Model]) -> Space:
    """Return some models with the commonest habits and biases, and the named maps with no rule.

    Without these, a habit passes for learning, and a liking for one arm passes for a map. `WSLS`
    is there so that reward can be found to matter where the models' own rules miss how.
    """
    memories = {1, *catalogue.task.file.memory, *(m.representation.view.memory for m in candidates)}
    views = [view for view in _list_views(catalogue, memories - {0}) if view.name != "@segment"]
    of_habits = [view for view in views if view.memory or view.name in ("@place", "@mirror")]
    terms = (
        *(on_view(catalogue.part(HABIT), view) for view in of_habits),
        *(on_view(catalogue.part("bias"), view) for view in views),
        *map(catalogue.part, ("WSLS@1", "lapse")),
    )
    always = (catalogue.part("temperature"),) if catalogue.paper else ()
    return Space(tuple(candidates), terms=terms, maps=_named_maps(catalogue), always=always)


def list_maps(task: Task, most: int) -> list[Places]:
    """Return every map, or none if there are too many."""
    approaches = task.maze.approaches
    if 2 ** len(approaches) > most:
        return []
    sizes = range(len(approaches) + 1)
    return [frozenset(places) for size in sizes for places in combinations(approaches, size)]


def _named_maps(catalogue: Catalogue) -> tuple[Places, ...]:
    return tuple(dict.fromkeys(catalogue.task.maps.values()))


def _state_views(catalogue: Catalogue, memories: Iterable[int]) -> list[View]:
    """Return the views with these memories. Memory 1 comes first, and so names any twin of it."""
    task = catalogue.task
    ordered = sorted(memories, key=lambda memory: (memory != 1, memory))
    cues = (False, True) if task.cues else (False,)
    return [catalogue.state_view(memory, cued) for memory, cued in product(ordered, cues)]


def _list_views(catalogue: Catalogue, memories: Iterable[int]) -> list[View]:
    n_feeders = len(catalogue.task.maze.feeders)
    states = _state_views(catalogue, memories if n_feeders > 1 else [1])
    # With two feeders, an action's length only says in other words which action it is. In a table
    # of trials, so does the angle between one choice and the next.
    encoding = {"@distance"} if n_feeders <= 2 else set()
    encoding |= {"@distance", "@turn"} if catalogue.task.file.trials else set()
    others = [view for view in list_other_views(catalogue) if view.name not in encoding]
    return [*states, *others, *map(catalogue.view, catalogue.library.own_features)]


def _put_on_views(
    catalogue: Catalogue, rules: Iterable[Part], views: Sequence[View]
) -> tuple[Part, ...]:
    """Return each rule on each view, and then the rules that have one view of their own."""
    pairs: list[tuple[Part, View]] = []
    for rule in rules:
        assert isinstance(rule, Learner)
        pairs += ((rule, view) for view in (views[:1] if rule.table_views[0] else views))
    return tuple(on_view(*pair) for pair in (*pairs, *catalogue.rules_on_one_view))
