"""One offline page on which to draw a task over a picture or a track."""

import base64
import hashlib
import io
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from cogmaze.task.parsing import BUILTIN_FOLDER, builtin_tasks
from cogmaze.task.task import load_task
from cogmaze.text import read_text
from cogmaze.tracking.backdrops import Backdrop, Points, Still

NEW_FILE = "maze.toml"
MOST_POINTS = 20_000
SCRIPTS = (
    "toml-reading.js",
    "toml-writing.js",
    "geometry.js",
    "task.js",
    "names.js",
    "hints.js",
    "state.js",
    "canvas.js",
    "tools.js",
    "files.js",
    "panel.js",
)


def starting_file(task: str | None) -> tuple[str, str]:
    """Return the text to start from, and its file's name. A file may be unfinished."""
    if task is None:
        return "", NEW_FILE
    if task.casefold() not in builtin_tasks() and Path(task).is_file():
        return read_text(Path(task)), Path(task).name
    return f'base = "{load_task(task).source.stem}"\n', NEW_FILE


def make_page(text: str, file_name: str, backdrop: Backdrop | None) -> str:
    """Return the page, which starts from a task file's text and saves under `file_name`."""
    folder = files("cogmaze.drawing") / "templates"
    script = "\n".join((folder / name).read_text(encoding="utf-8") for name in SCRIPTS)
    given = {
        "text": text,
        "fileName": file_name,
        "bases": {name: read_text(BUILTIN_FOLDER / f"{name}.toml") for name in builtin_tasks()},
        "picture": _embed_picture(backdrop) if isinstance(backdrop, Still) else None,
        "track": _embed_points(backdrop) if isinstance(backdrop, Points) else None,
    }
    templates = Environment(
        loader=PackageLoader("cogmaze.drawing"), autoescape=True, undefined=StrictUndefined
    )
    return templates.get_template("page.html").render(
        given=given,
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _embed_picture(picture: Still) -> dict[str, Any]:
    picture.image.save(encoded := io.BytesIO(), "JPEG", quality=90)
    return {
        "name": picture.name,
        "address": "data:image/jpeg;base64," + base64.b64encode(encoded.getvalue()).decode(),
        "width": picture.image.width,
        "height": picture.image.height,
    }


def _embed_points(points: Points) -> dict[str, Any]:
    low, high = points.xy.min(axis=0), points.xy.max(axis=0)
    span = float(np.hypot(*(high - low))) or 1.0
    shown = points.xy[:: len(points.xy) // MOST_POINTS + 1]
    return {
        "name": points.name,
        "points": shown.round(4 - int(np.log10(span))).tolist(),
        "box": [(low - span / 20).tolist(), (high + span / 20).tolist()],
    }
