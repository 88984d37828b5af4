"""The key to a report: what each name on its page means."""

from collections.abc import Sequence
from typing import Any

from cogmaze.report.wording import capital
from cogmaze.study.results.outcomes import Outcome

# The tables and columns from which the page may take a model's name.
NAMING = (
    ("fits", "model"),
    ("claims", "model_for"),
    ("claims", "model_against"),
    ("state_fits", "model"),
    ("state_weights", "model"),
    ("recovered", "model"),
)


def make_key(outcomes: Sequence[Outcome]) -> dict[str, list[dict[str, Any]]]:
    """Return the rows of the key's tables: the task's maps, and the parts and views in use."""
    terms: dict[tuple[str, str], Any] = {}
    for outcome in outcomes:
        models = {name for table, column in NAMING for name in outcome.table(table).get(column, ())}
        terms |= {(t.kind, t.name): t for t in outcome.meanings.terms_in(filter(None, models))}
    task, meanings = outcomes[0].task, outcomes[0].meanings
    return {
        "maps": [
            {"name": name, "meaning": f"{capital(meanings.map(name))}."} for name in task.maps
        ],
        "parts": [term._asdict() for term in terms.values() if term.kind in ("rule", "part")],
        "features": [
            term._asdict() | {"name": f"@{term.name}"}
            for term in terms.values()
            if term.kind in ("feature", "number")
        ],
    }
