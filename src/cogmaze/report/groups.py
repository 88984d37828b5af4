"""How groups differ, in words."""

from collections import defaultdict

from cogmaze.errors import join
from cogmaze.report.wording import capital, kind_of, number, p_is, parameter_in_words
from cogmaze.study.results import Results, Row

# The usual words for the size of Cliff's delta. They serve for a difference in shares too.
SIZES = ((0.474, "large"), (0.33, "moderate"), (0, "small"))


def describe_group_tests(results: Results) -> list[Row]:
    """Return the rows of `group_tests` with words for each, the clearest differences first."""
    rows = []
    for row in results.group_tests.to_dict("records"):
        is_share = row["kind"] not in ("parameter", "behaviour", "condition")
        for key, column in (("a", "value_a"), ("b", "value_b")):
            row[key] = number(row[column], ".0%" if is_share else "3")
        by, low, high = (
            number(row[column], ".0%" if is_share else "2")
            for column in ("difference", "ci_low", "ci_high")
        )
        row["interval"] = f"{by} ({low} to {high})"
        row["effect"] = abs(row["difference" if is_share else "cliffs_delta"])
        row["size"] = next(word for least, word in SIZES if not row["effect"] < least)
        row["direction"] = "higher" if row["difference"] > 0 else "lower"
        outcome = f"{row['direction']} in {row['group_b']}, a {row['size']} difference"
        if row["differs"] and row["a"] == row["b"]:
            higher = row["group_b" if row["cliffs_delta"] > 0 else "group_a"]
            outcome = f"ranks higher in {higher}, though the medians are the same"
        outcome = outcome if row["differs"] else "no clear difference"
        rows.append(row | {"what": _measure_in_words(results, row), "outcome": outcome})
    return sorted(rows, key=lambda row: (not row["differs"], -row["effect"]))


def _measure_in_words(results: Results, row: Row) -> str:
    kind, measure = row["kind"], row["measure"]
    model = results.table("groups")["common_model"].iloc[0]
    if kind == "parameter":
        return parameter_in_words(results, model, measure)
    if kind == "condition":
        names = results.conditions["parameter"].unique()
        name = next(name for name in names if measure.startswith(f"{name}, "))
        return f"change in {parameter_in_words(results, model, name)}{measure.removeprefix(name)}"
    return measure if kind == "behaviour" else f"share with the {kind_of(kind)} {measure}"


def on_differences(results: Results, tests: list[Row]) -> list[str]:
    """Give the direction and size of each difference between groups, or say that there is none."""
    if tests and not any(row["could_differ"] for row in tests):
        return ["With so few subjects, no difference could be significant, however large."]
    model = results.table("groups")["common_model"].iloc[0]
    # The levels of one bias that differ in the same way are one finding.
    findings: dict[object, list[Row]] = defaultdict(list)
    for i, row in enumerate(row for row in tests if row["differs"]):
        is_clear = row["kind"] == "parameter" and row["a"] != row["b"] and ":" not in row["measure"]
        bias = results.meanings.bias_level(model, row["measure"]) if is_clear else None
        key = (bias[0], row["group_a"], row["group_b"], row["direction"]) if bias else i
        findings[key].append(row | {"bias": bias})
    said = [
        _on_a_bias(results, model, rows) if rows[0]["bias"] else _on_a_measure(rows[0])
        for rows in findings.values()
    ]
    return said or [f"None of the {len(tests)} differences tested survives Holm's correction."]


def _on_a_measure(row: Row) -> str:
    return (
        f"{capital(row['what'])}: {row['outcome']} ({row['b']} in {row['group_b']} against "
        f"{row['a']} in {row['group_a']}; {p_is(row['p_holm'])})."
    )


def _on_a_bias(results: Results, model: str, rows: list[Row]) -> str:
    meanings, top, word = results.meanings, rows[0], rows[0]["bias"][0]
    levels = sorted(row["bias"][1] for row in rows)
    features = meanings.features_of(word)
    if len(features) == 1 and "{}" in features[0].other_phrase and "none" not in levels:
        liked = meanings.level(
            word, " or ".join(filter(None, [", ".join(levels[:-1]), levels[-1]]))
        )
    else:
        liked = " or ".join(meanings.level(word, level) for level in levels)
    held = results.parameters.query("model == @model and fixed and estimate == 0")["parameter"]
    prefix = top["measure"].removesuffix(top["bias"][1])
    first = next((name.removeprefix(prefix) for name in held if name.startswith(prefix)), "no")
    over = f", over {meanings.level(word, first)}," * (first != "no")
    return (
        f"The {top['group_b']} group favours {liked}{over} "
        f"{'more' if top['direction'] == 'higher' else 'less'} than the {top['group_a']} group "
        f"does [{prefix[:-1]}]: {'up to ' * (len(rows) > 1)}a {top['size']} difference "
        f"({top['b']} against {top['a']} in log odds; {p_is(top['p_holm'])})."
    )


def on_groups(results: Results) -> list[str]:
    if (groups := results.table("groups")).empty:
        return []
    said = f"Compared: {join([f'{row.n_subjects} {row.group}' for row in groups.itertuples()])}."
    if groups["parameters_compared"].all():
        said += f" Parameters are those of one model for all, {groups['common_model'].iloc[0]}."
    else:
        worst = groups.loc[groups["suited_share"].idxmin()]
        said += (
            " No one model suits every group, so parameters are not compared: the most suitable, "
            f"{worst['common_model']}, suits {worst['suited_share']:.0%} of {worst['group']}."
        )
    return [said, *on_differences(results, describe_group_tests(results))]
