"""What all figures share."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.transforms import ScaledTranslation

# Okabe and Ito's colours, which stay distinct under the common kinds of colour blindness.
BLUE, ORANGE, GREEN, VERMILION, PURPLE, SKY = (
    "#0072B2",
    "#E69F00",
    "#009E73",
    "#D55E00",
    "#CC79A7",
    "#56B4E9",
)
COLOURS = (BLUE, ORANGE, GREEN, VERMILION, PURPLE, SKY)
INK, GREY, PALE = "#222222", "#8a8a8a", "#d5d5d5"
CENTRED: dict[str, Any] = {"ha": "center", "va": "center", "fontsize": "small"}
LEGEND_DROP, LEGEND_CHARACTERS = 0.44, 57
DASHES = ("-", "--", ":", "-.")


def axes(ax: Axes | None) -> Axes:
    """Return the given axes, or new ones."""
    if ax is None:
        import matplotlib.pyplot as plt

        ax = plt.figure(layout="constrained").add_subplot()
    ax.locator_params(nbins=5)
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def literal(text: object) -> str:
    """Keep a user's text from being read as mathematics."""
    return str(text).replace("$", r"\$")


def label(ax: Axes, title: str, x: str = "", y: str = "") -> Axes:
    # A fixed height spares matplotlib from measuring every tick label to place the title.
    ax.set_title(literal(title), loc="left", fontsize="medium", fontweight="bold", y=1)
    ax.set(xlabel=literal(x), ylabel=literal(y))
    return ax


def legend_below(ax: Axes) -> None:
    """Put the legend under the axis's label, which keeps a figure narrow enough for a phone."""
    handles, labels = ax.get_legend_handles_labels()
    longest = max(map(len, labels), default=1)
    below = ax.transAxes + ScaledTranslation(-0.35, -LEGEND_DROP, ax.figure.dpi_scale_trans)
    ax.legend(
        handles,
        labels,
        loc="upper left",
        bbox_to_anchor=(0, 0),
        bbox_transform=below,
        ncols=legend_columns(longest),
        frameon=False,
        fontsize="small",
        borderaxespad=0,
        columnspacing=1,
        handlelength=1.6,
        labelspacing=0.3,
    )


def legend_columns(longest: int) -> int:
    return max(LEGEND_CHARACTERS // (longest + 5), 1)


def scale_shares(ax: Axes) -> None:
    """Show all of 0 to 1, unless the shares are so small that they would be a flat line."""
    top = ax.dataLim.y1 if 0 < ax.dataLim.y1 < 0.25 else 1
    ax.set_ylim(-0.02 * top, 1.02 * top)


def shorten(text: str, most: int = 28) -> str:
    return text if len(text) <= most else f"{text[: most // 2]}…{text[1 - most // 2 :]}"
