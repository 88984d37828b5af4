"""The words for the five findings, and for each doubt about a winner. They are nowhere else."""

from typing import NamedTuple

import pandas as pd

from cogmaze.study.results.outcomes import Results, Row


class Finding(NamedTuple):
    """A check's short label, and what it means."""

    label: str
    meaning: str


FINDINGS = {
    "improves": Finding(
        "Improves",
        "it earns more than chance, and no less than at first; and either the rise is clear, or "
        "reward matters",
    ),
    "reward_matters": Finding("Reward matters", "it is clear that reward shapes its choices"),
    "reproduces": Finding(
        "Model reproduces it", "run freely, the best predictor typically does what the animal did"
    ),
    "map_settled": Finding("Map settled", "each place of decision is a clear yes or no"),
    "rule_settled": Finding(
        "Rule settled", "each kind of learning that improves the fit is a clear yes"
    ),
}
"""By their columns in the table of findings."""


def judged_findings(results: Results) -> list[str]:
    """Return the findings that were judged for any subject."""
    return [name for name in FINDINGS if results.findings[name].notna().any()]


def explain(results: Results) -> list[Finding]:
    """Return the judged findings; none if of an earlier format, which had other criteria."""
    is_current = "space" in results.run.get("search", {})
    return [FINDINGS[name] for name in judged_findings(results) if is_current]


def answers_in(row: Row, table: pd.DataFrame) -> dict[str, str]:
    """Return a row's answer to each finding, by its label, less those blank in all its table."""
    return {
        finding.label: "not judged" if pd.isna(row[name]) else "yes" if row[name] else "no"
        for name, finding in FINDINGS.items()
        if name in table and table[name].count()
    }


def doubts_about(results: Results, subject: str) -> list[str]:
    """Return the reasons, beyond the findings, to doubt a subject's winner."""
    found = results.rows("findings", subject)[0]
    doubts = {
        "Its fit did not converge.": found["converged"] is False,
        "A model that learns nothing fits at least as well.": (
            found["sees_reward"] is not False and not found["beats_baseline"]
        ),
        "With hidden states it predicts better.": any(
            row["verdict"] == "states" for row in results.rows("state_fits", subject)
        ),
        "A switch of model during training fits better.": any(
            row["switched"] for row in results.rows("switches", subject)
        ),
        "A model that learns nothing predicts later sessions better.": (
            found["baseline_predicts_better"]
        ),
        "Run freely, it fails to learn the task.": found["fails_to_learn"],
        f"Its free runs give no verdict: {found['runs_undecided']}.": found["runs_undecided"],
    }
    return [sentence for sentence, holds in doubts.items() if holds]
