"""Pose files: frames are the clock, animals are not mixed, and containers have any name."""

import datetime as dt
import pickle
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import task_from

from cogmaze import CogmazeError, extract_visits, read_visits

ANN, BO = ["LF", "A", "B", "RF"], ["RF", "B", "A", "LF"]
START = dt.datetime(2024, 1, 2, tzinfo=dt.UTC)


@pytest.fixture(scope="module")
def paths(walk):
    """Two animals' points, at 10 frames a second. Each waits 2 s at either end."""
    routes = {"ann": ANN, "bo": BO}
    return {n: walk(r[0], *r, r[-1])[["x", "y"]].to_numpy()[::5] for n, r in routes.items()}


def deeplabcut(**animals):
    columns = {
        ("net", animal, part, axis): values
        for animal, xy in animals.items()
        for part, shift in (
            {"corner": 0} if animal == "single" else {"nose": 0, "tail": 900}
        ).items()
        for axis, values in zip(("x", "y", "likelihood"), (*(xy + shift).T, 0.9), strict=True)
    }
    return pd.DataFrame(columns).rename_axis(
        columns=["scorer", "individuals", "bodyparts", "coords"]
    )


def sleap(path, videos):
    """Save videos, each a list of (track's name, first frame, points)."""
    io = pytest.importorskip("sleap_io")
    skeleton, tracks, frames = io.Skeleton(["nose", "tail"], name="rat"), {}, {}
    for name, stretches in videos.items():
        video = io.Video(name, open_backend=False)
        for track, first, xy in stretches:
            for number, point in enumerate(xy, first):
                frame = frames.setdefault((name, number), io.LabeledFrame(video, number))
                frame.instances.append(
                    io.PredictedInstance.from_numpy(
                        np.array([point, point + 900]),
                        skeleton=skeleton,
                        point_scores=np.ones(2),
                        track=tracks.setdefault(track, io.Track(track)) if track else None,
                    )
                )
    labels = io.Labels(list(frames.values()))
    (io.save_slp if path.suffix == ".slp" else io.save_analysis_h5)(labels, str(path))
    return path


def nwb(path, *containers, trials=(), start=START):
    pynwb = pytest.importorskip("pynwb")
    file = pynwb.NWBFile("made up", "id", start, subject=pynwb.file.Subject(subject_id="wren"))
    file.create_processing_module("anything", "").add(list(containers))
    for name in ("choice", "reward") if trials else ():
        file.add_trial_column(name, "")
    for i, (choice, reward) in enumerate(trials):
        file.add_trial(start_time=float(i), stop_time=i + 0.5, choice=choice, reward=reward)
    with pynwb.NWBHDF5IO(path, "w") as writer:
        writer.write(file)
    return path


def save(kind, folder, **animals):
    path = folder / kind
    if kind == "frame":
        return deeplabcut(**animals)
    if kind == "dlc.csv":
        deeplabcut(single=0 * animals["ann"], **animals).to_csv(path, sep=";", decimal=",")
    elif kind == "dlc.h5":
        pytest.importorskip("tables")
        deeplabcut(single=0 * animals["ann"], **animals).to_hdf(path, key="tracks", format="table")
    elif kind == "long.csv":
        tables = (
            pd.DataFrame(xy, columns=["nose.x", "nose.y"]).assign(track=name)
            for name, xy in animals.items()
        )
        pd.concat(tables).sort_index().to_csv(path, index_label="frame_idx")
    elif kind == "pose.nwb":
        pose = pytest.importorskip("ndx_pose")
        about = {"reference_frame": "", "rate": 10.0, "unit": "pixels"}
        series = {
            name: pose.PoseEstimationSeries(
                name="nose", data=xy, confidence=xy[:, 0] * 0 + 1, **about
            )
            for name, xy in animals.items()
        }
        nwb(
            path,
            *(pose.PoseEstimation(name=n, pose_estimation_series=[s]) for n, s in series.items()),
        )
    else:
        sleap(path, {"day1.mp4": [(name, 0, xy) for name, xy in animals.items()]})
    return path


def nodes(source, maze, **options):
    return extract_visits(
        source, maze, **{"fps": 10, "body_part": "Nose"} | options
    ).visits.node.tolist()


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "kind", ["dlc.csv", "dlc.h5", "frame", "sleap.slp", "sleap.h5", "long.csv", "pose.nwb"]
)
def test_one_animal_is_followed_in_any_format(maze, paths, tmp_path, kind):
    source = save(kind, tmp_path, **paths)
    conversion = extract_visits(source, maze, fps=10, body_part="nose", individual="bo")
    assert conversion.visits.node.tolist() == BO
    assert conversion.visits.departure[0] == pytest.approx(2.3, abs=0.11)
    assert conversion.quality.frames.tolist() == [101]
    for individual, message in (
        (None, r"\(ann, bo\). Choose one with --individual"),
        ("cy", 'no individual "cy"'),
        ("ann,bo", "not one animal"),
    ):
        with pytest.raises(CogmazeError, match=message):
            nodes(source, maze, individual=individual)


@pytest.mark.filterwarnings("ignore")
def test_landmarks_are_no_animal_and_the_twin_of_an_h5_file_no_session(maze, paths, tmp_path):
    for kind in ("dlc.csv", "dlc.h5"):
        save(kind, tmp_path, ann=paths["ann"])
    assert nodes(tmp_path, maze) == ANN
    with pytest.raises(CogmazeError, match=r"\(nose, tail\). Choose one with --body-part"):
        nodes(tmp_path, maze, body_part=None)


def test_missing_frames_are_lost(maze, paths, tmp_path):
    xy, kept = paths["ann"], np.r_[:50, 70:101]
    plain = pd.DataFrame(xy, columns=["x", "y"])
    deeplabcut(ann=xy).droplevel("individuals", axis=1).iloc[kept].to_csv(tmp_path / "dlc.csv")
    plain.iloc[kept].to_csv(tmp_path / "index.csv")
    plain.iloc[kept].reindex(plain.index).to_csv(tmp_path / "blank.csv", index=False)
    sleap(tmp_path / "gap.slp", {"a.mp4": [("", 0, xy[:50]), ("", 70, xy[70:])]})
    zones = {f"In {n}": np.hypot(*(xy - z.centre).T) < 45 for n, z in maze.zones.items()}
    by_zone = pd.DataFrame(zones).reset_index(names="frame").iloc[kept]
    for source in (*tmp_path.iterdir(), plain.iloc[kept], by_zone):
        part = "nose" if getattr(source, "stem", "") in ("dlc", "gap") else None
        conversion = extract_visits(source, maze, fps=10, body_part=part)
        assert conversion.visits.node.tolist() == ["LF", "A", "?", "RF"]
        assert conversion.visits.time.iloc[-1] == pytest.approx(7.7, abs=0.11)
        assert conversion.quality.lost_share[0] == pytest.approx(20 / 101)


def test_an_export_of_every_other_frame_has_lost_none(maze, paths):
    conversion = extract_visits(deeplabcut(ann=paths["ann"])[::2], maze, fps=10, body_part="nose")
    assert (conversion.visits.node.tolist(), conversion.quality.lost_share[0]) == (ANN, 0)


@pytest.mark.parametrize("name", ["split.slp", "split.h5"])
def test_one_animal_s_tracks_are_joined(maze, paths, tmp_path, name):
    xy, path = paths["ann"], tmp_path / name
    sleap(path, {"a.mp4": [("track_0", 0, xy[:50]), ("track_1", 50, xy[50:])]})
    assert nodes(path, maze) == ANN
    sleap(path, {"a.mp4": [("track_0", 0, xy[:51]), ("track_1", 50, xy[50:])]})
    with pytest.raises(CogmazeError, match="--individual A,B"):
        nodes(path, maze)
    assert nodes(path, maze, individual="track_0, track_1") == ANN
    sleap(path, {"a.mp4": [("ann", 0, xy[:50]), ("bo", 50, xy[50:])]})
    with pytest.raises(CogmazeError, match="more than one individual"):
        nodes(path, maze)


def test_animals_that_nothing_tells_apart_are_refused(maze, paths, tmp_path):
    path = sleap(tmp_path / "two.slp", {"a.mp4": [("", 0, xy) for xy in paths.values()]})
    with pytest.raises(CogmazeError, match="Give each animal its own track"):
        nodes(path, maze)
    table = pd.read_csv(save("long.csv", tmp_path, **paths)).rename(columns={"track": "Tier"})
    with pytest.raises(CogmazeError, match=r"row 1: .* --column individual=HEADER"):
        nodes(table, maze)
    with pytest.raises(CogmazeError, match="names no individuals"):
        nodes(table, maze, individual="bo")
    assert nodes(table, maze, individual="bo", columns={"individual": "Tier"}) == BO


def test_body_parts_on_rows_of_their_own(maze, paths):
    parts = {"nose": paths["ann"], "tail": paths["bo"]}
    tables = [pd.DataFrame(xy, columns=["x", "y"]).assign(keypoint=p) for p, xy in parts.items()]
    assert nodes(pd.concat(tables).sort_index().reset_index(names="frame"), maze) == ANN


def test_each_video_is_a_session(maze, paths, tmp_path):
    videos = {
        r"C:\v\r1_day10.mp4": [("rat", 0, paths["bo"])],
        "r1_day9.mp4": [("rat", 0, paths["ann"])],
    }
    path = sleap(tmp_path / "all.slp", videos)
    for pattern, names in (
        (None, [["all", "r1_day9"], ["all", "r1_day10"]]),
        ("{subject}_day{session}", [["r1", "9"], ["r1", "10"]]),
        ("{subject}.slp", [["all", "r1_day9"], ["all", "r1_day10"]]),
    ):
        conversion = extract_visits(path, maze, fps=10, body_part="nose", pattern=pattern)
        assert conversion.quality[["subject", "session"]].to_numpy().tolist() == names
        assert conversion.visits.node.tolist() == ANN + BO
    with pytest.raises(CogmazeError, match="fits both this file and its video"):
        nodes(path, maze, pattern="{subject}")


def test_two_animals_sessions_do_not_make_one_subject(maze, paths, tmp_path):
    slp = sleap(tmp_path / "all.slp", {f"{n}_1.mp4": [(n, 0, xy)] for n, xy in paths.items()})
    table = pd.read_csv(save("long.csv", tmp_path, **paths)).assign(video=lambda t: t.track)
    for source in (slp, table):
        with pytest.raises(CogmazeError, match="more than one individual"):
            nodes(source, maze)
        assert nodes(source, maze, individual="bo") == BO
    assert nodes(slp, maze, pattern="{subject}_{session}") == ANN + BO


def test_a_person_s_correction_stands_in_for_the_prediction(maze, paths, tmp_path):
    io = pytest.importorskip("sleap_io")
    path = sleap(tmp_path / "a.slp", {"a.mp4": [("rat", 0, paths["ann"])]})
    labels = io.load_slp(str(path), open_videos=False)
    for frame, xy in zip(labels.labeled_frames, paths["bo"], strict=True):
        points = np.array([xy, xy])
        frame.instances.append(io.Instance.from_numpy(points, labels.skeleton, labels.tracks[0]))
    labels.save(str(tmp_path / "corrected.slp"))
    assert nodes(tmp_path / "corrected.slp", maze) == BO


def test_nwb_s_own_positions_on_their_own_clock(maze, paths, tmp_path):
    behavior = pytest.importorskip("pynwb.behavior")
    about = {"reference_frame": "corner", "timestamps": 500 + np.arange(101) / 10}
    place = behavior.SpatialSeries(name="led", data=paths["ann"], **about)
    gaze = behavior.SpatialSeries(name="gaze", data=paths["bo"], **about)
    path = nwb(
        tmp_path / "a.nwb", behavior.Position(place, name="Where"), behavior.EyeTracking(gaze)
    )
    visits = extract_visits(path, maze).visits
    assert (visits.node.tolist(), visits.time[0]) == (ANN, 500)
    with pytest.raises(CogmazeError, match="no table of trials"):
        read_visits(path, "bandit")


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("layout", ["table", "fixed"])
def test_deeplabcut_s_h5_file_in_either_of_pandas_layouts(
    maze, paths, tmp_path, monkeypatch, layout
):
    pytest.importorskip("tables")
    table = deeplabcut(**paths).rename(columns={"nose": "næse"}).iloc[np.r_[:50, 70:101]]
    table = table.astype(dict.fromkeys(table.columns[2::3], "float32"))
    table.to_hdf(tmp_path / "dlc.h5", key="df", format=layout, complevel=1)
    table.rename(index="img{}.png".format).to_hdf(tmp_path / "images.h5", key="df", format=layout)
    monkeypatch.setitem(sys.modules, "tables", None)
    found = extract_visits(tmp_path / "dlc.h5", maze, fps=10, body_part="næse", individual="ann")
    assert found.visits.node.tolist() == ["LF", "A", "?", "RF"]
    assert found.quality.lost_share[0] == pytest.approx(20 / 101)
    with pytest.raises(CogmazeError, match="labelled images"):
        nodes(tmp_path / "images.h5", maze)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("place", "attribute", "is_needed"),
    [
        ("tracks", "info", True),
        ("tracks/table", "values_block_0_kind", True),
        ("tracks", "non_index_axes", False),
        ("/", "remark", False),
    ],
)
def test_code_pickled_in_an_h5_file_is_not_run(maze, paths, tmp_path, place, attribute, is_needed):
    path, marker = save("dlc.h5", tmp_path, ann=paths["ann"]), tmp_path / "marker"

    class Touch:
        def __reduce__(self):
            return Path.touch, (marker,)

    pickled = pickle.dumps(Touch(), protocol=0)
    with pytest.importorskip("h5py").File(path, "a") as file:
        file[place].attrs[attribute] = np.bytes_(pickled)
    if is_needed:
        with pytest.raises(CogmazeError, match=r"dlc\.h5: .* pickled Python code"):
            nodes(path, maze)
    else:
        assert nodes(path, maze) == ANN
    assert not marker.exists()
    pickle.loads(pickled)
    assert marker.exists()


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", ["dlc.csv", "dlc.h5", "sleap.slp", "sleap.h5", "pose.nwb"])
@pytest.mark.parametrize("name", ["rat.h5", "rat.dat", "rat"])
def test_a_format_is_known_by_its_content(maze, paths, tmp_path, kind, name):
    save(kind, tmp_path, ann=paths["ann"]).rename(tmp_path / name)
    assert nodes(tmp_path / name, maze) == nodes(tmp_path, maze) == ANN


def test_nwb_s_conversion_and_offset(maze, paths, tmp_path):
    behavior = pytest.importorskip("pynwb.behavior")
    stored = np.round((paths["ann"] - 1000) * 4).astype(np.int16)
    about = {"reference_frame": "", "rate": 10.0, "conversion": 0.25, "offset": 1000.0}
    series = behavior.SpatialSeries(name="nose", data=stored, **about)
    path = nwb(tmp_path / "a.nwb", behavior.Position(series))
    assert nodes(path, maze) == ANN
    with pytest.raises(CogmazeError, match="10 frames a second, but --fps says 25"):
        nodes(path, maze, fps=25)


@pytest.mark.filterwarnings("ignore")
def test_nwb_as_sleap_io_writes_it(maze, paths, tmp_path):
    io = pytest.importorskip("sleap_io")
    write = pytest.importorskip("sleap_io.io.nwb_predictions").write_nwb
    ann, bo = paths.values()
    videos = {
        "r1_day1.mp4": [("track_0", 0, ann[:50]), ("track_1", 70, ann[70:])],
        "r1_day2.mp4": [("", 0, bo)],
    }
    labels = io.load_slp(str(sleap(tmp_path / "all.slp", videos)), open_videos=False)
    write(labels, path := tmp_path / "all.nwb")
    found = extract_visits(path, maze, fps=10, body_part="nose", pattern="{subject}_day{session}")
    assert found.visits.node.tolist() == ["LF", "A", "?", "RF", *BO]
    assert found.visits.time[[3, 7]].tolist() == pytest.approx([7.7, 7.775], abs=0.11)
    assert found.quality.lost_share.tolist() == pytest.approx([20 / 101, 0])
    with pytest.raises(CogmazeError, match="Give the frame rate with --fps"):
        nodes(path, maze, fps=None)

    write(labels, path, pose_estimation_metadata={"video_timestamps": np.arange(101) / 8})
    visits = extract_visits(path, maze, body_part="nose").visits
    assert visits.time.max() == pytest.approx(77.75 / 8, abs=0.13)
    write(labels, path, pose_estimation_metadata={"video_sample_rate": 30.0})
    with pytest.raises(CogmazeError, match="cannot be seconds"):
        nodes(path, maze, fps=30)


def test_an_option_that_a_pose_file_cannot_heed_is_refused(maze, paths):
    for options, name in (
        ({"columns": {"confidence": ""}}, "--column confidence"),
        ({"time_unit": "ms"}, "--time-unit"),
    ):
        with pytest.raises(CogmazeError, match=f"{name} would have no effect"):
            nodes(deeplabcut(ann=paths["ann"]), maze, **options)


def test_nwb_trials_are_ordered_by_when_their_sessions_began(maze, tmp_path):
    nwb(tmp_path / "a.nwb", trials=[("right", 0)], start=START + dt.timedelta(hours=5))
    nwb(tmp_path / "b.nwb", trials=[("left", 1), ("left", 0)])
    subject = read_visits(tmp_path, "bandit")["wren"]
    assert (subject.route.tolist(), subject.session.tolist()) == ([0, 0, 1], [0, 0, 1])
    with pytest.raises(CogmazeError, match="no PoseEstimation or Position"):
        extract_visits(tmp_path / "a.nwb", maze)


def test_a_file_that_cannot_be_read_gets_its_cause(maze, tmp_path, monkeypatch):
    path = tmp_path / "rat.h5"
    with pytest.importorskip("h5py").File(path, "w") as file:
        file["spikes"] = np.arange(9999)
    for content, cause in (
        (path.read_bytes(), "neither DeepLabCut's .* but spikes"),
        (path.read_bytes()[:5000], "cut short"),
    ):
        path.write_bytes(content)
        with pytest.raises(CogmazeError, match=cause):
            extract_visits(path, maze)
    monkeypatch.setitem(sys.modules, "h5py", None)
    with pytest.raises(CogmazeError, match="pip install h5py"):
        extract_visits(path, maze)


def test_zone_columns_of_nodes_that_look_alike():
    arms = ["CS+", "CS-", "X", "Y", "y"]
    task = task_from(f"feeders = {arms}\nedges = [{arms}]")
    table = pd.DataFrame(np.eye(5), columns=[f"In {arm}" for arm in arms]).assign(time=range(5))
    assert extract_visits(table, task).visits.node.tolist() == arms


def test_a_track_with_no_header(maze, paths, tmp_path):
    np.savetxt(path := tmp_path / "bonsai.csv", paths["ann"], fmt="%.1f")
    with pytest.raises(CogmazeError, match="no header row"):
        nodes(path, maze)
    assert nodes(path, maze, body_part=None, columns={"x": "1", "y": "2"}) == ANN


def test_a_log_of_rewards_that_counts_them(maze, walk):
    track = walk("LF", "LF", "B", "RF", "RF", "B", "LF", "LF")
    log = pd.DataFrame({"time": [1, 6.5, 7.5, 13], "pellets": [1, 2, 3, 4]})
    with pytest.raises(CogmazeError, match="running total"):
        extract_visits(track, maze, rewards=log)
    visits = extract_visits(track, maze, rewards=log, columns={"reward_total": "pellets"}).visits
    assert visits.reward.tolist() == [1, 0, 2, 0, 1]
