"""DeepLabCut, SLEAP and NWB pose files, read through the optional package movement."""

from pathlib import Path
from typing import Any

import numpy as np

from cogmaze.arrays import Floats
from cogmaze.errors import CogmazeError
from cogmaze.tracking.track import Settings, Track, choose

POSE_FILES = (".h5", ".slp", ".nwb")


def is_pose_file(path: Path) -> bool:
    with path.open("rb") as file:
        return path.suffix.lower() in POSE_FILES or b"scorer," in file.read(10)


def read_pose(path: Path, settings: Settings) -> Track:
    """Read one body part of one animal."""
    try:
        poses, time = _load(path)
    except ImportError:
        raise CogmazeError(
            f"{path}: pose files need the package movement. Run: pip install movement"
        ) from None
    except Exception as error:
        # Three libraries stand behind movement, and each fails in its own way.
        cause = str(error).strip().partition("\n")[0][:200] or type(error).__name__
        raise CogmazeError(
            f"{path}: this cannot be read as DeepLabCut, SLEAP or NWB poses ({cause}). "
            "Export it again."
        ) from error

    for axis, given, option in (
        ("individual", settings.individual, "--individual"),
        ("keypoint", settings.body_part, "--body-part"),
    ):
        # Versions of movement differ in whether these names are plural.
        dimension = next(name for name in poses.dims if name.startswith(axis))
        found = [str(name) for name in poses[dimension].values]
        poses = poses.isel({dimension: found.index(choose(given, found, option, str(path)))})
    xy = poses.position.transpose("time", "space").to_numpy()[:, :2].astype(np.float64)
    xy[poses.confidence.to_numpy() < settings.min_confidence] = np.nan
    if time is None:
        time = np.arange(len(xy)) / settings.frame_rate(str(path))
    return Track(str(path), time, xy)


def _load(path: Path) -> tuple[Any, Floats | None]:
    import h5py
    import pynwb
    from loguru import logger
    from movement.io import load_poses

    logger.disable("movement")
    suffix = path.suffix.lower()
    if suffix == ".nwb":
        with pynwb.NWBHDF5IO(path, mode="r") as reader:
            recording = reader.read()
            parts = recording.processing["behavior"]["PoseEstimation"].pose_estimation_series
            # movement counts frames from 0, but a reward log runs on the file's own clock.
            time = np.array(next(iter(parts.values())).get_timestamps(), np.float64)
            return load_poses.from_nwb_file(recording), time
    is_sleap = suffix == ".slp"
    if suffix == ".h5":
        with h5py.File(path) as content:
            is_sleap = "tracks" in content
    return (load_poses.from_sleap_file if is_sleap else load_poses.from_dlc_file)(path), None
