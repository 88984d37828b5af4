"""Drawing a report's figures, each once, as vector files."""

import base64
import io
import re
import textwrap
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.text import Annotation
from matplotlib.ticker import FixedLocator

from cogmaze.report.figures import style
from cogmaze.report.wording import number
from cogmaze.study.results.outcomes import Results

# Text stays text in the file, and nothing in it varies from run to run.
SETTINGS: dict[Any, Any] = {
    "font.size": 9,
    "axes.formatter.limits": (-9, 9),
    "axes.formatter.useoffset": False,
    "font.sans-serif": ["DejaVu Sans", "Arial"],
    "svg.fonttype": "none",
    "svg.hashsalt": "cogmaze",
    "axes.edgecolor": style.GREY,
}
PIXELS_PER_INCH = 96
WIDTH = 3.7
"""In inches. A figure fits a phone at its full size, so its text never shrinks."""
DIGIT, LEGEND_ROW, TITLE_CHARACTERS = 0.085, 0.145, 40


class Picture(NamedTuple):
    """A figure as the page shows it."""

    file: str
    source: str
    caption: str
    description: str
    """What it shows, for someone who cannot see it."""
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


def _longest_label(axis: Axis) -> int:
    """Return the length of the longest line among an axis's tick labels."""
    names = axis.get_major_formatter().format_ticks(list(axis.get_majorticklocs()))
    return max((len(line) for name in names for line in name.splitlines()), default=0)


def _fit_margins(figure: Figure, ax: Axes, width: float, height: float) -> None:
    """Size a figure by counting characters. Measuring them would double the time to draw."""
    left = right = bottom = 0.05
    if ax.axison:
        # Names are set small, and numbers are not.
        are_names = isinstance(ax.yaxis.get_major_locator(), FixedLocator)
        left = 0.16 + (style.SMALL_CHARACTER if are_names else DIGIT) * _longest_label(ax.yaxis)
        left += 0.17 * len(ax.get_ylabel().splitlines())
        right, bottom = 0.9 if ax.child_axes else 0.15, 0.46
        if depth := style.depth_of_tick_labels(ax):
            bottom += depth - 0.2 * (not ax.get_xlabel())
    if legend := ax.get_legend():
        lengths = [len(text.get_text()) for text in legend.get_texts()]
        bottom += 0.06 + LEGEND_ROW * -(-len(lengths) // style.legend_columns(max(lengths)))
    title = textwrap.fill(ax.get_title("left"), round(TITLE_CHARACTERS * width / WIDTH))
    noted = style.NOTE_LINE * style.count_note_lines(ax)
    total = bottom + height + 0.12 + noted / 72 + 0.15 * len(title.splitlines())
    inner = width - left - right
    figure.set_size_inches(width, total)
    ax.set_position((left / width, bottom / total, inner / width, height / total))
    x = (0.05 - left) / inner
    ax.set_title(title, loc="left", fontsize="medium", fontweight="bold", x=x, y=1, pad=6 + noted)
    for text in ax.texts:
        if isinstance(text, Annotation) and text.get_gid() == style.NOTE:
            text.xy = x, 1


def _read_out(ax: Axes) -> str:
    """Say what is on the axes, and where each named line starts and ends."""
    courses = []
    for line in ax.lines:
        y = np.asarray(line.get_ydata(), float)
        if not (name := str(line.get_label())).startswith("_") and len(y := y[np.isfinite(y)]):
            first, last = number(y[0], "2"), number(y[-1], "2")
            courses.append(f"{name.strip()}: {first}" + (f" to {last}" if first != last else ""))
    axes = " against ".join(filter(None, [ax.get_ylabel(), ax.get_xlabel().lower()]))
    return " ".join(f"{text}." for text in (axes, "; ".join(courses)) if text)


class Drawing(NamedTuple):
    """A figure as Matplotlib drew it, with its size on the page."""

    svg: str
    description: str
    width: int
    height: int


def draw_figure(
    plot: Callable[..., Axes], arguments: tuple[Any, ...], size: tuple[float, float]
) -> Drawing:
    svg = io.StringIO()
    with matplotlib.style.context(["default", SETTINGS]), warnings.catch_warnings():
        # The viewer's fonts draw the text, so it does not matter which glyphs ours lack.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure()
        ax = plot(*arguments, ax=figure.add_axes((0, 0, 1, 1)))
        title = ax.get_title("left")
        _fit_margins(figure, ax, *size)
        figure.savefig(svg, format="svg", dpi=125, metadata={"Date": None, "Creator": None})
    said = " ".join(filter(None, [title and f"{title}.", _read_out(ax)]))
    width, height = (round(inches * PIXELS_PER_INCH) for inches in figure.get_size_inches())
    return Drawing(_tidy(svg.getvalue()), said, width, height)


class Gallery:
    """Draws each of a report's figures once, and keeps the files to be saved."""

    def __init__(self) -> None:
        self.files: dict[str, str] = {}
        self.drawings: dict[tuple[Any, ...], Drawing] = {}
        self._pictures: dict[tuple[Any, ...], Picture] = {}

    def draw(
        self,
        name: str,
        caption: str,
        plot: Callable[..., Axes],
        *arguments: Any,
        size: tuple[float, float] = (WIDTH, 1.45),
        shows: str = "",
    ) -> Picture:
        """Draw a figure, keep its SVG in `files` under a safe form of `name`, and return it.

        `size` is the figure's width and its axes' height. `shows` says what a figure with no named
        lines shows.
        """
        # A report is of one set of results, of which a worker has only a part.
        key = plot, *(each for each in arguments if not isinstance(each, Results))
        if key not in self.drawings:
            self.drawings[key] = draw_figure(plot, arguments, size)
        if key not in self._pictures:
            file, (svg, said, width, height) = self._file_name(name), self.drawings[key]
            self.files[file] = svg
            source = "data:image/svg+xml;base64," + base64.b64encode(svg.encode()).decode()
            said = f"{said} {shows}".strip().replace(r"\$", "$")
            self._pictures[key] = Picture(file, source, caption, said, width, height)
        return self._pictures[key]._replace(caption=caption)

    def _file_name(self, name: str) -> str:
        stem = re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-")[:100]
        candidates = [f"{stem}.svg", *(f"{stem}-{n}.svg" for n in range(2, len(self.files) + 2))]
        return next(candidate for candidate in candidates if candidate not in self.files)
