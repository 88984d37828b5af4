"""What was found across subjects, groups and simulations, in words."""

from typing import Any

from cogmaze.analysis.regression import SIGNIFICANCE
from cogmaze.report.results import Outcome, Recovery, Results
from cogmaze.report.verdict import Verdict, join

WELL_RECOVERED = 0.8
ENOUGH_SIMULATIONS = 20
CLEAR_LEAD = 0.95

# The properties of a Verdict that are counted over subjects.
DOUBTS = {
    "loses_to_baseline": "a baseline that learns nothing does as well as any candidate, or better",
    "learning_adds_nothing": "the winner does as well with its learning switched off",
    "map_is_unsettled": "the data do not settle the map",
    "rule_is_unsettled": "the data do not settle the rule",
    "fails_to_learn": "the winner does not learn the task when it runs freely",
}


def caveats(results: Outcome) -> list[str]:
    """Return what holds for the whole run."""
    run = results.run
    said = [f'Skipped subject "{name}": {why}' for name, why in run["skipped"].items()]
    said += [f"Failed, and left out: {failure}" for failure in run["failures"][:10]]
    if len(run["failures"]) > 10:
        said.append(f"{len(run['failures']) - 10} more failures are listed in run.json.")
    return said


def on_search(results: Results) -> list[str]:
    if not (search := results.run.get("search")):
        return []
    maps, memory = f"{2 ** search['approaches']:,}", join(list(map(str, search["memory"])))
    most = results.fits.groupby("subject").size().max()
    how = (
        f"The search was exhaustive: all {maps} maps"
        if search["exhaustive"]
        else f"The search was local, from several starts: only some of the {maps} maps"
    )
    terms = " Terms were added and dropped stepwise." * search["terms"]
    return [f"{how}, with each rule and memory {memory}.{terms} Up to {most:,} fits a subject."]


def on_population(results: Results) -> list[str]:
    said = []
    if len(results.population):
        for kind, rows in results.population.groupby("kind", sort=False):
            top = rows.loc[rows["frequency"].idxmax()]
            sureness = top[["protected_exceedance", "support"]]
            figures = (
                f"frequency {top['frequency']:.0%}; protected exceedance probability "
                f"{top['protected_exceedance']:.3f}; ahead in {top['support']:.1%} of resamples of "
                "the subjects"
            )
            said.append(
                f"The commonest {kind} is {top['name']} ({figures})."
                if sureness.min() >= CLEAR_LEAD
                else f"No {kind} is clearly the commonest (at best {top['name']}: {figures})."
            )
    verdicts = [Verdict(results, subject) for subject in results.subjects]
    for doubt, words in DOUBTS.items():
        if len(verdicts) > 1 and (count := sum(getattr(verdict, doubt) for verdict in verdicts)):
            said.append(f"For {count} of {len(verdicts)} subjects, {words}.")
    return said


def on_groups(results: Results) -> list[str]:
    groups, tests = results.table("groups"), results.group_tests
    if groups.empty:
        return []
    sizes = join([f"{row.n_subjects} {row.group}" for row in groups.itertuples()])
    said = [
        f"Compared: {sizes}. Parameters are those of {groups['common_model'].iloc[0]}, the "
        "commonest model in the pooled subjects."
    ]
    found: Any = tests[tests["p_holm"] < SIGNIFICANCE].itertuples() if len(tests) else ()
    for row in found:
        is_parameter = row.kind == "parameter"
        a, b, low, high = (
            format(value, ".3g" if is_parameter else ".0%")
            for value in (row.value_a, row.value_b, row.ci_low, row.ci_high)
        )
        what = "The median" if is_parameter else f"The frequency of the {row.kind}"
        effect = f"Cliff's delta {row.cliffs_delta:.2f}; " if is_parameter else ""
        said.append(
            f"{what} {row.measure} is {a} in {row.group_a} and {b} in {row.group_b} (95% interval "
            f"of the difference {low} to {high}; {effect}p = {row.p_holm:.2g} after Holm's "
            "correction)."
        )
    if len(tests) and tests["lowest_possible_p"].min() * len(tests) >= SIGNIFICANCE:
        said.append("With so few subjects, no difference could be significant, however large.")
    elif len(said) == 1:
        said.append(f"None of the {len(tests)} differences tested survives Holm's correction.")
    return said


def on_recovery(recovery: Recovery) -> list[str]:
    run, recovered = recovery.run, recovery.recovered
    origin = f"in the image of {recovery.subject}" if recovery.subject else "from the task alone"
    said = [
        f"In {run['simulations']} simulations of each of {len(recovered)} models, {origin} "
        f"({run['sessions']} sessions, {run['routes']:,} routes), the true model won "
        f"{recovered.mean():.1%} of the time."
    ]
    if run["failures"]:
        said[0] += " Some jobs failed, and their simulations are missing."
    for model, share in recovered[recovered < WELL_RECOVERED].items():
        rivals = recovery.confusion.query("simulated == @model and fitted != @model")
        rival = rivals.loc[rivals["probability"].idxmax()]
        said.append(
            f"{model} won only {share:.0%} of its own simulations, and was most often taken for "
            f"{rival['fitted']} ({rival['probability']:.0%})."
        )
    if run["simulations"] < ENOUGH_SIMULATIONS:
        said.append(f"These shares are rough: use {ENOUGH_SIMULATIONS} simulations or more.")
    elif len(said) == 1 and len(recovered) > 1:
        said.append(
            f"None won less than {recovered.min():.0%} of its own, so on such data these models "
            "can be told apart, if one of them is true."
        )
    return said
