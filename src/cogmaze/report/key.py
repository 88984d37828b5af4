"""The key to a report: what each name on its page means."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from cogmaze.report.verdict import Verdict
from cogmaze.report.wording import capital, map_of
from cogmaze.study.results.outcomes import Outcome, Recovery, Results

LEAST_FREQUENCY = 0.1
"""A family with less among the subjects is left off the page."""
MAX_MODELS_SHOWN = 8
# The columns from which a sentence, a table or a figure may take a model's name, or a map's.
NAMING = {
    "claims": ("model_for", "model_against"),
    "validation": ("null_model",),
    "switches": ("before", "after"),
    "groups": ("common_model",),
} | dict.fromkeys(
    ("evidence", "hierarchy", "conditions", "state_fits", "state_weights"), ("model",)
)


def make_key(
    results: Results | None, recoveries: Sequence[Recovery], verdicts: Iterable[Verdict]
) -> dict[str, list[dict[str, Any]]]:
    """Return the rows of the key's tables: maps, parts, features and parameters."""
    first: Outcome = results or recoveries[0]
    models = {name for each in recoveries for name in each.run["models"]}
    if results:
        # The null may be a baseline, which has neither map nor parts.
        models |= set(_named(results, verdicts)) - set(results.baselines["model"])
    maps = set(map(map_of, models - {"strategies"}))
    models |= set(results.fits["model"] if results else ())
    # A recovery may know rules that the fit does not.
    terms = {
        (term.kind, term.name): (term, outcome)
        for outcome in (*recoveries, first)
        for term in outcome.meanings.terms_in(
            models if outcome is results else outcome.run["models"]
        )
    }.values()
    return {
        "maps": [
            {"name": name, "meaning": f"{capital(first.meanings.map(name))}."}
            for name in sorted(maps, key=lambda name: (name not in first.task.maps, name))
        ],
        "parts": [term._asdict() for term, _ in terms if term.kind in ("rule", "part")],
        "features": [
            term._asdict() | {"name": f"@{term.name}"}
            for term, _ in terms
            if term.kind in ("feature", "number")
        ],
        "parameters": [
            parameter._asdict()
            for term, outcome in terms
            if term.kind in ("rule", "part")
            for parameter in outcome.meanings.parameters_of(term.name)
        ],
    }


def _named(results: Results, verdicts: Iterable[Verdict]) -> Iterator[str]:
    if "models" in results.run:
        yield from results.run["models"]
    for said in verdicts:
        yield from (fit["model"] for fit in said.ranking[:MAX_MODELS_SHOWN])
    for name, columns in NAMING.items():
        for column in columns:
            yield from filter(None, results.table(name).get(column, ()))
    # A search has too many maps to list, but the page names none that is rare among the subjects.
    by_map = dict(zip(results.fits["representation"], results.fits["model"], strict=True))
    population = results.population
    common: Any = population.query(f"frequency >= {LEAST_FREQUENCY}") if len(population) else {}
    for names in (results.group_tests.get("measure", ()), common.get("name", ())):
        yield from (by_map[name] for name in names if name in by_map)
