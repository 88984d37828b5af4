"""Numbers and dates order sessions. Words never do, and what is left open is asked."""

import pandas as pd
import pytest
from helpers import run

from cogmaze import CogmazeError, read_visits


def trials(labels, **columns):
    return pd.DataFrame(
        {"subject": "r", "session": labels, "choice": "left", "reward": 1} | columns
    )


def in_one_table(labels, **options):
    return list(read_visits(trials(labels), "bandit", **options)["r"].sessions)


def in_files(labels, **options):
    return list(read_visits([trials([s]) for s in labels], "bandit", **options)["r"].sessions)


PROVEN = [
    ["-2", "-1", "0", "1"],
    ["day -2", "day -1", "day 1"],
    ["1.5", "2", "10"],
    ["s2", "s9", "s10"],
    ["rat7_day2", "rat7_day11", "rat7_day30"],
    ["day1_run1", "day1_run2", "day2_run1"],
    ["2023-12-31 probe", "2024-01-02 train", "2024-01-03 probe"],
    ["2024-01-05 9:30 am", "2024-01-05 12:15 pm", "2024-01-05 1:00 pm"],
    ["Fri 2024-01-05 09:30", "Fri 2024-01-05 14:00", "Sat 2024-01-06 08:00"],
    ["rat1203_2024-01-05_09-45-00", "rat1203_2024-01-05_10-30-00", "rat1203_2024-02-01_08-00-00"],
    ["20240104T1100", "20240105T0930", "20240105T1400"],
    ["3 Mar", "12 Mar", "2nd April"],
    ["Dec 30, 2023", "Jan 2, 2024", "Feb 1, 2024"],
]
OPEN = [
    ["1 pre", "1 post", "2 pre", "2 post"],
    ["day1 morning", "day1 evening", "day2 morning"],
    ["2024-01-05 morning", "2024-01-05 evening"],
    ["2024-01-05 11:00", "2024-01-05 2:00"],
    ["1b", "1a"],
    ["9am", "11am", "2pm"],
    ["14:00", "09:00"],
    ["30 Dec", "2 Jan"],
    ["12/30", "1/2"],
    ["1230", "0102"],
    ["30.12.", "2.1."],
    ["train 1", "train 2", "probe 1", "probe 2"],
    ["1 train", "2 train", "1 probe"],
    ["day1_phase1", "day2_phase1", "day1_phase2"],
    ["10 mg", "5 mg", "0 mg"],
    ["100%", "50%"],
]


@pytest.mark.parametrize("labels", PROVEN, ids=str)
def test_labels_that_prove_their_order(labels):
    assert in_one_table(labels[::-1]) == in_files(labels[::-1]) == labels


@pytest.mark.parametrize("labels", OPEN, ids=str)
def test_other_labels_keep_a_table_s_order_and_are_asked_about_in_files(labels):
    assert in_one_table(labels) == labels
    with pytest.raises(CogmazeError, match=r"came first|more than one order"):
        in_files(labels)
    assert in_files(sorted(labels), columns={"order": labels}) == labels


@pytest.mark.parametrize("labels", [["1 rest", "2 learn", "3 probe"], ["Tag1", "Tag2", "Tag4"]])
def test_files_that_are_numbered_in_any_words(labels):
    assert in_files(labels[::-1]) == labels


@pytest.mark.parametrize(
    "labels",
    [
        ["probe 1", "train 1", "train 10", "train 2"],
        ["2 pre", "2 post", "1 pre", "1 post"],
        ["delay 30", "delay 10"],
        ["10 probe", "2 train"],
    ],
    ids=str,
)
def test_a_table_that_seems_out_of_order_is_asked_about(labels):
    with pytest.raises(CogmazeError, match=r"seem out of order.*--column order=rows"):
        in_one_table(labels)
    assert in_one_table(labels, columns={"order": "rows"}) == labels


def test_a_stated_order_must_list_every_session():
    with pytest.raises(CogmazeError, match="does not list the sessions post"):
        in_files(["pre", "post"], columns={"order": "pre"})


def test_phases_in_a_column_of_their_own(tmp_path):
    table = trials([1, 2, 1], Phase=["train", "train", "probe"])
    with pytest.raises(CogmazeError, match=r'appears twice.*"session=phase"'):
        read_visits(table, "bandit")
    with pytest.raises(CogmazeError, match='against the column "phase"'):
        read_visits(table[1:], "bandit")
    table.to_csv(path := tmp_path / "log.csv", index=False)
    both = ("--column", "session=phase", "--column", "session=session")
    assert "train 1, train 2, probe 1" in run("check", path, "--task", "bandit", *both).out


def test_a_column_of_dates_has_its_say():
    dates = ["2024-01-02", "2024-01-01"]
    assert read_visits(trials([2, 1], date=dates), "bandit")["r"].sessions == ("1", "2")
    with pytest.raises(CogmazeError, match='against the column "date"'):
        read_visits(trials([5823, 1204], date=dates[::-1]), "bandit")
    with pytest.raises(CogmazeError, match="row 1: the date changes within a session"):
        read_visits(trials([1, 1], date=dates[::-1]), "bandit")
    overnight = read_visits(
        trials([1, 1], date=dates[::-1]), "bandit", columns={"session": "session"}
    )
    assert overnight["r"].sessions == ("1",)
