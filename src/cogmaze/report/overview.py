"""What was found across subjects, groups and simulations, in words."""

from typing import Any

import pandas as pd

from cogmaze.errors import listing
from cogmaze.report.claims import count_claims
from cogmaze.report.wording import exactly, kind_of, number, parameter_in_words
from cogmaze.study.cohort.population import OTHER
from cogmaze.study.results.outcomes import Outcome, Recovery, Results, Row
from cogmaze.study.results.schema import QUESTIONS
from cogmaze.study.thresholds import THRESHOLDS

MENTIONED_SHARE = 0.2
# A column of the findings, the answer that is counted, and what it says.
COUNTED = (
    ("improves", True, "the animal improves"),
    ("improves", False, "the animal shows no improvement"),
    ("reward_matters", True, "reward explains choices beyond habit"),
    ("reproduces", True, "the winner, run freely, does what the animal did"),
    ("fails_to_learn", True, "the winner does not learn the task when it runs freely"),
    ("beats_baseline", False, "a baseline that learns nothing does as well as any candidate"),
    ("map_settled", False, "the data do not settle the map"),
    ("rule_settled", False, "the data do not settle the rule"),
)


def caveats(results: Outcome) -> list[str]:
    """Return what holds for the whole run."""
    run = results.run
    said = [f'Skipped subject "{name}": {why}' for name, why in run["skipped"].items()]
    said += [f"Failed, and left out: {failure}" for failure in run["failures"][:10]]
    if len(run["failures"]) > 10:
        said.append(f"{len(run['failures']) - 10} more failures are listed in run.json.")
    if reasons := list(run.get("not_simulated", {}).values()):
        said.append(
            f"For {len(reasons)} subject{'s' * (len(reasons) > 1)}, neither improvement nor the "
            f"winner's free runs are judged. {reasons[0]}"
        )
    spent = run.get("search", {}).get("spent", {})
    if cut := [name for name, each in spent.items() if each["cut_short"]]:
        said.append(
            f"The search reached its budget of {run['search']['budget']:,} fits for "
            f"{listing(cut, 4)}, and the claims that it had not finished are unclear. "
            "cogmaze search with a larger --budget goes further."
        )
    if not results.table("hierarchy").get("settled", pd.Series(True)).all():
        said.append("The group priors had not settled when their rounds ran out.")
    if run.get("reward_unit", 1) != 1:
        said.append(
            f"Rewards are counted in units of {exactly(run['reward_unit'])}, for all subjects."
        )
    return said


def on_population(results: Results) -> list[str]:
    said = []
    if len(results.population):
        for kind, rows in results.population.groupby("kind", sort=False):
            top = rows.sort_values(["commonest", "frequency"], kind="stable").iloc[-1]
            word = kind_of(str(kind)).replace("rule", "first rule")
            if top["name"] == OTHER:
                said.append(f"No {word} among the task's candidates is clearly the commonest.")
                continue
            figures = (
                f"frequency {top['frequency']:.0%}; protected exceedance probability "
                f"{top['protected_exceedance']:.3f}; ahead in {top['support']:.1%} of resamples of "
                "the subjects"
            )
            said.append(
                f"The commonest {word} is {top['name']} ({figures})."
                if top["commonest"]
                else f"No {word} is clearly the commonest (at best {top['name']}: {figures})."
            )
    findings = results.findings
    for column, answer, words in COUNTED if len(findings) > 1 else ():
        if count := (findings[column] == answer).sum():
            judged = " judged" * bool(findings[column].isna().any())
            said.append(f"For {count} of {findings[column].count()} subjects{judged}, {words}.")
    return said


def on_what_they_do(results: Results) -> list[str]:
    """Count the subjects of which each claim is clearly true, where that is a fair share."""
    question, n = results.task.file.question, len(results.subjects)
    return [
        f"{row['yes']} of {n}: {row['meaning']}."
        for row in count_claims(results)
        if row["yes"] >= MENTIONED_SHARE * n and not (question and row["claim"] in question.answers)
    ]


def count_findings(results: Results) -> list[Row]:
    """Return, for each of the five findings, how many subjects it holds for and was judged for."""
    findings = results.findings
    return [
        {"name": name, "yes": int(findings[name].sum()), "judged": int(findings[name].count())}
        for name in QUESTIONS
    ]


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
    rows: Any = recovery.table("recovered")
    for row in rows[~rows["well_recovered"]].itertuples():
        said.append(
            f"{row.model} won only {row.share:.0%} of its own simulations, and was most often "
            f"taken for {row.taken_for} ({row.taken_for_share:.0%})."
        )
    if not rows["enough_simulations"].all():
        enough = THRESHOLDS.enough_simulations
        said.append(f"These shares are rough: use {enough} simulations or more.")
    elif len(said) == 1 and len(recovered) > 1:
        said.append(
            f"None won less than {recovered.min():.0%} of its own, so on such data these models "
            "can be told apart, if one of them is true."
        )
    return said + _on_parameters(recovery)


def _on_parameters(recovery: Recovery) -> list[str]:
    if (rows := recovery.recovered_parameters).empty:
        return []
    poor = [
        f"In {row['learner']}, {parameter_in_words(recovery, row['learner'], row['parameter'])} "
        f"recovers poorly: its estimates and true values correlate at "
        f"{number(row['correlation'], '.2f')}."
        for row in rows[~rows["well_recovered"]].to_dict("records")
    ]
    least = rows["correlation"].min()
    return poor or [f"Every parameter recovers well, with a correlation of {least:.2f} or more."]
