"""Whether the winner is still the winner under other reasonable assumptions."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from operator import attrgetter
from typing import Any

import numpy as np

from cogmaze.data.subject import Subject
from cogmaze.inference.comparison import TIE
from cogmaze.inference.fitting import Fit, Fitter, Request, lowest_bic

AS_FITTED = "as fitted"
VARIANTS = ("temperature", "carry", "temperature+bias+habit")
MAX_REFITTED = 24
SHORTLISTED_MAPS = 6


def check_robustness(
    fitter: Fitter, fits: Mapping[Subject, list[Fit]], quick: bool
) -> Iterator[dict[str, Any]]:
    """Yield a row for each subject and variant. With `quick`, only those that need no new fit."""
    requests = {
        (subject, variant): [
            Request(subject, replace(fit.model, terms=(*fit.model.terms, *variant.split("+"))), fit)
            for fit in shortlist(found)
        ]
        for subject, found in fits.items()
        for variant in (() if quick else VARIANTS)
    }
    # A variant that changes no model, as when the user has fixed the temperature, is no check.
    requests = {key: batch for key, batch in requests.items() if any(map(_is_new, batch))}
    fitter.fit("Checking robustness", (r for batch in requests.values() for r in batch))
    for subject, found in fits.items():
        winner = lowest_bic(found)
        yield _judge(subject, AS_FITTED, found, winner)
        for variant in VARIANTS:
            models = (request.model for request in requests.get((subject, variant), ()))
            if refitted := fitter.fits(subject, models):
                yield _judge(subject, variant, refitted, winner)
        yield _judge(subject, "AIC", found, winner, attrgetter("aic"))


def _is_new(request: Request) -> bool:
    assert request.like is not None
    new, old = request.model, request.like.model
    return (new.parameters, "carry" in new.terms) != (old.parameters, "carry" in old.terms)


def shortlist(fits: Sequence[Fit]) -> list[Fit]:
    """Return all of a few fits; of many, each rule's best on each of the best representations."""
    if len(fits) <= MAX_REFITTED:
        return list(fits)
    ranked = sorted(fits, key=attrgetter("bic"))
    leading = list(dict.fromkeys(fit.model.representation for fit in ranked))[:SHORTLISTED_MAPS]
    chosen: dict[object, Fit] = {}
    for fit in ranked:
        if fit.model.representation in leading:
            chosen.setdefault((fit.model.representation, fit.model.rule), fit)
    return list(chosen.values())


def _judge(
    subject: Subject,
    variant: str,
    fits: list[Fit],
    winner: Fit,
    score: Callable[[Fit], float] = attrgetter("bic"),
) -> dict[str, Any]:
    def is_like_winner(fit: Fit) -> tuple[bool, bool]:
        model = fit.model
        return model.representation == winner.model.representation, model.rule == winner.model.rule

    lowest = min(map(score, fits))
    # A tie is no change.
    best = max((fit for fit in fits if score(fit) <= lowest + TIE), key=is_like_winner)
    others = [fit for fit in fits if fit is not best]
    other_maps = [fit for fit in others if fit.model.representation != best.model.representation]
    same_map, same_rule = is_like_winner(best)
    return {
        "subject": subject.name,
        "variant": variant,
        "best_model": best.model.name,
        "margin": max(min(map(score, others), default=np.nan) - score(best), 0),
        "map_margin": max(min(map(score, other_maps), default=np.nan) - score(best), 0),
        "rule_changed": not same_rule,
        "map_changed": not same_map,
    }
