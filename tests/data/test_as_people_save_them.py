"""Tables as people type and save them give the clean table's result."""

import datetime as dt
import hashlib
import io
import re

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cogmaze import read_visits
from cogmaze.data.writing import save_table

CLEAN = """\
subject,session,node,duration,reward,group
007,9,LF,,0,sham
007,9,A,1.5,0,sham
007,9,B,1200.25,0,sham
007,9,RF,2.125,1,sham
007,10,RF,,0,sham
007,10,B,2,0,sham
007,10,LF,3.5,0,sham
"""
HEADER, *ROWS = CLEAN.splitlines(keepends=True)
BODY = "".join(ROWS)
SEMICOLONS = CLEAN.replace(",", ";")


def frame():
    return pd.read_csv(io.StringIO(CLEAN), dtype={"subject": str})


def assert_is_the_clean_result(dataset, sessions=("9", "10")):
    (rat,) = dataset
    assert (rat.name, rat.sessions, rat.attributes["group"]) == ("007", sessions, "sham")
    assert [dataset.task.route_names[route] for route in rat.route] == ["Good.LF", "Straight.RF"]
    assert rat.edge_duration == pytest.approx([1.5, 1200.25, 2.125, 2, 3.5])
    assert rat.edge_reward.tolist() == [0, 0, 1, 0, 0]


SPELLINGS = {
    "clean": CLEAN,
    "semicolons": SEMICOLONS,
    "tabs": CLEAN.replace(",", "\t"),
    "decimal comma": SEMICOLONS.replace(".", ","),
    "quoted decimal comma": re.sub(r"(\d+)\.(\d+)", r'"\1,\2"', CLEAN),
    "thousands commas": CLEAN.replace("1200.25", '"1,200.25"'),
    "thousands points": SEMICOLONS.replace(".", ",").replace("1200", "1.200"),
    "thousands spaces": SEMICOLONS.replace(".", ",").replace("1200", "1\xa0200"),
    "byte-order mark": "\ufeff" + CLEAN,
    "windows line ends": CLEAN.replace("\n", "\r\n"),
    "old mac line ends": CLEAN.replace("\n", "\r"),
    "title": 'Maze log, "spring; 2024\n\nSubject,007\n' + CLEAN,
    "code fence": f"```csv\n{CLEAN}```\n",
    "sep line": "sep=;\n" + SEMICOLONS,
    "empty rows": CLEAN.replace("007,10,RF", "\n   \n,,,,,\n007,10,RF") + ",,,,,\n\n",
    "header again": CLEAN.replace("007,10,RF", HEADER + "007,10,RF"),
    "short row": CLEAN.replace("A,1.5,0,sham", "A,1.5"),
    "trailing separators": HEADER + BODY.replace("\n", ",\n"),
    "case and spaces": HEADER.upper().replace(",", " , ") + BODY.replace("LF", " lf\xa0"),
    "full-width": CLEAN.replace("LF", "\uff2c\uff26").replace(",2,", ",\uff12,"),
    "yes and no": CLEAN.replace(",0,", ",No,").replace(",1,", ",yes,"),
    "true and false": CLEAN.replace(",0,", ",FALSE,").replace(",1,", ",TRUE,"),
    "rewards alone": CLEAN.replace(",0,", ",,"),
    "millilitres": CLEAN.replace(",1,", ",0.05,"),
    "R's NA": CLEAN.replace(",,0", ",NA,NA"),
    "sessions as floats": CLEAN.replace(",9,", ",9.0,"),
    "sessions sorted as text": HEADER + "".join(ROWS[4:] + ROWS[:4]),
    "clock durations": CLEAN.replace("1200.25", "0:20:00.25").replace("1.5", "00:01.5"),
    "units row": HEADER + ",,,(s),pellets,\n" + BODY,
    "row of dashes": HEADER + ",,,-,-,\n" + BODY,
    "totals row": CLEAN + "Total,,,1209.375,1,\n",
    "synonyms": CLEAN.replace("subject,session", "Animal ID,Day"),
    "remark on two lines": HEADER.replace("\n", ",remark\n")
    + BODY.replace("\n", ',"slow,\nwet"\n', 1),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_text_file(tmp_path, spelling):
    (tmp_path / "log.CSV").write_bytes(SPELLINGS[spelling].encode())
    assert_is_the_clean_result(read_visits(tmp_path / "log.CSV"))


def test_parquet_and_frames(tmp_path):
    frame().to_parquet(tmp_path / "log.parquet")
    assert_is_the_clean_result(read_visits(tmp_path / "log.parquet"))
    assert_is_the_clean_result(read_visits(frame().astype(object)))
    assert_is_the_clean_result(read_visits(frame().astype("category")))
    assert_is_the_clean_result(read_visits(frame().convert_dtypes().set_index("subject")))
    assert_is_the_clean_result(read_visits([frame()[4:], frame()[:4]]))
    typed = frame().assign(
        duration=lambda t: pd.to_timedelta(t.duration, unit="s"),
        reward=lambda t: t.reward > 0,
        spikes=[[1, 2]] * 7,
    )
    assert_is_the_clean_result(read_visits(typed))


def test_a_workbook_with_dates_a_title_and_a_page_of_remarks(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Fed at noon"])
    for session, rows in frame().groupby("session"):
        page = book.create_sheet(f"day {session}")
        for row in (["Maze log"], [], list(rows)):
            page.append(row)
        for row in rows.assign(session=dt.date(2024, 3, session)).itertuples(index=False):
            page.append([None if pd.isna(cell) else cell for cell in row])
    book.save(tmp_path / "log.xlsx")
    dataset = read_visits(tmp_path / "log.xlsx")
    assert_is_the_clean_result(dataset, ("2024-03-09", "2024-03-10"))
    assert dataset["007"].first_row.tolist() == [4, 4]


def test_a_folder_of_files_named_by_subject_and_session(tmp_path):
    for session, rows in frame().groupby("session"):
        rows.iloc[:, 2:].to_csv(tmp_path / f"007_day{session}.csv", index=False)
    (tmp_path / "~$open.xlsx").write_text("a lock file")
    (tmp_path / "results").mkdir()
    for name in ("run.json", "fits.csv"):
        (tmp_path / "results" / name).write_text("of an earlier fit")
    assert len(read_visits(tmp_path, columns={"file": "*_day{session}"})) == 1
    dataset = read_visits(tmp_path, columns={"file": "{subject}_day{session}"})
    assert_is_the_clean_result(dataset)
    content = (tmp_path / "007_day9.csv").read_bytes()
    assert dataset.inputs["007_day9.csv"] == hashlib.sha256(content).hexdigest()


def test_other_names_and_units():
    table = frame().assign(duration=lambda t: 1000 * t.duration)
    renamed = table.rename(columns={"subject": "Tier", "node": "Zone"})
    columns = {"subject": "tier", "node": "Zone"}
    assert_is_the_clean_result(read_visits(renamed, columns=columns, time_unit="ms"))
    for header in ("Duration (ms)", "duration_ms"):
        assert_is_the_clean_result(read_visits(table.rename(columns={"duration": header})))


@pytest.mark.parametrize(
    ("listed", "run"),
    [
        (["day10", "day9"], ["day9", "day10"]),
        (["2024-02-01", "2024-01-31"], ["2024-01-31", "2024-02-01"]),
        (["01/02/2024", "31/01/2024"], ["31/01/2024", "01/02/2024"]),
        (["1/2/2025", "12/30/2024"], ["12/30/2024", "1/2/2025"]),
        (["1 Feb 2024", "31 January 2024"], ["31 January 2024", "1 Feb 2024"]),
        (["02.01.2024", "01.02.2024"], ["02.01.2024", "01.02.2024"]),
        (["310124", "010224"], ["310124", "010224"]),
        (["31-Jan", "1-Feb"], ["31-Jan", "1-Feb"]),
        (["train", "probe"], ["train", "probe"]),
    ],
)
def test_sessions_are_put_in_the_order_in_which_they_were_run(listed, run):
    table = frame().assign(session=np.repeat(listed, [4, 3]))
    assert list(read_visits(table)["007"].sessions) == run


def test_node_1_may_be_written_as_a_float():
    table = pd.DataFrame({"node": ["1.0", "0.0", "1"], "reward": 1, "centre_arm": "1.0"})
    (rat,) = read_visits(table.assign(left_arm=None), "wtrack")
    assert rat.end.tolist() == [0, 1]
    assert rat.contexts == (("1", "", "2"),)


@given(name=st.from_regex(r"\A'?[=+@-]?[a-zé,;\" ]{0,5}[a-z]\Z"))
def test_a_name_survives_a_table_that_cogmaze_writes(tmp_path_factory, name):
    path = tmp_path_factory.mktemp("written") / "log.csv"
    save_table(frame().assign(subject=name), path)
    assert [subject.name for subject in read_visits(path)] == [name.strip()]
