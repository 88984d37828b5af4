"""What each measure is called, how it is defined, and how its values are written."""

from typing import NamedTuple

from cogmaze.report.claims import words_for as claim_words
from cogmaze.report.sense import (
    Sense,
    parameter_words,
    plain_sense,
    preference_for,
    sense_of_behaviour,
    sense_of_claim,
)
from cogmaze.report.wording import capital, kind_of, number
from cogmaze.study.results.fitted import Results
from cogmaze.study.results.outcome import Row
from cogmaze.task.task import Task
from cogmaze.terms import (
    BEHAVIOUR,
    BY_DISTANCE,
    CLAIM,
    CONDITION,
    COUNTS,
    CRITERION,
    CRITERION_CORRECT,
    CRITERION_TRIALS,
    ERRORS,
    IRREGULAR_SHARE,
    NEIGHBOURS,
    PARAMETER,
    REFERENCE_ERRORS,
    SHARE,
    STATE,
    STAY_BY_REWARD,
    STAY_BY_TRANSITION,
    SUCCESS_RATE,
    TIME_PER_ROUTE,
    WORKING_ERRORS,
)

OF_SUBJECTS = (CLAIM, "model", "rule", "representation")
"""The kinds of measure that are a share of subjects."""
DEFINITIONS = {
    SUCCESS_RATE: "the share of routes, or of trials with several steps, that were rewarded",
    ERRORS: "routes, or trials with several steps, that were not rewarded",
    WORKING_ERRORS: "re-entries of an arm within a trial",
    REFERENCE_ERRORS: "first entries of an arm with no bait",
    TIME_PER_ROUTE: "the median",
    CRITERION: f"until {CRITERION_CORRECT} of the last "
    f"{CRITERION_TRIALS} had paid, or else all those of that rule",
    STAY_BY_REWARD: "how much more often a first choice was repeated after a reward",
    STAY_BY_TRANSITION: "the effect of reward after a common transition, less that "
    "after a rare one",
    BY_DISTANCE: "the logarithm of how much more often than chance routes of each length were "
    "taken, as one test",
}
"""What the methods say of each measure of routes whose name is not its definition."""


class MeasureWords(NamedTuple):
    """What a measure is called, its unit, and how one of its values is written."""

    name: str
    unit: str = ""
    form: str = "3"

    @property
    def is_share(self) -> bool:
        return "%" in self.form

    @property
    def heading(self) -> str:
        """Its name with its unit, as for an axis or a column."""
        name = capital(self.name.removeprefix("count of "))
        is_plain = self.is_share or not self.unit or self.unit.startswith("a ")
        return name if is_plain else f"{name} ({self.unit})"

    def value(self, value: float) -> str:
        return number(value, self.form)

    def difference(self, value: float) -> str:
        """Write a difference. One of shares is in percentage points, with no sign for those."""
        return number(100 * value if self.is_share else value, "2")


def words_for(task: Task, measure: str) -> MeasureWords | None:
    """Return the words for a column of `sessions.csv` or `trials.csv`, if it is a measure."""
    if measure.endswith(SHARE):
        state = measure.removesuffix(SHARE)
        is_strategy = task.file.strategies and state in task.file.strategies.models
        name = f"the strategy “{state}”" if is_strategy else state.replace("state", "state ")
        return MeasureWords(f"share of {name}", f"of {task.words.routes}", ".0%")
    return (_of_trials(task) if task.measures.of_trials else _of_routes(task)).get(measure)


def _of_trials(task: Task) -> dict[str, MeasureWords]:
    length = (task.file.arena and task.file.arena.unit) or "tracker's units"
    latency = "primary latency" if task.file.holes else f"latency to the {task.words.goal}"
    return {
        "latency": MeasureWords(latency, "s"),
        "escape_latency": MeasureWords("time to the end of the trial", "s"),
        "errors": MeasureWords("count of primary errors", "a trial"),
        "total_errors": MeasureWords("count of total errors", "a trial"),
        "reached": MeasureWords("share of trials solved", "", ".0%"),
        "proximity": MeasureWords("proximity", length),
        "path_length": MeasureWords("path length", length),
        "speed": MeasureWords("speed", f"{length}/s"),
        "near_wall": MeasureWords("time near the wall", "of a trial", ".0%"),
        "quadrant_target": MeasureWords("time in the target quadrant", "of a probe", ".0%"),
        "crossings": MeasureWords(f"count of {task.words.goal} crossings", "a probe"),
        "entries": MeasureWords("count of arm entries", "a session"),
        "alternation": MeasureWords("share of alternations", "", ".1%"),
    }


def _of_routes(task: Task) -> dict[str, MeasureWords]:
    each = "a trial" if task.is_carried else "a session"
    words = {name: MeasureWords(f"count of {name}", each) for name in COUNTS}
    for name in (SUCCESS_RATE, NEIGHBOURS, IRREGULAR_SHARE):
        words[name] = MeasureWords(name, "of routes", ".1%")
    if task.file.trials:
        words[IRREGULAR_SHARE] = MeasureWords("share of missed trials", "", ".1%")
    return words | {
        TIME_PER_ROUTE: MeasureWords(TIME_PER_ROUTE, "s"),
        CRITERION: MeasureWords(f"count of {CRITERION}"),
        BY_DISTANCE: MeasureWords(BY_DISTANCE, "log odds"),
    }


def common_model(results: Results) -> str:
    """Return the one model in whose parameters groups, or else conditions, were compared."""
    if len(groups := results.table("groups")) and groups["common_model"].iloc[0]:
        return str(groups["common_model"].iloc[0])
    return next(iter(results.conditions.get("model", ())), "")


def measure_in_words(results: Results, kind: str, measure: str) -> MeasureWords:
    """Return the words for anything that was compared."""
    if kind == CLAIM:
        # This is found blind to group, so it is not the group's share in study_claims.csv.
        does = claim_words(results, measure).singular
        return MeasureWords(f"probability that a subject {does}", "", ".0%")
    if kind in OF_SUBJECTS:
        return MeasureWords(f"share with the {kind_of(kind)} {measure}", "", ".0%")
    if kind == CONDITION:
        name, _, levels = measure.partition(", ")
        is_varied = name in set(results.conditions.get("parameter", ()))
        words = measure_in_words(results, PARAMETER if is_varied else BEHAVIOUR, name)
        return words._replace(name=f"change in {words.name}, {levels}")
    if own := results.data.measures:
        return MeasureWords(measure, own.get(measure, ""))
    if kind in (BEHAVIOUR, STATE):
        return words_for(results.task, measure) or MeasureWords(measure)
    meanings = results.meanings
    model = common_model(results)
    if bias := meanings.bias_level(model, f"{measure}_"):
        word, level = bias
        if not level:
            by = " and ".join(each.phrase for each in meanings.features_of(word)) or "by action"
            return MeasureWords(f"preference {by}", "log odds")
    name = parameter_words(results, model, measure).name
    return MeasureWords(name, meanings.parameter(model, measure).unit)


def level_in_words(results: Results, row: Row) -> str:
    """Name the level at which a preference differs most, if it has several."""
    if not row["level"] or row["kind"] not in (PARAMETER, BEHAVIOUR):
        return ""
    if row["measure"] == BY_DISTANCE:
        return f"going a distance of {row['level']}"
    name = f"{row['measure']}_{row['level']}"
    bias = row["kind"] == PARAMETER and results.meanings.bias_level(common_model(results), name)
    return results.meanings.level(*bias) if bias else ""


def what_they_did(results: Results, row: Row, name: str, is_higher: bool) -> str:
    """Say what a difference in a row of comparisons means. `name` is that of its measure."""
    values = row["value_a"], row["value_b"]
    sense: Sense | None = None
    if level := level_in_words(results, row):
        sense = preference_for(level).between(*values)
    elif row["kind"] == PARAMETER:
        sense = parameter_words(results, common_model(results), row["measure"]).between(*values)
    elif row["kind"] == CLAIM:
        sense = sense_of_claim(results, row["measure"])
    elif row["kind"] in (BEHAVIOUR, STATE) and not results.data.measures:
        sense = sense_of_behaviour(results.task, row["measure"])
    sense = sense or plain_sense(name)
    return sense.higher if is_higher else sense.lower
