"""Choosing one subject's background, second learner and reward-blind null, by BIC."""

import math
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from cogmaze.data.subject import Subject
from cogmaze.inference.fitting import Fit, Optimiser, fit_model
from cogmaze.inference.optimise import maximise, refine
from cogmaze.models.model import Model
from cogmaze.models.parts import Learner
from cogmaze.parameters import Values
from cogmaze.study.background import Extras
from cogmaze.study.thresholds import THRESHOLDS

BIAS_PENALTY, FEW_LEVELS = 2.0, 8
MIN_GAIN = 0.5
"""In BIC. Less is within the error of a quick fit."""
TRIAL_STEPS, TRIAL_SLACK = 4, 6
"""A part is tried for a few steps, and fitted if it then comes this near to paying, in BIC."""
WORTH_A_LOOK = 20
"""A map this near in deviance gets its own background; a model this near in BIC, a thorough fit."""
MAX_POLISHED = 3
MAX_ROUNDS = 4
ROUGH_STEPS, CONTENDERS = 8, 4
"""Every core gets a rough fit with a background. Only the leading few follow each change to it."""
MAX_LEVELS, ROUTES_A_LEVEL = 150, 20
"""A bias with more levels than the record could pay for is not tried."""


def assemble(core: Model, extras: Extras, chosen: Iterable[int]) -> Model:
    return core.adding(extras.parts[i] for i in sorted(chosen))


def choose_models(
    subject: Subject, cores: tuple[Model, ...], known: tuple[Any, ...], extras: Extras, seed: int
) -> dict[str, Any]:
    """Return the fits to list, the best on other maps, and how learner and null compare.

    `cores` are the candidates and the bare maps; `known` has the outcome of any that is fitted.
    """
    selector = _Selector(subject, cores, extras, seed)
    bare = list(map(selector.start, range(len(cores)), known))
    blind = [each.core for each in bare if not each.fit.model.sees_rewards]
    # A rule whose parameters all have no effect, as when nothing is ever paid, is no learner.
    idle = [
        i
        for i, core in enumerate(cores)
        if not bare[i].fit.free and not all(p.fixed for p in core.parameters.values())
    ]
    learners = [each.core for each in bare if each.core not in (*blind, *idle)]
    null = selector.climb(_best(bare[i] for i in blind), blind)
    top, rivals, reward, listed = null, [], None, [*bare]
    if learners:
        on_null = selector.carry_over(null, learners, n_steps=ROUGH_STEPS)
        leader = selector.climb(_best([*on_null, *(bare[i] for i in learners)]), learners)
        if (double := selector.add_learner(leader)) is not leader:
            leader = selector.climb(double, learners)
        # The null may have any background that the learner has found.
        null = selector.climb(_best([null, *selector.carry_over(leader, blind)]), blind)
        selector.polish(selector.carry_over(leader, selector.contenders(learners)))
        selector.polish([null])
        lean_null, lean_learner = selector.leanest(blind), selector.leanest(learners)
        reward = {"null_model": lean_null.fit.model.name, "null_bic": lean_null.fit.bic}
        reward |= {"reward_model": lean_learner.fit.model.name, "reward_bic": lean_learner.fit.bic}
        matters = lean_learner.fit.bic < lean_null.fit.bic - THRESHOLDS.reward_margin
        top = leader if matters else lean_null
        rivals = selector.best_by_map(learners if matters else blind)
        listed += selector.carry_over(top, [top.core], single=True)
    # Every candidate gets the same background, so that BIC compares like with like.
    listed += selector.carry_over(top, [*learners, *blind])
    aside = [entry for entry in map(selector.finish, rivals) if entry not in listed]
    return {
        "listed": [entry.outcome for entry in dict.fromkeys(listed)],
        "aside": [entry.outcome for entry in aside],
        "reward": reward,
        "idle": idle,
    }


@dataclass(eq=False)
class _Entry:
    """A core with some extras, by their numbers, and its best fit so far."""

    core: int
    extras: frozenset[int]
    fit: Fit[Model]
    discount: float = 0
    is_rough: bool = False

    @property
    def score(self) -> float:
        return self.fit.bic - self.discount

    @property
    def outcome(self) -> tuple[int, list[int], dict[str, Any]]:
        return self.core, sorted(self.extras), self.fit.outcome


def _best(entries: Iterable[_Entry]) -> _Entry:
    return min(entries, key=lambda entry: entry.score)


class _Selector:
    def __init__(self, subject: Subject, cores: Sequence[Model], extras: Extras, seed: int) -> None:
        self.subject, self.cores, self.extras, self.seed = subject, cores, extras, seed
        self.second = frozenset(range(len(extras.learners)))
        self._entries: dict[Hashable, _Entry] = {}
        self._tried: set[tuple[int, frozenset[int]]] = set()

    def start(self, core: int, outcome: dict[str, Any] | None) -> _Entry:
        model = self.cores[core]
        fit = Fit(model, **outcome) if outcome else self._fit(model, maximise, {})
        return self._entries.setdefault(model.behaviour, _Entry(core, frozenset(), fit))

    def climb(self, start: _Entry, cores: list[int]) -> _Entry:
        """Settle the background and the core in turn, and give the nearest other map its chance."""
        best, visited = start, set()
        for _ in range(MAX_ROUNDS):
            visited.add(start.fit.model.agent.places)
            best = _best([best, self._step_through(self.finish(start))])
            start = _best(self.carry_over(best, self.contenders(cores)))
            if start.score < best.score - MIN_GAIN:
                best = start
                continue
            rivals = [e for e in self.best_by_map(cores) if e.fit.model.agent.places not in visited]
            if (
                not rivals
                or (start := _best(rivals)).fit.log_likelihood
                < best.fit.log_likelihood - WORTH_A_LOOK / 2
            ):
                break
        return best

    def add_learner(self, entry: _Entry) -> _Entry:
        return _best([entry, *(self._try(entry, i) for i in sorted(self.second))])

    def carry_over(
        self, entry: _Entry, cores: list[int], n_steps: int | None = None, single: bool = False
    ) -> list[_Entry]:
        """Fit each core with an entry's extras, less a second learner if `single` or if it must."""
        own, entries = self.cores[entry.core].parameters, []
        shared = {name: value for name, value in entry.fit.values.items() if name not in own}
        for core in cores:
            keeps_all = not single and self._may_have(core, entry.extras)
            extras = entry.extras if keeps_all else entry.extras - self.second
            # A background changes what is left for the rule to do, so a bare fit is no guide.
            guides = [each for each in self._entries.values() if each.core == core and each.extras]
            hint = (_best(guides).fit.values if guides else {}) | shared
            entries.append(self._enter(core, extras, hint, n_steps))
        return entries

    def finish(self, entry: _Entry) -> _Entry:
        if entry.is_rough:
            entry.fit, entry.is_rough = self._fit(entry.fit.model, refine, entry.fit.values), False
        return entry

    def contenders(self, cores: list[int]) -> list[int]:
        ranked = sorted(self._entries.values(), key=lambda entry: entry.score)
        return list(dict.fromkeys(e.core for e in ranked if e.core in cores))[:CONTENDERS]

    def best_by_map(self, cores: list[int]) -> list[_Entry]:
        found: dict[Hashable, _Entry] = {}
        for entry in sorted(self._entries.values(), key=lambda entry: entry.score):
            if entry.core in cores:
                found.setdefault(entry.fit.model.agent.places, entry)
        return list(found.values())

    def polish(self, entries: Iterable[_Entry]) -> None:
        """Fit the leading few thoroughly."""
        ranked = sorted(dict.fromkeys(entries), key=lambda entry: entry.score)
        for entry in ranked[:MAX_POLISHED]:
            if entry.extras and entry.score < ranked[0].score + WORTH_A_LOOK:
                entry.fit = self._fit(entry.fit.model, maximise, entry.fit.values)

    def leanest(self, cores: list[int]) -> _Entry:
        """Return the best of all tried by BIC alone, less any coarse bias that BIC would drop."""
        entries = (entry for entry in self._entries.values() if entry.core in cores)
        entry = self.finish(min(entries, key=lambda entry: entry.fit.bic))
        for i in sorted(entry.extras, reverse=True):
            if i in entry.extras and self.extras.parts[i] in self.extras.coarse_biases:
                leaner = self._enter(entry.core, entry.extras - {i}, entry.fit.values)
                entry = leaner if leaner.fit.bic < entry.fit.bic else entry
        return entry

    def _step_through(self, entry: _Entry) -> _Entry:
        """Add or drop each part in turn, until a whole round changes nothing."""
        numbers = [i for i in range(len(self.extras.parts)) if i not in self.second - entry.extras]
        turn = unchanged = 0
        while unchanged < len(numbers):
            before, entry = entry, self._try(entry, numbers[turn % len(numbers)])
            turn, unchanged = turn + 1, unchanged + 1 if entry is before else 1
        return entry

    def _try(self, entry: _Entry, part: int) -> _Entry:
        """Return an entry with a part added or dropped, if that pays. A few steps mostly tell."""
        core, extras, target = entry.core, entry.extras ^ {part}, entry.score - MIN_GAIN
        target += 1.5 * MIN_GAIN * (part in entry.extras)  # where nothing is lost, the simpler wins
        if (core, extras) in self._tried or not self._may_have(core, extras):
            return entry
        model, hint = assemble(self.cores[core], self.extras, extras), entry.fit.values
        if model.behaviour not in self._entries:
            self._tried.add((core, extras))
            n_added = model.count_parameters(self.subject) - len(hint)
            if n_added > min(max(self.subject.n_routes / ROUTES_A_LEVEL, 12), MAX_LEVELS):
                return entry
            trial = self._fit(model, partial(refine, n_steps=TRIAL_STEPS), hint)
            if trial.bic - self._discount(trial, extras) > target + TRIAL_SLACK:
                return entry
            self._tried.remove((core, extras))
            hint = trial.values
        moved = self._enter(core, extras, hint)
        return moved if moved.score < target else entry

    def _discount(self, fit: Fit[Model], extras: frozenset[int]) -> float:
        """Return how much of BIC's penalty is let off for a few coarse biases.

        A habit can stand in for one in predicting the next choice, so BIC drops it. In a free run
        nothing stands in for it, and a model without it goes astray where the animal did not.
        """
        if any(self.extras.parts[i] in self.extras.fine_biases for i in extras):
            return 0
        sizes = (
            sum(name.startswith(b.prefix) for name in fit.free) for b in fit.model.agent.biases
        )
        n_levels = sum(size for size in sizes if size <= FEW_LEVELS)
        return n_levels * max(math.log(fit.n_routes) - BIAS_PENALTY, 0)

    def _may_have(self, core: int, extras: frozenset[int]) -> bool:
        """Say whether a null stays blind, and a part has a number just when it needs one."""
        model = self.cores[core]
        if extras & self.second and not model.sees_rewards:
            return False
        view, own = model.representation.view, (model.rule, *model.terms)
        seen = {(part.rule, part.view(view)) for part in own if isinstance(part, Learner)}
        for part in (self.extras.parts[i] for i in sorted(extras)):
            if isinstance(part, Learner):
                if bool(part.number) != ((part.rule, part.view(view)) in seen):
                    return False
                seen.add((part.rule, part.view(view)))
        return True

    def _enter(
        self, core: int, extras: frozenset[int], hint: Values, n_steps: int | None = None
    ) -> _Entry:
        model = assemble(self.cores[core], self.extras, extras)
        if model.behaviour not in self._entries:
            fit = self._fit(model, partial(refine, n_steps=n_steps) if n_steps else refine, hint)
            self._entries[model.behaviour] = _Entry(
                core, extras, fit, self._discount(fit, extras), bool(n_steps)
            )
        return (
            self._entries[model.behaviour]
            if n_steps
            else self.finish(self._entries[model.behaviour])
        )

    def _fit(self, model: Model, optimiser: Optimiser, hint: Values) -> Fit[Model]:
        return fit_model(model, self.subject, optimiser, self.seed, hint)
