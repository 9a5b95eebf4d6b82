"""The figures as files: drawn once, and afterwards recognised by their stamps."""

import tempfile
import warnings
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from twinvoice.evaluation.job import BATCHES
from twinvoice.evaluation.scores import read_index
from twinvoice.reporting.provenance import PROVENANCE, Provenance
from twinvoice.reporting.report import Report
from twinvoice.reporting.rows import percentages
from twinvoice.reporting.stamps import Source, stamped, unstamped
from twinvoice.storage import digest

if TYPE_CHECKING:  # Matplotlib is slow to import, and checking needs none
    from matplotlib.figure import Figure

Images = Mapping[str, bytes]  # by their paths in the report, in the page's order
_SUFFIXES = (".png", ".pdf")


def _paths(figure: str) -> list[str]:
    return [f"figures/{figure}{suffix}" for suffix in _SUFFIXES]


def _data_checksum(report: Report) -> str:
    """Of what figures show. Results count to the one decimal of the tables, on which all processors agree."""
    scores = [read_index(report.folder / "scores" / batch) for batch in BATCHES]
    results = [[f"{value + 0.0:.1f}" for value in percentages(result)] for result in report.results]
    findings = [
        finding for each in report.verdicts for finding in (*each.main.values(), *(f for _, f in each.readings))
    ]
    effects = [[finding.outcome, f"{finding.effect.estimate.value + 0.0:.3f}"] for finding in findings]
    return digest([asdict(report.run.corpus), scores, results, effects])


def _section_checksums(provenance: Provenance) -> dict[str, str]:
    return {key: digest(value)[:16] for key, value in provenance.parameters.items()}


def figures_of(report: Report) -> Iterator[tuple[str, "Figure"]]:
    """Each figure that the run has something to show in, with its name. Draw them within `styled()`."""
    from twinvoice.reporting.curves import specification_curve
    from twinvoice.reporting.figures import Figures

    for name, draw in Figures(report.run, report.results, report.glossary).all().items():
        if (figure := draw()) is not None:
            yield name, figure
    for verdict in report.verdicts:
        if verdict.readings:
            curve = specification_curve(verdict, report.literal(verdict.paper), report.glossary)
            yield f"readings_{verdict.claim.name}", curve


def draw_images(report: Report, provenance: Provenance) -> Images:
    from twinvoice.reporting.style import save, styled

    titles, images = {}, {}
    with tempfile.TemporaryDirectory() as scratch, styled(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # a name in a script that the font lacks
        for name, figure in figures_of(report):
            save(figure, Path(scratch, "figures", name))
            titles[name] = str(figure.get_label())
        source = Source(_data_checksum(report), _section_checksums(provenance), list(titles))
        for name, title in titles.items():
            for path in _paths(name):
                images[path] = stamped(Path(scratch, path).read_bytes(), path, title, source)
    return images


def read_images(folder: Path) -> Images:
    """The report's own images, as their stamps list them. One that is missing is empty."""
    files = (path for path in sorted(folder.glob("figures/*")) if path.suffix in _SUFFIXES and path.is_file())
    present = {f"figures/{path.name}": path.read_bytes() for path in files}
    stamps = {path: unstamped(content)[0] for path, content in present.items()}
    lists = Counter(tuple(stamp.source.figures) for path, stamp in stamps.items() if stamp and stamp.name == path)
    figures = max(lists, key=lists.__getitem__, default=())
    return {path: present.get(path, b"") for figure in figures for path in _paths(figure)}


def image_differences(report: Report, images: Images) -> Iterator[str]:
    data, stale = _data_checksum(report), []
    for path, content in images.items():
        stamp, image = unstamped(content)
        if not content:
            yield f"{report.folder / path}: missing or empty"
        elif not stamp or not stamp.fits(image):
            yield f"{report.folder / path}: not the image that was drawn"
        elif stamp.name != path:
            yield f"{report.folder / path}: holds the image that was drawn as {stamp.name}"
        elif stamp.source.data != data:
            stale.append(path)
    if not images:
        yield f"{report.folder / 'figures'}: holds none of the report's figures"
    elif len(stale) == len(images):
        yield f"{report.folder / 'figures'}: every figure was drawn from other scores, or another corpus"
    else:
        yield from (f"{report.folder / path}: drawn from other scores, or another corpus" for path in stale)


def parameter_differences(folder: Path, provenance: Provenance, images: Images) -> Iterator[str]:
    """For the settings that leave no trace in a score file, such as a grid's values that were not chosen."""
    recorded = _section_checksums(provenance)
    stamps = (unstamped(content)[0] for content in images.values())
    drawn = [stamp.source.parameters for stamp in stamps if stamp]
    if drawn and recorded not in drawn:
        sections = ", ".join(key for key in recorded | drawn[0] if recorded.get(key) != drawn[0].get(key))
        yield f"{folder / PROVENANCE}: the figures were drawn under other parameters in: {sections}"
