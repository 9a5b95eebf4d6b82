"""The end of a sweep: one table, ranked on training audio, and a heat map."""

from pathlib import Path
from typing import Any

from twinvoice.reporting.formats import Table, csv_text
from twinvoice.storage import write_text

_FIGURES = {
    "cv_identification": "CV identified",
    "cv_eer": "CV EER",
    "test_identification": "Test identified",
    "test_eer": "Test EER",
}
Point = dict[str, Any]  # "overrides", "corpus", and either "error" or "figures" and "choice"


def _swept_keys(points: list[Point]) -> list[str]:
    keys = dict.fromkeys(key for point in points for key in point["overrides"])
    return [key for key in keys if len({point["overrides"].get(key) for point in points}) > 1]


def _draw(points: list[Point], keys: list[str], corpus: str, stem: Path) -> None:
    import numpy as np

    from twinvoice.reporting.style import heat_map, save, styled

    def place(point: Point) -> tuple[str, str]:
        labels = [f"{key.rpartition('.')[2]}={point['overrides'].get(key)}" for key in keys] or [""]
        return ", ".join(labels[:-1]), labels[-1]

    rows, columns = (list(dict.fromkeys(side)) for side in zip(*map(place, points), strict=True))
    values = np.full((2, len(rows), len(columns)), np.nan)
    for point in points:
        if figures := point.get("figures"):
            row, column = place(point)
            values[:, rows.index(row), columns.index(column)] = (
                figures["cv_identification"],
                figures["test_identification"],
            )
    with styled():
        title = f"Cross-validated identification, % (test in brackets)\n{corpus}"
        save(heat_map(title, values[0], values[1], rows, columns), stem)


def summarise(points: list[Point], folder: Path) -> Table:
    """Write sweep.csv and, for more than one point, the heat map. No test figure affects the order."""
    keys = _swept_keys(points)
    done = [point for point in points if "figures" in point]
    done.sort(key=lambda point: (-point["figures"]["cv_identification"], point["figures"]["cv_eer"]))
    failed = [point for point in points if "figures" not in point]
    stored, shown = [], []
    for rank, point in enumerate(done + failed, 1):
        swept, figures = [point["overrides"].get(key, "") for key in keys], point.get("figures", {})
        chosen = " ".join(f"{key}={value}" for key, value in point.get("choice", {}).items())
        stored.append(
            [
                rank if figures else None,
                *swept,
                *map(figures.get, _FIGURES),
                chosen,
                point.get("error"),
                point["corpus"],
            ]
        )
        numbers = [f"{figures[key]:.2f}" if figures else "" for key in _FIGURES]
        shown.append([str(rank) if figures else "failed", *swept, *numbers, chosen])
    write_text(folder / "sweep.csv", csv_text([["rank", *keys, *_FIGURES, "chosen", "error", "corpus"], *stored]))
    corpus = ", ".join(dict.fromkeys(point["corpus"] for point in points))
    if done and len(points) > 1:
        _draw(points, keys, corpus, folder / "sweep")
    caption = f"Percent, on {corpus}. Files are in {folder}"
    title = "Ranked by cross-validation on training audio"
    return Table("sweep", title, caption, ["Rank", *keys, *_FIGURES.values(), "Chosen by CV"], shown)
