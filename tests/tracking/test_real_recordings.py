"""Other labs' files, as their trackers saved them."""

import itertools

import pytest
from helpers import task_from

from cogmaze import extract_visits, read_visits

W_MAZE = """
base = "wtrack"
[zones]
0 = { polygon = [[195, 340], [305, 340], [305, 420], [195, 420]] }
1 = { polygon = [[310, 340], [420, 340], [420, 420], [310, 420]] }
2 = { polygon = [[425, 340], [530, 340], [530, 420], [425, 420]] }
J = { centre = [365, 155], radius = 35 }
"""


def corridor(**centres):
    zones = [f"{name} = {{ centre = {xy}, radius = 40 }}" for name, xy in centres.items()]
    lines = [f"feeders = {list(centres)}", f"edges = [{list(centres)}]", "[zones]", *zones]
    return task_from("\n".join(lines))


def without_repeats(nodes):
    return [node for node, _ in itertools.groupby(nodes)]


def test_the_anymaze_file_has_41_arm_entries(shared):
    arms = ["top", "left", "right"]
    task = task_from(f"feeders = {arms}\nedges = {[[arm, 'center'] for arm in arms]}")
    visits = extract_visits(shared / "data/tracking/anymaze-y-maze.csv", task).visits
    entries = visits.node[visits.node.isin(arms)]
    assert (len(entries), len(without_repeats(entries))) == (41, 37)


def test_the_w_maze_wells_are_those_on_a_plot_of_the_track(shared):
    task = task_from(W_MAZE)
    visits = extract_visits(shared / "data/tracking/w-maze-positions.csv", task).visits
    first_run = visits[visits.time.between(102, 1186) & visits.node.isin(list("012"))]
    wells = ["LCR"[int(node)] for node in first_run.node]
    assert without_repeats(wells) == without_repeats("LRCLLRCLRCRCLCLRCLCRCLLCRCLCRCLCL")
    # Being lifted out over the centre well, at the end of each run, is no route.
    (rat,) = read_visits(visits, task)
    assert (rat.end_time - rat.start_time)[rat.scored].min() > 2


def test_the_ethovision_file_gives_the_entries_of_its_zone_columns(shared):
    quadrants = ["North", "East", "South", "West"]
    edges = [list(pair) for pair in itertools.combinations(quadrants, 2)]
    task = task_from(f"feeders = {quadrants}\nedges = {edges}")
    visits = extract_visits(shared / "data/tracking/ethovision-water-maze.txt", task).visits
    assert set(visits.subject) == {"1red_2"}
    assert visits.node.value_counts()[quadrants].tolist() == [5, 4, 12, 14]


@pytest.mark.parametrize("body_part", ["Nose", "Midline_middle"])
def test_the_false_point_in_the_deeplabcut_file_makes_no_visit(shared, body_part):
    pytest.importorskip("h5py")
    task = corridor(west=[320, 310], middle=[575, 310], east=[820, 300], false=[1160, 290])
    path = shared / "data/tracking/deeplabcut-tree.h5"
    visited = extract_visits(path, task, fps=30, body_part=body_part).visits.node.tolist()
    assert "false" not in visited
    route = ["middle", "west", "middle", "east", "middle", "west", "middle", "east"]
    assert without_repeats(node for node in visited if node != "?")[:8] == route


def test_the_deeplabcut_csv(shared):
    task = corridor(centre=[595, 468], west=[470, 468], east=[720, 472])
    path = shared / "data/tracking/deeplabcut-plus-maze.csv"
    visits = extract_visits(path, task, fps=25, body_part="bodycentre").visits
    assert visits.node.tolist()[:6] == ["east", "centre", "west", "centre", "east", "centre"]
