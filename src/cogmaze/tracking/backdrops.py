"""What zones are drawn over: a picture of the maze, or a track's points."""

from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps

from cogmaze.arrays import Floats
from cogmaze.data.diagnostics import Diagnostics
from cogmaze.errors import CogmazeError
from cogmaze.task.task import Task
from cogmaze.tracking.reading.exports import ExportReader
from cogmaze.tracking.reading.sources import read_tracks
from cogmaze.tracking.track import Settings

PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp")
VIDEO_SUFFIXES = (".mp4", ".avi", ".mov", ".mkv", ".mpg", ".wmv")
PICTURE_FORMATS = ("PNG", "JPEG", "TIFF", "BMP")


@dataclass(frozen=True)
class Still:
    """An upright picture in RGB. Its coordinates are pixels from its top left corner."""

    name: str
    image: Image.Image


@dataclass(frozen=True)
class Points:
    """The positions in a tracker's file, without its lost frames."""

    name: str
    xy: Floats


Backdrop = Still | Points


def read_backdrop(task: Task, file: str | PathLike[str], **settings: Any) -> Backdrop:
    """Read a picture or a track. `settings` are those of `extract_visits`."""
    path = Path(file)
    if path.suffix.lower() in PICTURE_SUFFIXES:
        return _read_picture(path)
    if path.suffix.lower() in VIDEO_SUFFIXES:
        raise CogmazeError(f"{path} is a video. Save one of its frames as a PNG, and give that.")
    return _read_points(task, path, Settings(**settings))


def _read_picture(path: Path) -> Still:
    with path.open("rb") as file:
        try:
            image = ImageOps.exif_transpose(Image.open(file, formats=PICTURE_FORMATS))
        except (OSError, SyntaxError, ValueError, Image.DecompressionBombError):
            raise CogmazeError(
                f"{path}: this cannot be read as a PNG, JPEG, TIFF or BMP picture. Save a still "
                "of the video again, as a PNG."
            ) from None
    if image.mode.startswith(("I", "F")):
        # A camera fills only part of the range of 16 bits, and a plain conversion clips at 255.
        grey = np.nan_to_num(np.asarray(image, dtype=float))
        stretched = 255 * (grey - grey.min()) / (np.ptp(grey) or 1)
        image = Image.fromarray(stretched.round().astype(np.uint8))
    white = Image.new("RGBA", image.size, "white")
    return Still(path.name, Image.alpha_composite(white, image.convert("RGBA")).convert("RGB"))


def _read_points(task: Task, path: Path, settings: Settings) -> Points:
    diagnostics = Diagnostics()
    # Only positions are drawn, so any frame rate will do.
    reader = ExportReader(task, replace(settings, fps=1.0), diagnostics)
    tracks = list(read_tracks(path, reader, needs_zones=False))
    diagnostics.raise_problems()
    xy = np.concatenate([track.xy for track in tracks])
    xy = xy[np.isfinite(xy).all(axis=1)]
    if not len(xy):
        raise CogmazeError(
            f"{path}: there are no positions to draw. Name their columns with --column "
            "x=HEADER and --column y=HEADER."
        )
    return Points(path.name + (" (simulated)" if tracks[0].simulated else ""), xy)
