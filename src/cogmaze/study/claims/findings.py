"""The findings that sum up a subject's claims."""

from collections.abc import Sequence
from typing import Any

from cogmaze.study.claims.claims import AT, REWARD, RULE
from cogmaze.study.claims.verdicts import UNCLEAR, YES


def sum_up(claims: Sequence[dict[str, Any]]) -> dict[str, bool]:
    """Return the findings that follow from one subject's claims, less any that were not tested."""
    found = {}
    if reward := [row["verdict"] for row in claims if row["claim"] == REWARD]:
        found["reward_matters"] = reward == [YES]
    if places := [row["verdict"] for row in claims if row["claim"].startswith(AT)]:
        found["map_settled"] = UNCLEAR not in places
    if rules := [row for row in claims if row["claim"].startswith(RULE)]:
        leading = [row["verdict"] for row in rules if row.get("lead", 0) > 0]
        found["rule_settled"] = set(leading) == {YES}
    return found
