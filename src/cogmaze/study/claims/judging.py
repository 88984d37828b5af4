"""Searching both sides of each claim, for as long as a verdict might yet be overturned."""

from collections.abc import Mapping, Sequence
from operator import attrgetter

from cogmaze.inference.comparison import TIE
from cogmaze.study.claims.claims import Claim, is_about_the_map
from cogmaze.study.claims.verdicts import UNCLEAR, YES, Test, contenders, test_claim
from cogmaze.study.search.climbing import ALL_MODELS, Budget, Climber, OutOfBudget
from cogmaze.study.search.pool import Entry, Pool, Side

POLISHED_LEAD = 20
"""A side that trails by less than this, in BIC, might only have missed its maximum."""


def judge(
    climber: Climber, claims: Sequence[Claim], budget: Budget
) -> tuple[dict[str, Test], bool]:
    """Return the test of each claim that has models on both sides, and whether the budget lasted.

    A search for one side may find a better model than the leader. All then begin again from that,
    and are quick, since the pool has most of their fits.
    """
    pool, searched, climber.budget = climber.pool, set[str](), budget
    if has_finished := pool.space.is_closed:
        searched = {claim.name for claim in claims}
    try:
        while not has_finished:
            leader, searched = climber.find_leader(), set()
            for claim in claims:
                _search_both_sides(climber, claim, leader)
                if pool.best(ALL_MODELS) is not leader:
                    break
                searched.add(claim.name)
            has_finished = len(searched) == len(claims)
    except OutOfBudget:
        pass
    tests = {claim.name: test for claim in claims if (test := test_in(pool, claim))}
    for name in tests.keys() - searched:
        tests[name] = tests[name]._replace(verdict=UNCLEAR)
    return tests, has_finished


def judge_narrowly(
    wider: Pool, claims: Sequence[Claim], tests: Mapping[str, Test]
) -> dict[str, Test]:
    """Return a narrowed search's tests, less any verdict that habits and biases put in doubt."""
    checked = {}
    for claim in (claim for claim in claims if claim.name in tests):
        test, again = tests[claim.name], test_in(wider, claim)
        agrees = again is not None and again.verdict == test.verdict
        checked[claim.name] = test if agrees else test._replace(verdict=UNCLEAR)
    return checked


def choose_winner(
    pool: Pool, claims: Sequence[Claim], tests: Mapping[str, Test], earlier: Entry | None
) -> Entry:
    """Return the best fit that agrees with the clear claims, and is no worse than `earlier`."""
    entries = pool.on(ALL_MODELS)
    best_bic = min(entries, key=lambda entry: entry.fit.bic)
    for claim in claims:
        if claim.name in tests and (verdict := tests[claim.name].verdict) != UNCLEAR:
            side = claim.holds if verdict == YES else claim.denies
            # The two sides of a task's question leave some models out, and the best may be one.
            if side.admits(best_bic.draft):
                entries = [entry for entry in entries if side.admits(entry.draft)]
    if earlier:
        entries = [entry for entry in entries if entry.fit.bic <= earlier.fit.bic + TIE]
    return pool.finish(min(entries, key=lambda entry: entry.score))


def test_in(pool: Pool, claim: Claim) -> Test | None:
    """Test a claim on the fits so far, once the climbs of those that decide it are finished."""
    while all(sides := (pool.on(claim.holds), pool.on(claim.denies))):
        deciding = [entry for side in sides for entry in contenders(side)]
        if all(pool.finish(entry) is entry for entry in deciding):
            return test_claim(claim.name, *sides)
    return None


def _search_both_sides(climber: Climber, claim: Claim, leader: Entry) -> None:
    """Search the two sides of a claim until its test no longer changes.

    The side that trails is searched only while the claim would otherwise be stated, or if it lacks
    some of the leader's parts, since it may then find others that do better.
    """
    pool, is_thorough = climber.pool, climber.budget.is_thorough
    nearest = {side: climber.approach(leader, side) for side in (claim.holds, claim.denies)}

    def search(side: Side) -> Entry:
        starts = dict.fromkeys(filter(None, [pool.best(side), nearest[side]]))
        best = min((climber.climb(start, side) for start in starts), key=attrgetter("score"))
        return min(best, climber.cross(best, leader, side), key=attrgetter("score"))

    while test := test_in(pool, claim):
        ahead, behind = claim.holds, claim.denies
        if test.lead < 0:
            ahead, behind = behind, ahead
        if not ahead.admits(leader.draft):
            search(ahead)
        lacks_parts = any(term.part in behind.forbids for term in leader.draft.terms)
        if test.verdict != UNCLEAR or lacks_parts or is_thorough:
            rival = search(behind)
            if is_thorough or (test.verdict != UNCLEAR and abs(test.lead) < POLISHED_LEAD):
                pool.polish(rival)
        if test.verdict == YES and is_about_the_map(claim.name):
            climber.add_likings(behind)
        if test_in(pool, claim) == test:
            return
