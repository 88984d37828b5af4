"""Clocks, units and rewards, in the forms that spreadsheets and loggers give them."""

import datetime as dt

import openpyxl
import pandas as pd
import pytest
from helpers import run, task_from

from cogmaze import CogmazeError, read_visits

LINE = task_from('feeders = ["a", "b", "c"]\nedges = [["a", "b", "c", "a"]]')


def steps(time_unit=None, **columns):
    table = pd.DataFrame({"node": list("abc"), "reward": 1, **columns})
    return read_visits(table, LINE, time_unit=time_unit).subjects[0].edge_duration.tolist()


def workbook(path, *rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(path)
    return path


@pytest.mark.parametrize(
    "time",
    [
        ["2024-10-27T02:59:58+02:00", "2024-10-27T02:00:00+01:00", "2024-10-27T01:00:03Z"],
        ["2024-01-01 10:00:00-0330", "2024-01-01 19:00:02 +05:30", "2024-01-01 13:30:05 UTC"],
        pd.to_datetime([0, 2, 5], unit="s", origin="2024-03-31 00:59:59", utc=True).tz_convert(
            "CET"
        ),
        ["31/01/2024 23:59:58", "01/02/2024 00:00:00", "01/02/2024 00:00:03"],
        ["01/02/2024 23:59:58", "02/02/2024 00:00:00", "02/02/2024 00:00:03"],
        ["01/02/2024 11:59:58 PM", "01/03/2024 12:00:00 AM", "01/03/2024 12:00:03 AM"],
        ["2024/01/31 23:59:58", "2024/02/01", "2024/02/01 00:00:03"],
        ["31-Jan-24 9:00:58", "31-Jan-24 9:01", "31-Jan-24 9:01:03"],
        ["Jan 31, 2024 12:59:58 PM", "Jan 31, 2024 1:00 PM", "Jan 31, 2024 1:00:03 PM"],
        ["11:59:58 a.m.", "12:00:00\u202fPM", "12:00:03pm"],
        ["23:59:58,5", "00:00:00,5", "0:00:03.5"],
        ["0 days 23:59:58", "1 days 00:00:00", "1 day, 0:00:03"],
        ["58", "1:00", "1:03"],
    ],
    ids=lambda time: str(time[0]),
)
def test_clocks(time):
    assert steps(time=time) == pytest.approx([2, 3])


def test_midnight_between_an_arrival_and_its_departure():
    for day, next_day in (("", ""), ("01/02/2024 ", "01/03/2024 ")):
        time = [f"{day}23:59:50", f"{next_day}00:00:03", f"{next_day}00:00:09"]
        departure = [f"{next_day}00:00:0{second}" for second in (1, 6, 9)]
        assert steps(time=time, departure=departure) == [2, 3]


def test_a_date_in_a_column_of_its_own():
    days = {"session": 1, "date": ["2024-01-01", "2024-01-02", "2024-01-02"]}
    assert steps(time=["23:59:58", "00:00:00", "00:00:03"], **days) == [2, 3]
    with pytest.raises(CogmazeError, match="row 1: the date changes within a session"):
        steps(time=["09:59:58", "10:00:00", "10:00:03"], **days)


def test_midnight_in_a_workbook(tmp_path):
    moments = [dt.datetime(2024, 3, 1) + dt.timedelta(seconds=s) for s in (-2, 0, 3)]
    rows = zip("abc", moments, [0, 1, 1], strict=True)
    (rat,) = read_visits(workbook(tmp_path / "log.xlsx", ["node", "time", "reward"], *rows), LINE)
    assert rat.edge_duration == pytest.approx([2, 3])


@pytest.mark.parametrize(
    ("time", "message"),
    [
        (["12:59:58", "1:00:00", "1:00:03"], "row 1: time runs backwards"),
        (
            ["2024-01-01 10:00:00+01:00", "2024-01-01 10:00:02", "2024-01-01 10:00:05+01:00"],
            "row 1",
        ),
        (["10:00:00", "2024-01-01 10:00:02", "2024-01-01 10:00:05"], "row 0: time .* like the"),
        (["13/01/2024 10:00", "01/13/2024 10:01", "01/13/2024 10:02"], "not all written alike"),
        (["01/01/2024 10:00", "02/03/2024 10:00", "02/03/2024 10:01"], "more than one way"),
        ([45000.5, 45000.50002, 45000.50005], "--time-unit days"),
    ],
)
def test_clocks_that_are_asked_about(time, message):
    with pytest.raises(CogmazeError, match=message):
        steps(time=time)


@pytest.mark.parametrize("header", ["duration (frames)", "duration_ticks", "Duration [m]"])
def test_a_unit_that_is_not_known_is_asked_about(header):
    with pytest.raises(CogmazeError, match=r"how long is that\? Say so with --time-unit"):
        steps(**{header: [None, 50, 75]})
    assert steps("25fps", **{header: [None, 50, 75]}) == [2, 3]


def test_units_that_are_known():
    assert steps(**{"duration (h)": [None, 0.5, 1]}) == [1800, 3600]
    assert steps(**{"time (hh:mm)": ["9:58", "10:00", "10:03"]}) == [120, 180]
    assert steps("days", time=[45000, 45000.25, 45001]) == [21600, 64800]
    with pytest.raises(CogmazeError, match="Give the frame rate"):
        steps("s", **{"duration (frames)": [None, 50, 75]})


def rewards(columns=None, **table):
    frame = pd.DataFrame({"choice": "left", **table})
    (subject,) = read_visits(frame, "bandit", columns=columns)
    return (subject.reward * subject.reward_unit).tolist()


def test_several_reward_columns_are_summed(tmp_path):
    table = {"water": [1, None, 0, 1], "milk": [None, 2, None, 2]}
    assert rewards({"reward": ["water", "milk"]}, **table) == [1, 2, 0, 3]
    pd.DataFrame({"choice": "left", **table}).to_csv(path := tmp_path / "log.csv", index=False)
    done = run("check", path, "--task", "bandit", "--column=reward=water", "--column=Reward=milk")
    assert 'reward 2 ("milk")' in done.out
    with pytest.raises(CogmazeError, match='does "reward2" hold further rewards'):
        rewards(reward=[1, 0], reward2=[0, 1])


@pytest.mark.parametrize(
    "total",
    [[0, 1, 1, 2, 3, 0, 1, 1], [0, 1, 1, 2, 3, 3, 4, 4], [None, 1, None, 2, 3, None, 1, None]],
    ids=["starts again", "runs on", "blanks"],
)
def test_a_running_total_is_named_and_can_be_read(total):
    table = {"session": [1] * 5 + [2] * 3, "reward": total}
    with pytest.raises(CogmazeError, match=r'running total.*"reward_total=reward"'):
        rewards(**table)
    assert rewards({"reward_total": "reward"}, **table) == [0, 1, 0, 1, 1, 0, 1, 0]


def test_rewards_that_really_grow():
    assert rewards({"reward_total": ""}, reward=[1, 2, 3, 4]) == [1, 2, 3, 4]
    assert rewards(reward=[1, 2, 3, 1, 0, 2]) == [1, 2, 3, 1, 0, 2]


@pytest.mark.parametrize("total", [[37, 38, 38], [1, 2, 1]])
def test_a_total_that_does_not_show_a_row_s_reward(total):
    with pytest.raises(CogmazeError, match="does not show what this row earned"):
        rewards({"reward_total": "sum"}, sum=total)


def test_rewards_on_rows_of_their_own_are_named():
    with pytest.raises(CogmazeError, match=r"row 1.*: this reward is on a row of its own"):
        rewards(choice=["left", "", "right", "left", ""], reward=[0, 1, 0, 0, 1])
    log = {"choice": ["left", "left", "left", "right", "right"], "reward": [0, 1, 0, 0, 1]}
    for column in ({"trial": [1, 1, 2, 3, 3]}, {"Event": ["poke", "food", "poke", "poke", "food"]}):
        with pytest.raises(CogmazeError, match=r"row 1.* on a row of its own, and no new trial"):
            rewards(**log, **column)
    assert rewards(**log, trial=range(5)) == log["reward"]


@pytest.mark.parametrize("error", ["#VALUE!", "#N/A", "#DIV/0!"])
def test_an_error_cell_is_never_nothing(tmp_path, error):
    rows = [["choice", "reward"], ["left", 1], ["left", error], ["right", None]]
    for source in (workbook(tmp_path / "log.xlsx", *rows), pd.DataFrame(rows[1:], columns=rows[0])):
        with pytest.raises(CogmazeError, match=f'reward "{error}" is not a reward'):
            read_visits(source, "bandit")
    with pytest.raises(CogmazeError, match=f'row 0: session "{error}" names no session'):
        rewards(session=[error, 1], reward=1)


def test_a_first_trial_s_reward_may_not_be_missing():
    with pytest.raises(CogmazeError, match="row 0: the reward is missing"):
        rewards(reward=[None, 1, 0])
