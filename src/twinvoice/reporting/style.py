"""One style for every figure: narrow enough for a phone, and legible without colour."""

import textwrap
from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Literal, TypedDict, cast

import matplotlib
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.container import Container
from matplotlib.figure import Figure
from PIL import Image

from twinvoice.storage import replacing

# A phone 360 pixels wide shows a figure of 4 inches at 328, and so text of 8 points at 9 pixels.
WIDTH = 4.0
_DOTS_PER_INCH = 180
_PALETTE_SIZE = 48
_TITLE_LETTERS = 54  # in a line

# Okabe and Ito's palette, which is safe for colour-blind readers. Markers and dashes repeat what colour says.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#777777")
MARKERS = "os^Dv>*p"
Dashes = Literal["-", "--", "-.", ":", "none"]
DASHES: tuple[Dashes, ...] = ("-", "--", "-.", ":")
_STYLE = {
    "font.size": 8,
    "figure.titlesize": 9,
    "axes.titlesize": 8.5,
    "axes.titlepad": 4,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#dddddd",
    "grid.linewidth": 0.6,
    "lines.linewidth": 1.2,
    "legend.frameon": False,
    "legend.columnspacing": 1.2,
    "legend.handletextpad": 0.5,
    "image.cmap": "Blues",
    "text.parse_math": False,  # a name with dollar signs stays a name
    "pdf.compression": 9,
}


def styled() -> AbstractContextManager[None]:
    return matplotlib.rc_context(matplotlib.RcParams(_STYLE))


def wrapped(text: str, letters: int) -> str:
    """Each line of the text is broken into as few as fit, of about equal length."""
    lines: list[str] = []
    for line in text.splitlines():
        fewest = textwrap.wrap(line, letters, break_on_hyphens=False)
        even = textwrap.wrap(line, min(letters, len(line) // max(len(fewest), 1) + 6), break_on_hyphens=False)
        keeps_words = " ".join(even) == " ".join(fewest)
        lines += even if len(even) == len(fewest) and keeps_words else fewest
    return "\n".join(lines)


def blank(title: str, height: float, width: float = WIDTH) -> Figure:
    """`height` is in inches, without the title. The figure's label keeps the title as it was given."""
    lines = wrapped(title, round(_TITLE_LETTERS * width / WIDTH))
    figure = Figure((width, height + 0.15 * len(lines.splitlines())), _DOTS_PER_INCH, layout="constrained")
    figure.suptitle(lines)
    figure.set_label(title)
    return figure


def panels(
    title: str, columns: int = 1, rows: int = 1, *, height: float, width: float = WIDTH, share_y: bool = False
) -> tuple[Figure, list[Axes]]:
    figure = blank(title, height, width)
    return figure, list(figure.subplots(rows, columns, squeeze=False, sharey=share_y).ravel())


def add_legend(figure: Figure, keys: Sequence[Artist | Container], columns: int) -> Figure:
    """Below the panels, with each label once."""
    by_label = {wrapped(str(key.get_label()), 50 // columns): key for key in keys}
    handles = cast(list[Artist], list(by_label.values()))  # Matplotlib takes containers too, though its types do not
    figure.legend(handles, list(by_label), loc="outside lower center", ncols=columns)
    return figure


class Look(TypedDict):
    color: str
    marker: str
    markerfacecolor: str
    markersize: float
    linestyle: Dashes


def series(number: int) -> Look:
    """Every second series has hollow markers, so that neighbours differ in grey."""
    colour = COLOURS[number % 8]
    return Look(
        color=colour,
        marker=MARKERS[number % 8],
        markerfacecolor="white" if number % 2 else colour,
        markersize=4,
        linestyle=DASHES[number % 4],
    )


def points(number: int) -> Look:
    """As `series`, with no line between the markers."""
    return series(number) | {"linestyle": "none"}


def shade(axes: Axes, values: np.ndarray, notes: np.ndarray, limits: tuple[float, float]) -> None:
    """A cell for each value, darker if it is higher, with its note in brackets beneath it."""
    low, high = limits[0], max(limits[1], limits[0] + 1)
    darkest = low + 2 * (high - low)  # no cell goes beyond half of the scale, so black text can be read on all
    axes.pcolormesh(
        np.arange(values.shape[1] + 1) - 0.5, np.arange(len(values) + 1) - 0.5, values, vmin=low, vmax=darkest
    )
    axes.invert_yaxis()
    for (row, column), value in np.ndenumerate(values):
        text = "no\nresult" if np.isnan(value) else f"{value:.1f}\n({notes[row, column]:.1f})"
        axes.text(column, row, text, ha="center", va="center", in_layout=False)


def heat_map(title: str, values: np.ndarray, notes: np.ndarray, rows: Sequence[str], columns: Sequence[str]) -> Figure:
    """For a user's sweep, so it is as wide as its columns and their names need."""
    width = min(24, max(WIDTH, 0.6 + 0.07 * max(map(len, rows)) + 0.5 * len(columns)))
    figure, (axes,) = panels(title, height=1 + 0.4 * min(len(rows), 40), width=width)
    shade(axes, values, notes, (np.nanmin(values), np.nanmax(values)))
    axes.set_xticks(range(len(columns)), columns, rotation=30, ha="right")
    axes.set_yticks(range(len(rows)), rows)
    return figure


def _with_palette(canvas: FigureCanvasAgg) -> Image.Image:
    """A drawing has few colours, and a PNG that lists them is far smaller."""
    image = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
    image = image.quantize(_PALETTE_SIZE, Image.Quantize.FASTOCTREE)
    palette = np.reshape(image.getpalette() or [], (-1, 3))
    palette[palette.min(axis=1) > 250] = 255  # averaging greys the background a little
    image.putpalette(palette.ravel().tolist())
    return image


def save(figure: Figure, stem: Path) -> None:
    """As PNG and PDF, with no date, so that the same figure is the same file."""
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    with replacing(stem.with_suffix(".png")) as scratch:
        _with_palette(canvas).save(scratch, "PNG", dpi=(figure.dpi, figure.dpi), compress_level=7)
    figure.set_layout_engine(None)  # the layout just found serves again
    with replacing(stem.with_suffix(".pdf")) as scratch:
        figure.savefig(scratch, metadata={"CreationDate": None, "Creator": None, "Producer": None})
