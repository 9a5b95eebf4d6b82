"""One colour-blind-safe style for every figure."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TypedDict

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from twinvoice.storage import replacing

# Okabe and Ito's palette. Markers and dashes repeat what colour says.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#777777")
MARKERS = "os^DvP*X"
DASHES = ("-", "--", "-.", ":")
_STYLE = {
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "image.cmap": "cividis",
    "text.parse_math": False,  # a name with dollar signs stays a name
    "pdf.compression": 9,
}


def styled() -> AbstractContextManager[None]:
    return matplotlib.rc_context(matplotlib.RcParams(_STYLE))


def panels(
    title: str, columns: int = 1, rows: int = 1, *, height: float = 3.6, share_y: bool = False
) -> tuple[Figure, list[Axes]]:
    figure = Figure(figsize=(8, height), layout="constrained")
    figure.suptitle(title, fontsize=10)
    return figure, list(figure.subplots(rows, columns, squeeze=False, sharey=share_y).ravel())


class Look(TypedDict):
    color: str
    marker: str
    linestyle: str
    markersize: int


def series(number: int, *, marked: bool = True) -> Look:
    marker = MARKERS[number % 8] if marked else ""
    return Look(color=COLOURS[number % 8], marker=marker, linestyle=DASHES[number % 4], markersize=4)


def heat_map(title: str, values: np.ndarray, notes: np.ndarray, rows: Sequence[str], columns: Sequence[str]) -> Figure:
    """Cross-validated figures in colour and in the cells, with `notes` in brackets beneath them."""
    figure, (axes,) = panels(title, height=1.5 + 0.45 * min(len(rows), 40))
    figure.set_figwidth(min(24, max(8, 2.5 + 0.55 * len(columns))))
    image = axes.imshow(values, aspect="auto")
    low, high = image.get_clim()
    for (i, j), value in np.ndenumerate(values):
        text = "no result" if np.isnan(value) else f"{value:.1f}\n({notes[i, j]:.1f})"
        dark = value < low + 0.55 * (high - low)
        axes.text(
            j,
            i,
            text,
            ha="center",
            va="center",
            fontsize=8,
            color="white" if dark else "black",
            in_layout=False,
        )
    axes.set_xticks(range(len(columns)), columns, rotation=30, ha="right")
    axes.set_yticks(range(len(rows)), rows)
    figure.colorbar(image, label="Cross-validated, %")
    return figure


def save(figure: Figure, stem: Path) -> None:
    """As PNG and PDF, with no date, so that the same figure is the same file."""
    with replacing(stem.with_suffix(".png")) as scratch:
        figure.savefig(scratch, dpi=130, metadata={"Software": None})
    figure.set_layout_engine("none")  # the layout just found serves again
    with replacing(stem.with_suffix(".pdf")) as scratch:
        figure.savefig(scratch, metadata={"CreationDate": None, "Creator": None, "Producer": None})
