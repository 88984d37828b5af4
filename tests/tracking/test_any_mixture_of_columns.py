"""However a table names, omits or orders its subjects, frames and confidence, no other record."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import Phase, assume, event, given, settings
from hypothesis import strategies as st

from cogmaze import CogmazeError, extract_visits

ROUTES = {"ann": ["LF", "A", "B", "RF"], "bo": ["RF", "B", "A", "LF"]}
# Frames 50 to 69 are lost, and with them the third node.
RECORD = [["LF", "A", "?", "RF"], ["RF", "B", "?", "LF"]]
# When each crosses into its last zone. A clock that is one frame late is further off than 0.09 s.
ARRIVALS = [7.7, 7.775]
KNOWN = {
    "subject": ["subject", "Animal ID"],
    "frame": ["frame", "Frame number"],
    "confidence": ["confidence", "likelihood", "p"],
}
UNKNOWN = {
    "subject": ["Tier", "id", "fish"],
    "frame": ["imageNumber", "n", "Bild"],
    "confidence": ["Güte", "q", "certainty"],
}


def header(role):
    return st.sampled_from([*KNOWN[role], *UNKNOWN[role], None])


# Shrinking would take minutes.
@settings(max_examples=200, phases=[Phase.generate])
@given(
    headers=st.fixed_dictionaries({role: header(role) for role in KNOWN}),
    order=st.permutations(["subject", "frame", "x", "y", "confidence"]),
    labels=st.sampled_from([["ann"], ["ann", "bo"], [0, 1]]),
    loss=st.sampled_from(["blank", "infinite", "unsure", "left out"]),
    is_interleaved=st.booleans(),
    has_index=st.booleans(),
    separator=st.sampled_from(",;\t"),
)
def test_the_same_record_or_a_question(
    maze, walk, tmp_path_factory, headers, order, labels, loss, is_interleaved, has_index, separator
):
    # Without these columns, the file itself no longer holds the record.
    assume(headers["frame"] or loss != "left out")
    assume(headers["confidence"] or loss != "unsure")
    assume(headers["frame"] or headers["subject"] or is_interleaved or len(labels) == 1)

    tables = []
    for label, route in zip(labels, ROUTES.values(), strict=False):
        table = walk(route[0], *route, route[-1])[::5].reset_index(drop=True)
        table = table.assign(subject=label, frame=table.index, confidence=0.95)
        lost = table.index[50:70]
        table.loc[lost, "confidence"] = 0.05
        if loss in ("blank", "infinite"):
            table.loc[lost, ["x", "y"]] = np.nan if loss == "blank" else np.inf
        tables.append(table.drop(lost) if loss == "left out" else table)
    table = pd.concat(tables)
    table = table.sort_index(kind="stable") if is_interleaved else table
    table = table[[name for name in order if headers.get(name, name)]].rename(columns=headers)
    path = tmp_path_factory.mktemp("mixed") / "track.csv"
    table.reset_index(drop=True).to_csv(path, sep=separator, index=has_index)

    def check(columns):
        visits = extract_visits(path, maze, fps=10, columns=columns).visits
        by_subject = visits.groupby("subject", sort=False)
        assert by_subject.node.agg(list).tolist() == RECORD[: len(labels)]
        assert by_subject.time.max().tolist() == pytest.approx(ARRIVALS[: len(labels)], abs=0.09)

    lacks_subjects = not headers["subject"] and len(labels) > 1
    renamed = {role: name for role, name in headers.items() if name in UNKNOWN[role]}
    try:
        check({})
    except CogmazeError:
        event("a question")
        assert renamed or lacks_subjects
        if not lacks_subjects:
            check(renamed)
