import numpy as np
import pandas as pd
import pytest
from helpers import task_from

CENTRES = {"LF": (100, 500), "B": (400, 500), "RF": (700, 500), "A": (400, 100)}


@pytest.fixture(scope="session")
def maze_text():
    zones = [f"{node} = {{ centre = {list(xy)}, radius = 45 }}" for node, xy in CENTRES.items()]
    return "\n".join(['base = "tmaze"', "[zones]", *zones, ""])


@pytest.fixture(scope="session")
def maze(maze_text):
    return task_from(maze_text)


@pytest.fixture
def maze_file(maze_text, tmp_path):
    (tmp_path / "maze.toml").write_text(maze_text)
    return tmp_path / "maze.toml"


@pytest.fixture(scope="session")
def walk():
    """Make a flawless track at 50 Hz that takes 2 s from each node or point to the next."""

    def make(*places):
        corners = np.array([CENTRES.get(place, place) for place in places])
        time = np.arange(100 * (len(places) - 1) + 1) / 50
        x, y = (np.interp(time, 2 * np.arange(len(places)), axis) for axis in corners.T)
        return pd.DataFrame({"time": time, "x": x, "y": y, "confidence": 1.0})

    return make
