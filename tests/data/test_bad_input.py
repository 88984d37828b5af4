"""Bad or ambiguous input gets a message with the place and the cause."""

import pandas as pd
import pytest
from helpers import run, task_from

from cogmaze import CogmazeError, read_visits

HEADER = "subject,session,node,duration,reward\n"
GOOD = "r,1,LF,,0\nr,1,A,1,0\nr,1,B,2,0\nr,1,RF,3,1\n"
LOG = HEADER + GOOD
CLOCK = "subject,session,node,time,reward\nr,1,LF,5,0\nr,1,B,6,0\nr,1,RF,8,0\n"


def in_sessions(*labels):
    return HEADER + "".join(GOOD.replace("r,1,", f"r,{label},") for label in labels)


CASES = {
    "empty": ("\n", "log.csv: the file is empty"),
    "header alone": (HEADER, "no rows under the header"),
    "missing column": (LOG.replace("node", "zone"), 'no column "node" among .*"zone"'),
    "two columns": (LOG.replace("duration", "Node"), "could each be the node column"),
    "unknown node": (LOG.replace("LF", "Lf2"), 'line 2: node "Lf2" is not in .*mean "LF"'),
    "line after a title": ("Log\n\n" + LOG.replace("r,1,B", "\nr,1,C"), 'line 7: node "C"'),
    "short row": ("Log\n\n" + LOG.replace("r,1,B,2,0", "\nr,1,C"), 'line 7: node "C"'),
    "blank node": (LOG.replace("B", ""), "line 4: the node is blank"),
    "blank subject": (LOG.replace("r,1,B", ",1,B"), "line 4: the subject is blank"),
    "negative duration": (LOG.replace(",2,", ",-2,"), "line 4: the duration is negative"),
    "missing duration": (LOG.replace(",2,", ",NaN,"), "line 4: the duration is missing"),
    "infinite duration": (LOG.replace(",2,", ",1e999,"), 'line 4: duration "1e999" is not a time'),
    "comma in doubt": (LOG.replace(",2,", ',"1,234",'), 'line 4: duration "1,234" is not a time'),
    "bare decimal comma": (LOG.replace(",2,", ",2,5,"), "line 4: there are 6 cells under 5"),
    "open quote": (LOG.replace(",1,0", ',1,"0'), "line 3: a quotation mark opens"),
    "early open quote": (LOG.replace("r,1,A", 'r,"1,A'), "line 3: a quotation mark opens"),
    "zeros": (HEADER + "r,1,LF,,0\nr,1,B,0,0\nr,1,RF,0,0\n", 'every duration of subject "r" is 0'),
    "milliseconds": (HEADER + "r,1,LF,,0\nr,1,B,900,0\nr,1,RF,1200,0\n", "like milliseconds"),
    "bad reward": (LOG.replace("3,1", "3,#DIV/0!"), 'line 5: reward "#DIV/0!" is not a reward'),
    "reward in doubt": (LOG + "r,1,B,1,0\nr,1,LF,1,\n", "line 7: the reward is missing"),
    "backwards": (CLOCK.replace(",8,", ",4,"), "line 4: time runs backwards"),
    "missing time": (CLOCK.replace(",8,", ",,"), "line 4: the time, .* is missing"),
    "unnamed times": (LOG.replace("duration", "Latency"), '--column "duration=Latency"'),
    "unnamed subjects": (LOG.replace("subject", "ID"), '--column "subject=ID"'),
    "individuals": (LOG.replace("subject", "Individual"), '--column "subject=Individual"'),
    "session twice": (in_sessions(1, 2, 1), 'line 10: session "1" .* twice; .* line 2'),
    "dates in doubt": (in_sessions("2/2/2024", "1/3/2024", "3/1/2024", "1/1/2024"), "one order"),
    "subject in two cases": (LOG.replace("r,1,B", "R,1,B"), "line 4: .* only in letter case"),
    "nothing to score": (HEADER + "r,1,LF,,0\n", 'subject "r" cannot be fitted: it has nothing'),
    "wrong task": (LOG + "r,1,LF,1,0\nr,1,RF,1,0\n", "2 of 3 pieces are irregular"),
    "lost zone": (LOG.replace("r,1,A,1,0\n", ""), r"never pays \(Straight.LF\). Was a zone lost"),
}


@pytest.mark.parametrize("case", CASES)
def test_one_problem_gets_one_message(tmp_path, case):
    text, message = CASES[case]
    (tmp_path / "log.csv").write_text(text)
    with pytest.raises(CogmazeError, match=message) as error:
        read_visits(tmp_path / "log.csv")
    assert str(error.value).startswith(str(tmp_path / "log.csv"))
    assert case in ("two columns", "short row") or "\n" not in str(error.value)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("log.csv", b"PK\x03\x04" + LOG.encode(), "cannot be read as a workbook"),
        ("log.csv", LOG.encode("utf-16-le"), "not text"),
        ("log.csv", bytes(range(128, 256)), "not text"),
        ("log.parquet", b"PAR1" + LOG.encode(), "cannot be read as Parquet"),
        ("log.xlsx", b"", "the file is empty"),
    ],
    ids=["zip", "no byte-order mark", "binary", "parquet", "no bytes"],
)
def test_a_file_of_another_kind(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(CogmazeError, match=message):
        read_visits(tmp_path / name)


@pytest.mark.parametrize(
    ("first", "second", "message"),
    [
        (LOG, LOG, r'b.csv, line 2: session "1" .* appears twice; it began at .*a.csv'),
        (in_sessions("probe"), in_sessions("train"), "do not say which came first"),
        (in_sessions(2), CLOCK, "in different ways"),
        ("session,node,reward\n1,LF,0", "session,node,reward\n2,RF,0", "several animals or"),
        ("session,node,reward\n\n1,LF,0", "session,node,reward\n\n2,RF,0", "several animals or"),
        ("node,reward\nLF,0\n", "node,reward\nRF,0\n", "several animals or several sessions"),
    ],
)
def test_two_files_that_do_not_go_together(tmp_path, first, second, message):
    (tmp_path / "a.csv").write_text(first)
    (tmp_path / "b.csv").write_text(second)
    with pytest.raises(CogmazeError, match=message):
        read_visits(tmp_path)


def test_a_table_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("cogmaze.data.sheets.sheet.MAX_ROWS", 3)
    (tmp_path / "log.csv").write_text(LOG)
    with pytest.raises(CogmazeError, match="too large"):
        read_visits(tmp_path / "log.csv")


def test_a_corridor_offers_no_choice():
    corridor = task_from('feeders = ["a", "b"]\nedges = [["a", "b"]]')
    with pytest.raises(CogmazeError, match="two options"):
        read_visits(pd.DataFrame({"node": list("abab"), "reward": 1}), corridor)


def test_check_lists_every_problem_at_once(tmp_path):
    text = in_sessions(1, 2).replace("r,1,A", "r,1,Q").replace("r,2,B,2", "r,2,B,-2")
    (tmp_path / "log.csv").write_text(text.replace("r,2,RF,3,1", "r,2,RF,3,lots"))
    result = run("check", tmp_path / "log.csv")
    assert result.code == 1
    for problem in ("3 problems", 'line 3: node "Q"', "line 8: the duration", "line 9: reward"):
        assert problem in result.err


def test_check_shows_how_a_file_was_understood(tmp_path):
    (tmp_path / "log.csv").write_text(LOG.replace("subject", "Tier") + "lazy,1,LF,,0\n")
    result = run("check", tmp_path / "log.csv", "--column", "subject=Tier")
    assert result.code == 0
    for fact in ('subject ("Tier")', "scored_routes", 'Skipped subject "lazy"', "No problems"):
        assert fact in result.out
