"""Adding and dropping a subject's extra parts one at a time, while that lowers the BIC."""

import math
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from cogmaze.data.subject import Subject
from cogmaze.inference.fitting import Fit, Optimiser, fit_model
from cogmaze.inference.optimise import maximise, refine
from cogmaze.models.model import Model
from cogmaze.parameters import Values
from cogmaze.study.background import Extras

BIAS_PENALTY, FEW_LEVELS = 2.0, 8
MIN_GAIN = 0.5
"""In BIC. Less is within the error of a quick fit."""
TRIAL_STEPS, TRIAL_SLACK = 4, 6
"""A part is tried for a few steps, and fitted if it then comes this near to paying, in BIC."""
WORTH_A_LOOK = 20
"""A model this near in BIC gets a thorough fit, or the chance to shed parts."""
MAX_POLISHED = 3
MAX_LEVELS, ROUTES_A_LEVEL = 150, 20
"""A bias with more levels than the record could pay for is not tried."""


def assemble(core: Model, extras: Extras, chosen: Iterable[int]) -> Model:
    return core.adding(extras.parts[i] for i in sorted(chosen))


def could_pay(model: Model, source: Fit[Model], subject: Subject) -> bool:
    """Say whether a record is long enough for the parameters that a model adds to another's."""
    n_added = model.count_parameters(subject) - len(source.values)
    return n_added <= min(max(subject.n_scored / ROUTES_A_LEVEL, 12), MAX_LEVELS)


@dataclass(eq=False)
class Entry:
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


def best_of(entries: Iterable[Entry]) -> Entry:
    return min(entries, key=lambda entry: entry.score)


class Selector:
    """All that has been tried for one subject, and the moves from one entry to another."""

    def __init__(self, subject: Subject, cores: Sequence[Model], extras: Extras, seed: int) -> None:
        self.subject, self.cores, self.extras, self.seed = subject, cores, extras, seed
        self._second, self._coarse, self._fine = (
            frozenset(i for i, part in enumerate(extras.parts) if part in kind)
            for kind in (extras.learners, extras.coarse_biases, extras.fine_biases)
        )
        self._entries: dict[Hashable, Entry] = {}
        self._held: dict[Hashable, Values] = {}

    def start(self, core: int, outcome: dict[str, Any] | None, is_final: bool) -> Entry:
        """Enter a bare core. An outcome that is not final is that of a model much like it."""
        model = self.cores[core]
        if not outcome:
            fit = self._fit(model, maximise, {})
        elif is_final:
            fit = Fit(model, **outcome)
        else:
            fit = self._fit(model, refine, outcome["values"])
        return self._entries.setdefault(model.behaviour, Entry(core, frozenset(), fit))

    def ranked(self, cores: Sequence[int]) -> list[Entry]:
        entries = (entry for entry in self._entries.values() if entry.core in cores)
        return sorted(entries, key=lambda entry: entry.score)

    def settle(self, entry: Entry) -> Entry:
        """Add or drop each part of the background in turn, until a whole round changes nothing.

        The coarse biases come first, since a habit would take the place of one and keep it out.
        """
        numbers = set(range(len(self.extras.parts))) - (self._second - entry.extras)
        return self._toggle(
            self.finish(entry), sorted(numbers, key=lambda i: i not in self._coarse)
        )

    def prune(self, entry: Entry, parts: frozenset[int]) -> Entry:
        """Drop any of these parts that does not pay."""
        return self._toggle(self.finish(entry), sorted(parts))

    def add_learner(self, entry: Entry) -> Entry:
        """Add the best second learner, if it pays once the parts that stood in for it are gone."""
        trials = [t for i in sorted(self._second) if (t := self._trial(entry, i))]
        if not trials or (best := best_of(trials)).score > entry.score + WORTH_A_LOOK:
            return entry
        pruned = self.prune(best, entry.extras)
        return pruned if pruned.score < entry.score - MIN_GAIN else entry

    def carry_over(
        self, entry: Entry, cores: Sequence[int], n_steps: int | None = None, single: bool = False
    ) -> list[Entry]:
        """Fit each core with an entry's extras, less a second learner if `single` or if it must."""
        own, entries = self.cores[entry.core].parameters, []
        shared = {name: value for name, value in entry.fit.values.items() if name not in own}
        for core in cores:
            keeps_all = not single and self._may_have(core, entry.extras)
            extras = entry.extras if keeps_all else entry.extras - self._second
            # A background changes what is left for the rule to do, so a bare fit is no guide.
            guide = next((each.fit.values for each in self.ranked([core]) if each.extras), {})
            entries.append(self._enter(core, extras, guide | shared, n_steps))
        return entries

    def finish(self, entry: Entry) -> Entry:
        if entry.is_rough:
            entry.fit, entry.is_rough = self._fit(entry.fit.model, refine, entry.fit.values), False
        return entry

    def polish(self, entries: Iterable[Entry]) -> None:
        """Fit the leading few thoroughly."""
        ranked = sorted(dict.fromkeys(entries), key=lambda entry: entry.score)
        for entry in ranked[:MAX_POLISHED]:
            if entry.extras and entry.score < ranked[0].score + WORTH_A_LOOK:
                entry.fit = self._fit(entry.fit.model, maximise, entry.fit.values)

    def leanest(self, cores: Sequence[int]) -> Entry:
        """Return the best of all tried by BIC alone, less any coarse bias that BIC would drop."""
        entry = self.finish(min(self.ranked(cores), key=lambda entry: entry.fit.bic))
        for i in sorted(entry.extras & self._coarse, reverse=True):
            leaner = self._enter(entry.core, entry.extras - {i}, entry.fit.values)
            entry = leaner if leaner.fit.bic < entry.fit.bic else entry
        return entry

    def _toggle(self, entry: Entry, numbers: Sequence[int]) -> Entry:
        turn = unchanged = 0
        while unchanged < len(numbers):
            part = numbers[turn % len(numbers)]
            # Where nothing is lost, the simpler model wins.
            target = entry.score + (MIN_GAIN / 2 if part in entry.extras else -MIN_GAIN)
            trial = self._trial(entry, part)
            turn, unchanged = turn + 1, unchanged + 1
            if trial and trial.score < target + TRIAL_SLACK and self.finish(trial).score < target:
                entry, unchanged = trial, 1
        return entry

    def _trial(self, entry: Entry, part: int) -> Entry | None:
        """Return a rough fit with one part added or dropped, if there can be such a model."""
        core, extras, hint = entry.core, entry.extras ^ {part}, entry.fit.values
        if not self._may_have(core, extras):
            return None
        if not could_pay(assemble(self.cores[core], self.extras, extras), entry.fit, self.subject):
            return None
        trial = self._enter(core, extras, hint, TRIAL_STEPS)
        return None if trial is entry else trial

    def _discount(self, fit: Fit[Model], extras: frozenset[int]) -> float:
        """Return how much of BIC's penalty is let off for a few coarse biases.

        A habit can stand in for one in predicting the next choice, so BIC drops it. In a free run
        nothing stands in for it, and a model without it goes astray where the animal did not.
        """
        if extras & self._fine:
            return 0
        sizes = (
            sum(name.startswith(b.prefix) for name in fit.free) for b in fit.model.agent.biases
        )
        n_levels = sum(size for size in sizes if size <= FEW_LEVELS)
        return n_levels * max(math.log(fit.n_routes) - BIAS_PENALTY, 0)

    def _may_have(self, core: int, extras: frozenset[int]) -> bool:
        """Say whether a null stays blind, and a part has a number just when it needs one."""
        model = self.cores[core]
        if extras & self._second and not model.sees_rewards:
            return False
        return assemble(model, self.extras, extras).is_well_formed

    def _enter(
        self, core: int, extras: frozenset[int], hint: Values, n_steps: int | None = None
    ) -> Entry:
        model = assemble(self.cores[core], self.extras, extras)
        if model.behaviour not in self._entries:
            fit = self._fit(model, partial(refine, n_steps=n_steps) if n_steps else refine, hint)
            self._entries[model.behaviour] = Entry(
                core, extras, fit, self._discount(fit, extras), bool(n_steps)
            )
        entry = self._entries[model.behaviour]
        return entry if n_steps else self.finish(entry)

    def _fit(self, model: Model, optimiser: Optimiser, hint: Values) -> Fit[Model]:
        """Beside a learner, biases have no bearing on what else can be identified."""
        agent = replace(model.agent, biases=()) if model.agent.learners else model.agent
        others = agent, *model.parameters.values()
        fit = fit_model(model, self.subject, optimiser, self.seed, hint, self._held.get(others))
        self._held[others] = {n: fit.values[n] for n in model.parameters if n not in fit.free}
        return fit
