"""The tables of a result, and the columns of the one that holds its findings."""

from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

TABLES = (
    *("findings", "fits", "parameters", "baselines", "families", "robustness", "places"),
    *("routes", "patterns", "regression", "predictive", "curves", "earnings", "candidate_curves"),
    *("position_density", "population", "group_frequencies", "subject_groups", "groups"),
    *("behaviour", "group_tests", "confusion", "inversion", "parameter_recovery", "simulations"),
    *("parts", "validation", "gaps", "hierarchy", "group_priors", "shrunken"),
    *("conditions", "condition_tests", "evidence", "rule_changes"),
    *("switches", "switch_fits", "switch_times", "switch_parameters"),
    *("sources", "recovered", "no_learning", "answers", "standard_plot"),
    *("glossary", "recovered_parameters"),
)

MAX_SUBJECTS_DRAWN, SAMPLE_DRAWN = 120, 12

QUESTIONS = ("improves", "reward_matters", "reproduces", "map_settled", "rule_settled")

_FIGURES = (
    ("boolean", "above_chance rises"),
    ("float64", "early_reward late_reward chance_reward best_reward share_of_best"),
    ("float64", "above_chance_p rise_p"),
    ("boolean", "sees_reward"),
    ("str", "reward_model null_model"),
    ("float64", "reward_bic null_bic reward_margin"),
    ("float64", "observed_reward simulated_reward simulated_low simulated_high"),
    ("float64", "observed_late_reward simulated_late_reward stages_outside_band"),
    ("str", "routes_that_disagree"),
    ("boolean", "fails_to_learn"),
    ("str", "map_rival"),
    ("float64", "map_margin map_support map_rival_support"),
    ("str", "rule_rival"),
    ("float64", "rule_margin rule_support rule_rival_support"),
    ("str", "baseline"),
    ("float64", "baseline_margin"),
    ("boolean", "beats_baseline baseline_predicts_better weak_support few_sessions"),
    ("str", "not_simulated"),
)
FINDINGS = {"subject": "str", "model": "str"} | dict.fromkeys(QUESTIONS, "boolean")
FINDINGS |= {name: kind for kind, names in _FIGURES for name in names.split()}


def count_drawn(n_subjects: int) -> int:
    """Return how many subjects, from the first, get figures and have their rivals run freely.

    Nobody leafs through many hundreds, so of those only a sample is drawn.
    """
    return n_subjects if n_subjects <= MAX_SUBJECTS_DRAWN else SAMPLE_DRAWN


def findings_table(rows: Iterable[Mapping[str, Any]]) -> pd.DataFrame:
    """Return the findings. Whatever a row leaves out was not judged, and is blank."""
    return typed_table(rows, FINDINGS)


def typed_table(rows: Iterable[Mapping[str, Any]], kinds: dict[str, str]) -> pd.DataFrame:
    """Return just these columns, of these types, blank where a row lacks one."""
    table = pd.DataFrame(list(rows)).reindex(columns=list(kinds)).astype(kinds)
    return table.fillna(dict.fromkeys(table.select_dtypes("str"), ""))
