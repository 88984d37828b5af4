"""Each tracker's files, the names of subjects and sessions, and logs of rewards."""

import numpy as np
import openpyxl
import pandas as pd
import pytest
from helpers import run, task_from

from cogmaze import CogmazeError, extract_visits, position_density, read_visits

GOOD = ("LF", "LF", "A", "B", "RF", "RF")
VISITED = ["LF", "A", "B", "RF"]


@pytest.mark.parametrize(
    ("header", "options"),
    [
        (["Time (s)", "X (cm)", "Y (cm)", "Likelihood"], {}),
        (["timestamp", "posX", "posY", "other"], {}),
        (["Time", "Centre posn X", "Centre posn Y", "Speed"], {}),
        (["Zeit", "u", "v", "w"], {"columns": {"time": "zeit", "x": "u", "y": "v"}}),
        (["other", "nose_x", "nose_y", "nose_score"], {"fps": 50}),
    ],
)
def test_other_headers(maze, walk, tmp_path, header, options):
    walk(*GOOD).to_csv(tmp_path / "t.csv", header=header, index=False, sep=";", decimal=",")
    visits = extract_visits(tmp_path / "t.csv", maze, **options).visits
    assert visits.node.tolist() == VISITED
    assert visits.departure[0] == pytest.approx(2.18, abs=0.03)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: t.drop(columns="time"), "Give the frame rate with --fps"),
        (lambda t: t.assign(time=t.time * 1000), "looks like milliseconds"),
        (lambda t: t.assign(time=t.time // 1), "most frames have the time of the frame before"),
        (lambda t: pd.concat([t, t]), "row 501: time runs backwards"),
        (lambda t: t.assign(x=t.x.astype(str).mask(t.index == 7, "?!")), 'row 7: x "\\?!" is not'),
        (lambda t: t.assign(x=t.x + 5000), "never in a zone"),
        (lambda t: t.assign(x=np.nan), "never in a zone"),
        (lambda t: t.drop(columns="y"), "either x and y, or a column"),
        (lambda t: t[["time"]].assign(a_x=1, a_y=1, b_x=1, b_y=1), r"\(a, b\).* --body-part"),
        (lambda t: [t, t], "whose track is this"),
        (lambda t: [t.assign(subject="r", session=1)] * 2, 'both session "1" of subject "r"'),
    ],
)
def test_what_a_file_does_not_settle_is_asked(maze, walk, change, message):
    with pytest.raises(CogmazeError, match=message):
        extract_visits(change(walk(*GOOD)), maze)


def test_an_ethovision_workbook_by_position_and_by_its_zone_columns(maze, walk, tmp_path):
    track, book = walk(*GOOD), openpyxl.Workbook()
    zones = [f"In zone({node} / Center-point)" for node in VISITED]
    for row in (
        ["Number of header lines:", 7],
        ["Subject name", "Subject 1"],
        ["Animal ID", "007"],
        ["Day", 6],
        [],
        ["Trial time", "Recording time", "X center", "Y center", *zones],
        ["s", "s", "cm", "cm"],
    ):
        book.active.append(row)
    for time, x, y, _ in track.itertuples(index=False):
        inside = [int(np.hypot(*np.subtract(maze.zones[n].centre, (x, y))) < 45) for n in VISITED]
        book.active.append([time + 7, time, *(["-"] * 6 if 4.5 < time < 5.5 else [x, y, *inside])])
    book.create_sheet("Hardware").append(["Device", "Command"])
    book.save(tmp_path / "trial.xlsx")
    for task in (maze, "tmaze"):
        visits = extract_visits(tmp_path / "trial.xlsx", task, columns={"session": "Day"}).visits
        assert visits.node.tolist() == ["LF", "A", "?", "B", "RF"]
        assert visits.loc[0, ["subject", "session", "time"]].tolist() == ["007", "6", 7]


def test_logged_rewards_go_to_the_feeder_where_the_animal_was(maze, walk):
    track = walk(*GOOD, "A", "B", "LF", "LF")
    log = pd.DataFrame({"Time": ["0:00:07.5", "0:00:10.5", "0:00:17"], "Amount": [1, 2, 4]})
    visits = extract_visits(track, maze, rewards=log).visits
    assert visits.reward.tolist() == [0, 0, 0, 3, 0, 0, 4]
    assert set(visits.reward_source) == {"log"}


@pytest.mark.parametrize(
    ("log", "message"),
    [
        ({"time": [3600.0, 3610]}, "Put the log on the clock"),
        ({"time": [1, 9], "Event": ["poke", "pellet"]}, "not every row is a reward"),
        ({"time": [9], "subject": "other"}, "none of its subjects and sessions has a track"),
    ],
)
def test_a_log_that_is_not_of_this_track(maze, walk, log, message):
    with pytest.raises(CogmazeError, match=message):
        extract_visits(walk(*GOOD), maze, rewards=pd.DataFrame(log))


def test_rewards_that_come_by_chance_are_not_invented(maze_text, walk):
    task = task_from(maze_text + '[rewards]\npay = [{ route = "Good.LF", probability = 0.8 }]')
    conversion = extract_visits(walk(*GOOD), task)
    assert conversion.visits.reward.isna().all()
    assert "--rewards" in conversion.notes[0]


def test_a_folder_becomes_a_table_with_positions_and_a_figure(maze_file, walk, tmp_path):
    folder, name = tmp_path / "tracks", "=$r^$"
    folder.mkdir()
    walk(*GOOD).to_csv(folder / f"{name}_day10.csv", index=False)
    walk("RF", "RF", "B", "LF").to_csv(folder / f"{name}_day9.csv", index=False)
    out = folder / "visits.csv"
    command = ("visits", folder, "--task", maze_file, "--out", out)
    command += ("--pattern", "{subject}_day{session}")
    assert "Rewards come from the task's rule" in run(*command).out
    assert "--overwrite" in run(*command).err
    assert run(*command, "--overwrite").code == 0
    assert (folder / "visits.quality.png").stat().st_size > 10_000
    assert f"\n'{name},9,RF" in out.read_text()

    dataset = read_visits(out, maze_file)
    assert dataset[name].sessions == ("9", "10")
    maps = position_density(dataset)
    cell = np.diff(np.unique(maps.x))[0]
    assert (maps.groupby("feeder").density.sum() * cell**2).tolist() == pytest.approx([1, 1])
    # From RF the animal ran along the top at a steady speed. From LF it went down to A.
    mean_y = (maps.y * maps.density * cell**2).groupby(maps.feeder).sum()
    assert mean_y["RF"] == pytest.approx(500, abs=cell)
    assert mean_y["LF"] == pytest.approx(356, abs=2 * cell)
    assert set(position_density(dataset, window=1).feeder) == {"RF"}
    assert position_density(read_visits(pd.read_csv(out), maze_file)).empty


def test_a_track_is_never_overwritten_by_its_own_table(maze_file, walk, tmp_path):
    walk(*GOOD).to_csv(track := tmp_path / "track.csv", index=False)
    result = run("visits", tmp_path, "--task", maze_file, "--out", track, "--overwrite")
    assert "one of the inputs" in result.err
    assert track.read_text().startswith("time,x,y")


def test_a_wrong_keyword_is_named(maze, walk):
    with pytest.raises(CogmazeError, match='Did you mean "max_gap"'):
        extract_visits(walk(*GOOD), maze, max_gaps=1)


@pytest.mark.parametrize(("cell", "is_labelled"), [("no", False), (0, False), ("yes", True)])
def test_only_simulated_tracks_are_labelled_so(maze, walk, cell, is_labelled):
    visits = extract_visits(walk(*GOOD).assign(simulated=cell), maze).visits
    assert ("simulated" in visits) == is_labelled


def test_chances_that_come_from_a_column_leave_rewards_blank(maze_text, walk):
    task = task_from(maze_text + '[rewards]\npay = [{route = "Good.LF", probability = "p_left"}]')
    found = extract_visits(walk(*GOOD), task)
    assert found.visits.reward.isna().all()
    assert any("pays by chance" in note for note in found.notes)
