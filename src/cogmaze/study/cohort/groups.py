"""Comparing groups: in plain behaviour, in the models that suit them, and under a common model."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from cogmaze.data.subject import Dataset
from cogmaze.errors import CogmazeError, look_up
from cogmaze.inference.groups import compare_groups
from cogmaze.inference.population import Selection
from cogmaze.study.cohort.common import CommonModel
from cogmaze.study.cohort.conditions import list_differences
from cogmaze.study.cohort.population import Evidence, population_table
from cogmaze.study.thresholds import THRESHOLDS
from cogmaze.task.levels import check_spellings

MAX_GROUPS = 8
MAX_TESTED_LEVELS = 12
TIED_ESTIMATES = 1e-4
"""Estimates are ranked to this share of their range. Finer differences are the optimiser's."""


def read_design(data: Dataset, group: str, strata: Sequence[str]) -> pd.DataFrame:
    """Return each subject's group and stratum, or say why the groups cannot be compared."""

    def column(name: str) -> list[str]:
        known = dict.fromkeys(key for subject in data for key in subject.attributes)
        key = look_up(name, known, "column with one value for each subject called")
        if missing := [s.name for s in data if not s.attributes.get(key)]:
            raise CogmazeError(
                f'The column "{name}" is blank or changes for subject "{missing[0]}". '
                "Give each subject one value."
            )
        labels = [subject.attributes[key] for subject in data]
        check_spellings(name, Counter(labels).items())
        return labels

    design = pd.DataFrame({"group": column(group)}, index=[subject.name for subject in data])
    layers = list(zip([""] * len(data), *map(column, strata), strict=True))
    design["stratum"] = pd.factorize(pd.Series(layers))[0]
    sizes = design["group"].value_counts()
    if not 2 <= len(sizes) <= MAX_GROUPS or sizes.min() < 2:
        raise CogmazeError(
            f'The column "{group}" makes {len(sizes)} group(s), the smallest of {sizes.min()}. '
            f"A comparison needs from 2 to {MAX_GROUPS} groups, of two subjects or more."
        )
    if design.groupby("stratum")["group"].nunique().max() < 2:
        raise CogmazeError("No stratum holds two groups, so no labels can be permuted. Drop one.")
    return design


def tabulate_groups(
    design: pd.DataFrame,
    evidence: Evidence,
    pooled: Mapping[str, Selection],
    common: CommonModel | None,
    tables: Mapping[str, pd.DataFrame],
    counts: pd.DataFrame,
    seed: int,
) -> dict[str, pd.DataFrame]:
    design, behaviour = design.loc[evidence.subjects], tables["behaviour"]
    plain = behaviour.pivot(index="subject", columns="measure", values="value")[
        behaviour["measure"].unique()
    ]
    # Where every reward is 1, the reward a route is the success rate again.
    plain = plain.loc[design.index, ~plain.round(9).T.duplicated()]
    groups = _describe(design, counts, common)
    estimates = ties = pd.DataFrame(index=design.index)
    if common and groups["parameters_compared"].all():
        estimates, ties = _estimates(common, tables.get("shrunken"), design.index)
    changes = _changes(tables.get("conditions"), design.index)
    measures, ranked = (
        pd.concat({"behaviour": a, "parameter": b, "condition": changes}, axis=1)
        for a, b in ((plain, estimates), (plain.round(9), ties))
    )
    tests = compare_groups(
        design, _families_worth_testing(pooled, design.index), measures, ranked, seed
    )
    frequencies = {
        group: population_table(evidence.select(seed, rows.index))
        for group, rows in design.groupby("group")
    }
    return {
        "subject_groups": design["group"].rename_axis("subject").reset_index(),
        "groups": groups,
        "group_frequencies": pd.concat(frequencies, names=["group"]).reset_index("group"),
        "group_tests": mark_differences(tests),
    }


def mark_differences(tests: pd.DataFrame) -> pd.DataFrame:
    return tests.assign(
        differs=tests["p_holm"] < THRESHOLDS.significance,
        could_differ=tests["lowest_possible_p"] * len(tests) < THRESHOLDS.significance,
    )


def _families_worth_testing(pooled: Mapping[str, Selection], subjects: pd.Index) -> pd.DataFrame:
    """Return memberships by (kind, family), less rare families and any that repeat another."""
    columns: dict[tuple[str, str], pd.Series] = {}
    for kind, (_, membership) in reversed(list(pooled.items())):
        for name, mean in membership.mean().sort_values(ascending=False).items():
            own = membership[name]
            repeats = any(
                np.allclose(own, same, atol=0.02)
                for other in columns.values()
                for same in (other, 1 - other)
            )
            if not repeats and mean >= THRESHOLDS.tested_frequency:
                columns[kind, str(name)] = own
    return pd.DataFrame(columns, index=subjects)


def _estimates(
    common: CommonModel, shrunken: pd.DataFrame | None, subjects: pd.Index
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return subjects by the parameters that were fitted for everyone: as they are, and rounded."""
    model, fits = common.model, [common.fits[name] for name in subjects]
    names = [name for name in fits[0].free if all(name in fit.free for fit in fits)]
    for bias in model.agent.biases:
        levels = [name for name in names if name.startswith(bias.prefix)]
        names = [name for name in names if len(levels) <= MAX_TESTED_LEVELS or name not in levels]
    table = pd.DataFrame([fit.values for fit in fits], subjects)[names]
    if shrunken is not None and names:
        rows = shrunken[shrunken["model"] == model.name]
        table.update(rows.pivot(index="subject", columns="parameter", values="estimate"))
    declared = [model.parameters.get(name) or model.bias_parameter(name) for name in names]
    return table, (table / [TIED_ESTIMATES * (p.high - p.low) for p in declared]).round()


def _changes(conditions: pd.DataFrame | None, subjects: pd.Index) -> pd.DataFrame:
    """Return subjects by their differences between conditions; blank where one was not met."""
    found = () if conditions is None else list_differences(conditions)
    name = "{parameter}, {level_b} less {level_a}"
    return pd.DataFrame({name.format(**row): each.round(9) for row, each in found}, subjects)


def _describe(
    design: pd.DataFrame, counts: pd.DataFrame, common: CommonModel | None
) -> pd.DataFrame:
    """Return what could make groups differ for dull reasons: lost pieces, estimates on bounds."""
    groups = counts.set_index("subject").join(design["group"], how="inner").groupby("group")
    irregular, scored = groups["irregular_pieces"].sum(), groups["scored_routes"].sum()
    fits = common.fits if common else {}
    on_bound = pd.Series(
        {n: len(f.at_bound) / max(len(f.free), 1) for n, f in fits.items()}, dtype=float
    )
    suited = (common.suits if common else on_bound).groupby(design["group"]).mean()
    is_shared = design.index.isin(list(fits)).all()
    columns = {
        "n_subjects": groups.size(),
        "irregular_share": irregular / (irregular + scored),
        "common_model": common.model.name if common else "",
        "suited_share": suited,
        "parameters_compared": bool(is_shared and suited.min() >= THRESHOLDS.suited_share),
        "on_bound_share": on_bound.groupby(design["group"]).mean(),
    }
    return pd.DataFrame(columns).rename_axis("group").reset_index()
