"""Drawing a report's figures, each once, as vector files."""

import base64
import io
import re
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cogmaze.report import style

# Text stays text in the file, and nothing in it varies from run to run.
SETTINGS: dict[Any, Any] = {
    "font.size": 9,
    "font.sans-serif": ["DejaVu Sans", "Arial"],
    "svg.fonttype": "none",
    "svg.hashsalt": "cogmaze",
    "axes.edgecolor": style.GREY,
    "text.usetex": False,
}
PIXELS_PER_INCH = 96


class Frame(NamedTuple):
    """A figure's size and margins in inches. Fixed margins halve the time that drawing takes."""

    width: float = 5.4
    height: float = 2.9
    left: float = 0.6
    right: float = 1.3
    bottom: float = 0.5
    top: float = 0.3


class Picture(NamedTuple):
    source: str
    description: str
    width: int
    height: int


def _tidy(svg: str) -> str:
    """Drop what no viewer needs, since a report may hold a thousand figures."""

    def shorten(tag: re.Match[str]) -> str:
        return re.sub(r"(\.\d\d)\d+", r"\1", tag[0]).replace(" \n", " ")

    svg = re.sub(r"<(?:path|use) [^>]*>", shorten, svg)
    svg = re.sub(r'(?<=<g) id="\w+"|(?<=>)\n *', "", svg)
    # XML has no way to write control characters, and one would break the whole image.
    return re.sub(r"[\x00-\x08\x0b\x0c\x0e-\x1f]", "\ufffd", svg)


class Gallery:
    def __init__(self) -> None:
        self.files: dict[str, str] = {}

    def draw(self, name: str, frame: Frame, plot: Callable[..., Axes], *arguments: Any) -> Picture:
        """Draw a figure, keep its SVG in `files` under a safe form of `name`, and return it."""
        width, height, left, right, bottom, top = frame
        box = (
            left / width,
            bottom / height,
            1 - (left + right) / width,
            1 - (bottom + top) / height,
        )
        svg = io.StringIO()
        with matplotlib.rc_context(SETTINGS), warnings.catch_warnings():
            # The viewer's fonts draw the text, so it does not matter which glyphs ours lack.
            warnings.filterwarnings("ignore", "Glyph .* missing")
            figure = Figure((width, height))
            ax = plot(*arguments, ax=figure.add_axes(box))
            figure.savefig(svg, format="svg", dpi=125, metadata={"Date": None, "Creator": None})
        text = _tidy(svg.getvalue())
        self.files[self._file_name(name)] = text
        source = "data:image/svg+xml;base64," + base64.b64encode(text.encode()).decode()
        description = ax.get_title("left").replace(r"\$", "$")
        size = (round(inches * PIXELS_PER_INCH) for inches in (width, height))
        return Picture(source, description, *size)

    def _file_name(self, name: str) -> str:
        stem = re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-")[:100]
        candidates = (f"{stem}{f'-{n}' * (n > 1)}.svg" for n in range(1, len(self.files) + 2))
        return next(candidate for candidate in candidates if candidate not in self.files)
