"""What changes over training, and what is above chance, in words."""

import math
from collections.abc import Iterator

from cogmaze.errors import join
from cogmaze.report.comparisons import MOST_PHASES_IN_FULL, describe, sentence, why_unclear
from cogmaze.report.wording import capital, p_is
from cogmaze.study.results.fitted import Results
from cogmaze.study.results.outcome import Row
from cogmaze.terms import CHANCE, STATE, STAY_BY_REWARD, STAY_BY_TRANSITION

MEANINGS_ABOVE_ZERO = {
    STAY_BY_REWARD: "repeated a first choice more often after a reward",
    STAY_BY_TRANSITION: "were swayed by reward more after a common transition than after a rare "
    "one, as a planner would be",
}


def on_learning(results: Results, other_measures: bool = False) -> list[str]:
    """Say how the primary measure changes in each phase, and how it stands against chance."""
    rows = [row for row in describe(results, results.trial_tests) if row["kind"] != STATE]
    changes = [row for row in rows if row["against"] != CHANCE]
    of_all = [row for row in changes if not row["group"]]
    said: list[str] = []
    main = [row for row in of_all if row["primary"]]
    if len(main) > MOST_PHASES_IN_FULL:
        said += _on_many_phases(main)
    else:
        for row in main:
            overall = sentence(row, f"the {row['what']} {on_course(results, row)}")
            said.append(" ".join([overall, *_on_each_group(row, changes)]))
    if other_measures:
        said += _on_others([row for row in of_all if not row["primary"]])
    return said + [_on_chance(results, row, rows) for row in rows if row["against"] == CHANCE]


def on_course(results: Results, row: Row) -> str:
    """Say how a measure goes from the first session to the last."""
    first, last = (f"{row['unit']} {row[column]:.0f}" for column in ("from_stage", "stage"))
    values = f"from {row['a']}{row['after_values']} in {first} to {row['b']} in {last}"
    if math.isnan(row["p_holm"]):
        return f"goes {values} ({row['sureness']})"
    if why := row["explained_by"]:
        return f"seems to change ({values}; {row['sureness']}), but {why_unclear(why)}"
    if not row["differs"]:
        return f"does not clearly change ({values}; {row['sureness']})"
    if not has_direction(row):
        return f"varies, but with no clear rise or fall ({values}; {row['sureness']})"
    # The means are of all the subjects, but only one that has both sessions can have changed.
    counted = "subjects that had both" if row["n_subjects"] < len(results.animals) else "subjects"
    return f"{_verb(row)} {values} ({_in_how_many(row, counted)})"


def has_direction(row: Row) -> bool:
    """Sessions can differ although the last is like the first."""
    return bool(row["differs"] and row["difference"] and not row["ci_low"] <= 0 <= row["ci_high"])


def _verb(row: Row) -> str:
    if not has_direction(row):
        return "does not clearly rise or fall"
    return "rises" if row["is_higher"] else "falls"


def _in_how_many(row: Row, counted: str = "subjects") -> str:
    return f"in {row['n_beyond']:.0f} of {row['n_subjects']} {counted}; {row['sureness']}"


def _on_each_group(overall: Row, changes: list[Row]) -> Iterator[str]:
    key = overall["measure"], overall["phase"]
    own = [row for row in changes if row["group"] and (row["measure"], row["phase"]) == key]
    if not own or not (overall["differs"] or any(row["differs"] for row in own)):
        return
    clauses = []
    for row in own:
        span = f"from {row['a']} to {row['b']} in {row['group']}"
        if has_direction(row):
            clauses.append(f"{_verb(row)} {span}")
        else:
            clauses.append(f"goes {span} (not significant alone)")
    yield f"It {', and '.join(clauses)}."


def _on_many_phases(rows: list[Row]) -> Iterator[str]:
    for what in dict.fromkeys(row["what"] for row in rows):
        phases: dict[str, list[str]] = {}
        for row in (row for row in rows if row["what"] == what):
            phases.setdefault(_verb(row), []).append(f"{row['phase']} ({row['a']} to {row['b']})")
        for verb, own in phases.items():
            yield f"From the first session to the last, the {what} {verb} in {join(own)}."


def _on_others(rows: list[Row]) -> Iterator[str]:
    for where in dict.fromkeys(row["where"] for row in rows):
        by_verb: dict[str, list[str]] = {}
        for row in (row for row in rows if row["where"] == where):
            verb = "too few subjects to test" if math.isnan(row["p_holm"]) else _verb(row)
            values = f"{row['a']} to {row['b']}{row['after_values']}"
            by_verb.setdefault(verb, []).append(f"{row['what']} ({values})")
        headings = {
            "rises": "a rise in",
            "falls": "a fall in",
            "too few subjects to test": "no test of",
        }
        clauses = [
            f"{headings.get(verb, 'no clear trend in')} {join(own)}"
            for verb, own in by_verb.items()
        ]
        yield capital(f"{where}the other measures show {'; '.join(clauses)}.")


def _on_chance(results: Results, row: Row, rows: list[Row]) -> str:
    alike = [each for each in rows if each["against"] == CHANCE]
    where = [row["group"]] if row["group"] else []
    if len({each["phase"] for each in alike}) > 1:
        where.append(row["phase"])
    stages = {each["stage"] for each in alike if each["phase"] == row["phase"]}
    if len(stages) > 1 and not math.isnan(row["stage"]):
        where.append(f"{row['unit']} {row['stage']:.0f}")
    opening = f"in {', '.join(where)}, the {row['what']}" if where else f"the {row['what']}"
    chance = f"chance, {row['value_a']:.0%}" if row["words"].is_share else "0"
    if math.isnan(row["p_holm"]):
        verdict = f"beside {chance} ({_on_few(results)})"
    elif row["differs"]:
        side = "above" if row["is_higher"] else "below"
        verdict = f"which is {side} {chance} ({_in_how_many(row)})"
    else:
        verdict = f"which is not clearly different from {chance} ({row['sureness']})"
    meaning = MEANINGS_ABOVE_ZERO.get(row["measure"], "") if is_above_chance(row) else ""
    if meaning:
        meaning = f" That is, the subjects {meaning}."
    return capital(f"{opening} is {row['b']}, {verdict}.{meaning}")


def is_above_chance(row: Row) -> bool:
    return bool(row["differs"] and row["is_higher"])


def _on_few(results: Results) -> str:
    """One animal's alternations can be tested on their own."""
    if len(results.trials) != 1 or "p_above_chance" not in results.trials:
        return "too few subjects to test"
    (trial,) = results.trials.to_dict("records")
    runs = trial["entries"] - trial["reentries"] - 2
    count = f"{trial['alternations']:.0f} of {runs} runs of three entries"
    return f"{count}; one-sided binomial {p_is(trial['p_above_chance'])}"
