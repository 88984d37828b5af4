"""Choosing one subject's background, second learner and reward-blind null."""

from collections.abc import Hashable
from typing import Any

from cogmaze.data.subject import Subject
from cogmaze.models.model import Model
from cogmaze.study.background import Extras
from cogmaze.study.selector import MIN_GAIN, WORTH_A_LOOK, Entry, Selector, best_of
from cogmaze.study.thresholds import THRESHOLDS

MAX_ROUNDS = 4
ROUGH_STEPS, CONTENDERS = 8, 4
"""Every core gets a rough fit with a background. Only the leading few follow each change to it."""


def choose_models(
    subject: Subject,
    cores: tuple[Model, ...],
    known: tuple[Any, ...],
    extras: Extras,
    seed: int,
    paper: bool,
) -> dict[str, Any]:
    """Return the fits to list, the best on other maps, and how learner and null compare.

    `cores` are the candidates and the bare maps; `known` has the outcome of any that is fitted.
    With `paper` those had the paper's fixed temperature, and are only a start. The learners then
    seek no background of their own, but shed parts of the null's.
    """
    selector = Selector(subject, cores, extras, seed)
    bare = [selector.start(core, outcome, not paper) for core, outcome in enumerate(known)]
    blind = [each.core for each in bare if not each.fit.model.sees_rewards]
    # A rule whose parameters all have no effect, as when nothing is ever paid, is no learner.
    idle = [
        i
        for i, core in enumerate(cores)
        if not bare[i].fit.free and not all(p.fixed for p in core.parameters.values())
    ]
    learners = [each.core for each in bare if each.core not in (*blind, *idle)]
    null = _climb(selector, best_of(bare[i] for i in blind), blind)
    top, rivals, reward, listed = null, [], None, [*bare]
    if learners:
        on_null = selector.carry_over(null, learners, n_steps=ROUGH_STEPS)
        plain = best_of(bare[i] for i in learners)
        climb = _shed if paper else _climb
        leader = climb(selector, best_of([*on_null, plain]), learners)
        # A background that adds little may only be standing in for a second learner.
        for single in [leader, plain][: 1 + (plain.score < leader.fit.bic + WORTH_A_LOOK)]:
            if (double := selector.add_learner(single)) is not single:
                leader = best_of([leader, climb(selector, double, learners)])
        # The null may have any background that the learner has found.
        null = _climb(selector, best_of([null, *selector.carry_over(leader, blind)]), blind)
        selector.polish(selector.carry_over(leader, _contenders(selector, learners)))
        selector.polish([null])
        lean_null, lean_learner = selector.leanest(blind), selector.leanest(learners)
        reward = {"null_model": lean_null.fit.model.name, "null_bic": lean_null.fit.bic}
        reward |= {"reward_model": lean_learner.fit.model.name, "reward_bic": lean_learner.fit.bic}
        matters = lean_learner.fit.bic < lean_null.fit.bic - THRESHOLDS.reward_margin
        # The discount on its biases may leave the leader behind a plainer model, by BIC itself.
        plainer = min(each.fit.bic for each in (*bare, *selector.carry_over(leader, blind)))
        top = null = lean_null
        if matters:
            top = leader if leader.fit.bic < plainer else lean_learner
        rivals = _best_by_map(selector, learners if matters else blind)
        listed += selector.carry_over(top, [top.core], single=True)
    # Every candidate gets the same background, so that BIC compares like with like.
    listed += selector.carry_over(top, [*learners, *blind])
    aside = [entry for entry in map(selector.finish, rivals) if entry not in listed]
    return {
        "listed": [entry.outcome for entry in dict.fromkeys(listed)],
        "aside": [entry.outcome for entry in aside],
        "null": null.outcome,
        "reward": reward,
        "idle": idle,
    }


def _climb(selector: Selector, start: Entry, cores: list[int]) -> Entry:
    """Settle the background and the core in turn, and give other maps their chance.

    A background that suits one map can leave another far behind, so the nearest other map always
    gets one of its own.
    """
    best, visited = start, set()
    for _ in range(MAX_ROUNDS):
        visited.add(_map_of(start))
        best = best_of([best, selector.settle(start)])
        start = best_of(selector.carry_over(best, _contenders(selector, cores)))
        if start.score < best.score - MIN_GAIN:
            best = start
            continue
        rivals = [entry for entry in _best_by_map(selector, cores) if _map_of(entry) not in visited]
        if not rivals:
            break
        start = rivals[0]
        deviance = 2 * (best.fit.log_likelihood - start.fit.log_likelihood)
        if len(visited) > 1 and deviance > WORTH_A_LOOK:
            break
    return best


def _shed(selector: Selector, start: Entry, cores: list[int]) -> Entry:
    pruned = selector.prune(start, start.extras)
    return best_of(selector.carry_over(pruned, _contenders(selector, cores)))


def _contenders(selector: Selector, cores: list[int]) -> list[int]:
    return list(dict.fromkeys(entry.core for entry in selector.ranked(cores)))[:CONTENDERS]


def _best_by_map(selector: Selector, cores: list[int]) -> list[Entry]:
    found: dict[Hashable, Entry] = {}
    for entry in selector.ranked(cores):
        found.setdefault(_map_of(entry), entry)
    return list(found.values())


def _map_of(entry: Entry) -> Hashable:
    return entry.fit.model.agent.places
