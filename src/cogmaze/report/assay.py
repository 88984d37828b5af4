"""A water maze, a Barnes maze or spontaneous alternation, in its field's words."""

from collections.abc import Iterator

import pandas as pd

from cogmaze.errors import join
from cogmaze.report.claims import words_for as claim_words
from cogmaze.report.comparisons import describe, sentence
from cogmaze.report.learning import on_course, on_learning
from cogmaze.report.measures import MeasureWords, words_for
from cogmaze.report.wording import as_probability, capital
from cogmaze.study.assays.trials import CLASS, mean_by, without_probes
from cogmaze.study.claims.claims import REWARD
from cogmaze.study.claims.verdicts import NO, YES
from cogmaze.study.results.fitted import Results
from cogmaze.study.results.outcome import Row
from cogmaze.task.arena import REMARK
from cogmaze.terms import OF_PROBES, SHARE


def list_measures(results: Results) -> dict[str, MeasureWords]:
    """Return the measures that these trials have, the field's main one first."""
    if own := results.data.measures:
        return {name: MeasureWords(name, unit) for name, unit in own.items()}
    first = ("alternation", "errors", "latency")
    names = dict.fromkeys([*(n for n in first if n in results.trials), *results.trials])
    all_words = {name: words_for(results.task, name) for name in names}
    return {name: words for name, words in all_words.items() if words}


def on_trials(results: Results) -> list[str]:
    """Say what changes over training, and what is above chance."""
    if results.data.measures:
        return on_learning(results, other_measures=True)
    said = on_learning(results, other_measures=True)
    said += _on_reentries(results.trials)
    return [*said, *_on_unreached(results), *_on_remarks(results.trials)]


def list_knowing(results: Results) -> list[Row]:
    """Return the claim that the goal's place is known: for everyone, and then for each group."""
    if not results.task.arena:
        return []
    rows = results.study_claims.to_dict("records")
    if len(results.animals) == 1 and rows:
        (own, *_) = results.claims.to_dict("records")
        return [own | {"who": "the subject", "is_plural": False}]
    of_groups = [row | {"who": f"the {row['group']} group", "is_plural": False} for row in rows[1:]]
    everyone = "the groups taken together" if of_groups else "the subjects"
    return [row | {"who": everyone, "is_plural": True} for row in rows[:1]] + of_groups


def say_who_knows(results: Results, row: Row) -> str:
    """Return a row of `list_knowing` as a clause, such as "the subjects know where it is"."""
    words = claim_words(results, REWARD)
    knows = words.plural if row["is_plural"] else words.singular
    return f"{row['who']} {knows}"


def on_knowing(results: Results) -> list[str]:
    """Say who knows where the goal is."""
    rows = list_knowing(results)
    # One group that knows can carry the rest, so the whole is given only if no group is clear.
    if any(row["verdict"] in (YES, NO) for row in rows[1:]):
        rows = rows[1:]
    said = []
    for row in rows:
        knows = say_who_knows(results, row)
        if row["verdict"] == YES:
            text = knows
        elif row["verdict"] == NO:
            text = f"{row['who']} showed no pull towards the {results.task.words.goal}"
        else:
            text = f"it is unclear whether {knows}"
        of_what = " of a pull" if row["verdict"] == NO else ""
        said.append(capital(f"{text} (probability{of_what} {as_probability(row['probability'])})."))
    return said


def _on_remarks(trials: pd.DataFrame) -> Iterator[str]:
    if count := trials.get(REMARK, pd.Series()).astype(bool).sum():
        yield (
            f"The column {REMARK} of trials.csv says what was mended, or is in doubt, in "
            f"{count:,} of {len(trials):,} trials."
        )


def on_strategies(results: Results) -> list[str]:
    """Say what each strategy is, and how its share changes."""
    if results.data.measures:
        return []
    given = results.task.file.strategies
    said = []
    tests = [row for row in describe(results, results.trial_tests) if not row["group"]]
    trials = results.trials
    for name in trials.filter(regex=f"{SHARE}$"):
        state = name.removesuffix(SHARE)
        # The share is of moves, so a long trial weighs more.
        share = (trials[name] * trials["moves"]).sum() / trials["moves"].sum()
        does = given.models[state].does if given and state in given.models else ""
        if not share:
            said.append(f"There is no clear sign of “{state}”.")
            continue
        does = f" {results.task.in_own_words(does)}, and" if does else ""
        said.append(f"“{state}”{does} takes {share:.0%} of all moves.")
        for row in tests:
            if row["measure"] == name and (row["differs"] or row["explained_by"]):
                course = on_course(results, row)
                said[-1] += " " + sentence(row, f"a subject's mean share {course}")
    tested = [row for row in tests if row["measure"].endswith(SHARE) and row["could_differ"]]
    if tested and not any(row["differs"] for row in tested):
        said.append("Over all the subjects together, no strategy's share clearly changes.")
    return [*said, *_on_classes(results.trials)]


def _on_classes(trials: pd.DataFrame) -> Iterator[str]:
    if CLASS in trials and len(classes := without_probes(trials)[CLASS].replace("", None).dropna()):
        shares = classes.value_counts(normalize=True)
        named = [f"{name} in {share:.0%}" for name, share in shares.items()]
        yield f"Taken whole, the trials of training are {join(named)}."


def _on_reentries(trials: pd.DataFrame) -> Iterator[str]:
    if "alternation" in trials and (count := trials["reentries"].sum()):
        share, chance = trials[["alternation_all_entries", "chance_all_entries"]].mean()
        yield (
            f"Of {trials['entries'].sum():,} entries, {count:,} went back into the same arm, and "
            f"are merged. With those counted, the share is {share:.1%}, and chance {chance:.1%}."
        )


def _on_unreached(results: Results) -> Iterator[str]:
    if "reached" in (trials := results.trials):
        reached = without_probes(trials)["reached"].dropna()
        if n_missed := (~reached).sum():
            yield (
                f"In {n_missed:,} of {len(reached):,} trials the {results.task.words.goal} was not "
                "reached. Those count for the whole time allowed."
            )


def list_subjects(results: Results) -> list[Row]:
    """Return a row of means for each subject. Those of training leave out the probes."""
    trials = results.trials
    measures = list_measures(results)
    training = without_probes(trials)
    table = pd.DataFrame(index=pd.Index(results.animals))
    for name in measures:
        is_of_probes = name in OF_PROBES and len(training) < len(trials)
        rows = (trials.drop(training.index) if is_of_probes else training).dropna(subset=name)
        table[name] = mean_by(rows, name, [rows["subject"]])
    if len(groups := results.table("subject_groups")):
        table["group"] = groups.set_index("subject")["group"]
    return table.rename_axis("subject").reset_index().to_dict("records")
