"""What was found across subjects, groups and simulations, in words."""

from collections import Counter
from typing import Any

import pandas as pd

from cogmaze.errors import join, listing
from cogmaze.report.wording import exactly, kind_of, number, parameter_in_words
from cogmaze.study.results import Outcome, Recovery, Results, Row
from cogmaze.study.schema import QUESTIONS
from cogmaze.study.thresholds import THRESHOLDS

MENTIONED_SHARE = 0.2
# A column of the findings, the answer that is counted, and what it says.
COUNTED = (
    ("improves", True, "the animal improves"),
    ("improves", False, "the animal shows no improvement"),
    ("reward_matters", True, "reward explains choices beyond habit"),
    ("reward_matters", False, "a model that ignores reward does as well as any learner"),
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
            f"The search for parts reached its budget of {run['search']['budget']:,} sums, and was "
            f"cut short, for {listing(cut, 4)}. A larger --budget may find better."
        )
    if not results.table("hierarchy").get("settled", pd.Series(True)).all():
        said.append("The group priors had not settled when their rounds ran out.")
    if run["options"].get("quick"):
        said.append(
            "This quick run fitted the plain candidates alone. Whether reward matters is not "
            "judged, and a habit or a bias could be passing for learning, a map or a rule."
        )
    if run.get("reward_unit", 1) != 1:
        said.append(
            f"Rewards are counted in units of {exactly(run['reward_unit'])}, for all subjects."
        )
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
    terms = " Parts were added, dropped and swapped one at a time." * search["terms"]
    if views := join(search.get("views", [])):
        tried = f" The views {views} were tried on the named and the leading maps."
        terms = tried + terms
    return [f"{how}, with each rule and memory {memory}.{terms} Up to {most:,} fits a subject."]


def on_population(results: Results) -> list[str]:
    said = []
    if len(results.population):
        for kind, rows in results.population.groupby("kind", sort=False):
            top = rows.sort_values(["commonest", "frequency"], kind="stable").iloc[-1]
            word = kind_of(str(kind))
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
    """Say what the winners have in common, by counting them."""
    best, meanings, n = results.best, results.meanings, len(results.subjects)
    said = []
    for name, count in best["representation"].value_counts().head(2).items():
        if (words := meanings.representation(str(name))) and (
            not said or count >= MENTIONED_SHARE * n
        ):
            said.append(f"{count} of {n}: {words} [{name}].")
    parts = Counter(
        part
        for model in best["model"]
        for part in meanings.terms_in([model])
        if part.kind != "feature" and part.phrase
    )
    # Learners come first, then habits, then the rest.
    for part, count in sorted(
        parts.most_common(), key=lambda p: (p[0].kind != "rule", p[0].other_phrase)
    ):
        if count >= MENTIONED_SHARE * n:
            words = part.phrase + ", or the opposite" * bool(part.other_phrase)
            said.append(f"{count} of {n}: {words} [{part.name}].")
    return said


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
