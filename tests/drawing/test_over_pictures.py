"""`task show --over`, and what `task draw` does before its page opens."""

from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from helpers import run, task_from
from matplotlib.backends.backend_agg import FigureCanvasAgg
from PIL import Image
from pytest import approx

import cogmaze
from cogmaze.tracking.backdrops import Points, read_backdrop
from cogmaze.tracking.figures import draw_quality, draw_zones

ZONED = 'base = "tmaze"\nzones.LF = { centre = [100, 300], radius = 40 }\n'
POOL = """base = "water-maze"
[arena]
centre = [400, 300]
radius = 250
goal = { centre = [500, 200], radius = 15 }
goals.5 = { centre = [300, 400], radius = 15 }
"""
POINTS = Points("a track", np.array([[200.0, 100], [600, 500]]))


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def colour_at(figure, point):
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    x, y = figure.axes[0].transData.transform(point)
    return np.asarray(canvas.buffer_rgba())[-int(y) - 1, int(x), :3].tolist()


@pytest.mark.parametrize("suffix", [".png", ".JPG", ".tif", ".bmp"])
def test_a_picture_is_upright_under_its_zones(still, sideways, suffix):
    # A BMP has no tag for its orientation.
    Image.open(still).save("still.bmp")
    path, task = "still.bmp" if suffix == ".bmp" else sideways(suffix), task_from(ZONED)
    figure = draw_zones(task, read_backdrop(task, path))
    assert (figure.axes[0].get_xlim(), figure.axes[0].get_ylim()) == ((0, 800), (600, 0))
    assert colour_at(figure, (30, 30)) == approx([255, 0, 0], abs=10)
    assert colour_at(figure, (430, 530)) == approx([192, 192, 192], abs=10)
    (border,) = figure.axes[0].collections[0].get_segments()
    assert np.hypot(*(border - (100, 300)).T) == approx(40)


def test_a_zone_that_misses_the_picture_is_still_seen(still):
    task = task_from(ZONED.replace("[100, 300]", "[1000, 900]"))
    (ax,) = draw_zones(task, read_backdrop(task, still)).axes
    assert ax.get_xlim()[1] >= 1040
    assert ax.get_ylim()[0] >= 940


def test_a_picture_of_sixteen_bits_keeps_its_greys():
    Image.fromarray(np.array([[1000, 2000, 4000]], np.uint16)).save("camera.tiff")
    picture = read_backdrop(task_from(ZONED), "camera.tiff")
    assert np.asarray(picture.image)[0, :, 0].tolist() == [0, 85, 255]


@pytest.mark.parametrize("y_down", [False, True])
def test_tracks_are_drawn_as_y_runs(y_down):
    task = task_from(f"y_down = {str(y_down).lower()}\n{ZONED}")
    session = {"subject": "rat", "session": "1"}
    quality = pd.DataFrame([session | {"lost_share": 0, "visits": 2, "irregular_share": 0}])
    positions = pd.DataFrame(POINTS.xy, columns=["x", "y"]).assign(**session)
    for figure in (
        draw_zones(task, POINTS),
        draw_quality(task, quality, positions, simulated=True),
    ):
        assert figure.axes[-1].yaxis_inverted() == y_down
        assert figure.axes[-1].get_xlim()[0] <= 60


def test_an_arena_s_cells_have_no_labels_and_a_made_up_arena_is_left_out():
    (ax,) = draw_zones(task_from(POOL), POINTS).axes
    assert [text.get_text() for text in ax.texts] == ["5"]
    assert len(ax.patches) == 2
    assert len(ax.collections[0].get_segments()) > 150
    (ax,) = draw_zones(cogmaze.load_task("water-maze"), POINTS).axes
    assert not (ax.texts or ax.patches or ax.collections or ax.lines[1:])


def test_an_arena_is_described_in_a_few_lines(still):
    Path("pool.toml").write_text(POOL)
    said = run("task", "show", "pool.toml", "--over", still).out
    assert "cells, 35 apart" in said
    assert "Goal: centre [500, 200], radius 15" in said
    assert "y_down = true" in said
    assert len(said.splitlines()) < 15
    assert Path("pool-zones.png").is_file()
    assert "24 holes" in run("task", "show", "barnes").out


@pytest.mark.parametrize(
    ("command", "mend"),
    [
        ("show tmaze --over still.png --out still.png --overwrite", "one of the inputs"),
        ("show tmaze --over cut.png", "cut.png: this cannot be read"),
        ("draw --no-open --over cut.png", "cut.png: this cannot be read"),
        ("draw --no-open --over none.png", "none.png: No such file"),
        ("draw --no-open --over rat.mp4", "Save one of its frames"),
        ("draw --no-open --out maze.toml", "end the page's name with .html"),
        ("draw --no-open --out mine.html", "--overwrite"),
        ("draw --no-open tmase", "tmaze"),
    ],
)
def test_bad_input_is_refused_and_nothing_is_written(still, command, mend):
    Path("cut.png").write_bytes(still.read_bytes()[:500])
    Path("mine.html").write_text("notes")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    done = run("task", *command.split())
    assert done.code == 1
    assert mend in done.err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.parametrize(
    ("task", "trial", "time"),
    [
        ([], [1, 1, 2, 2], [0, 1, 0, 1]),
        (["unfinished.toml"], [1, 1, 2, 2], [0, 1, 0, 1]),
        (["tmaze"], [1, None, None, 2], [0, 1, 2, 3]),
    ],
)
def test_a_track_of_several_trials_is_drawn_over(task, trial, time):
    Path("unfinished.toml").write_text("[arena]")
    table = {"trial": trial, "time": time, "x": [11, 12, 13, 14], "y": [5, 6, 7, 8]}
    pd.DataFrame(table).to_csv("swims.csv", index=False)
    done = run("task", "draw", *task, "--over", "swims.csv", "--no-open")
    assert done.code == 0, done.err
    page = Path("draw.html").read_text("utf-8")
    assert "[11.0, 5.0]" in page
    assert "[14.0, 8.0]" in page


def test_the_page_is_opened_unless_that_is_declined(still):
    with mock.patch("webbrowser.open") as opener:
        assert run("task", "draw", "--over", still, "--no-open").code == 0
        opener.assert_not_called()
        # The same input gives the same page, which needs no --overwrite.
        assert run("task", "draw", "--over", still).code == 0
        opener.assert_called_once_with(Path("draw.html").resolve().as_uri())
