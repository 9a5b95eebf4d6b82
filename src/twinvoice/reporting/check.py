"""Name everything in a report, or in the documents that quote it, that its scores and evidence do not give."""

import base64
import hashlib
import re
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from pathlib import Path

from twinvoice.errors import TwinvoiceError
from twinvoice.evaluation.job import BATCHES
from twinvoice.evaluation.results import spelled
from twinvoice.evaluation.scores import altered_files
from twinvoice.reporting.damage import blaming_damage
from twinvoice.reporting.differences import cell_differences, line_differences, read_text
from twinvoice.reporting.documents import QUOTED, document_differences, project_of
from twinvoice.reporting.images import Images, image_differences, parameter_differences, read_images
from twinvoice.reporting.inventory import INVENTORY, is_as_written, read_inventory
from twinvoice.reporting.page import PAGE, render_page
from twinvoice.reporting.provenance import Provenance
from twinvoice.reporting.replanning import Replanned
from twinvoice.reporting.report import Report
from twinvoice.reporting.writing import own_files

_IMAGE = re.compile(r"<img [^>]*>")
_EMBEDDED = re.compile(r"(?<=base64,)[A-Za-z0-9+/=]*")
_CANNOT_KNOW = (
    "It cannot know that the scores and times really came from the recorded audio and commit; only a new run shows "
    "that. It does not redraw figures or read numbers in prose."
)


class Check:
    def __init__(self, folder: Path, report: Report | None = None) -> None:
        with blaming_damage(folder):
            self.folder, self.report = folder, report or Report(folder)

    @cached_property
    def confirming(self) -> list["Check"]:
        return [Check(report.folder, report) for report in self.report.confirming]

    def main_reading(self) -> Iterator[str]:
        """A published run must use the settings that cross-validation prefers, on every corpus."""
        for selection in self.report.selections:
            if not selection.default_wins:
                winner, system = spelled(selection.winner.variant), selection.main.system
                yield f"{self.folder}: cross-validation prefers {winner} to the default of {system}"
        for other in self.confirming:
            ours, theirs = self.provenance.parameters, other.provenance.parameters
            if keys := [key for key in ours if key not in ("corpus", "study") and ours[key] != theirs.get(key)]:
                yield f"{other.folder}: was run with other settings than {self.folder}, in: {', '.join(keys)}"

    @cached_property
    def provenance(self) -> Provenance:
        return Provenance.load(self.folder)

    @cached_property
    def replanned(self) -> Replanned:
        return Replanned(self.report.run, self.provenance)

    @cached_property
    def _images(self) -> Images:
        return read_images(self.folder)

    @cached_property
    def own_files(self) -> list[str]:
        return own_files(self.report, self._images)

    def _scores(self) -> Iterator[str]:
        for batch in BATCHES:
            for path in altered_files(self.folder / "scores" / batch):
                yield f"{path}: altered since it was written"

    def _rows(self) -> Iterator[str]:
        for name, rows in self.report.rows.items():
            yield from cell_differences(self.folder / name, rows)

    def _derived_files(self) -> Iterator[str]:
        for name, expected in self.report.derived_files().items():
            yield from line_differences(self.folder / name, read_text(self.folder / name), expected)

    def _figures(self) -> Iterator[str]:
        yield from image_differences(self.report, self._images)
        yield from parameter_differences(self.folder, self.provenance, self._images)

    def _page(self, *, with_images: bool) -> Iterator[str]:
        """An image that is known to be wrong cannot say what the page should hold."""
        names = {base64.b64encode(image).decode(): name for name, image in self._images.items()}

        def named(image: re.Match[str]) -> str:
            return names.get(image[0], f"another image, {hashlib.sha256(image[0].encode()).hexdigest()[:16]}")

        def short(page: str) -> str:
            return _EMBEDDED.sub(named, page) if with_images else _IMAGE.sub("<img>", page)

        found, expected = read_text(self.folder / PAGE), render_page(self.report, self.provenance, self._images)
        if found != expected:
            yield from line_differences(self.folder / PAGE, short(found), short(expected))

    def _inventory(self, known: list[str]) -> Iterator[str]:
        """Checksums catch what cannot be computed again. A file that is `known` to differ is not named twice."""
        listed = read_inventory(self.folder)
        for name in dict.fromkeys([*self.own_files, *listed]):
            path = self.folder / name
            if any(problem.startswith((f"{path}:", f"{path},")) for problem in known):
                continue
            if not path.is_file():
                yield f"{path}: missing or empty"
            elif name not in listed:
                yield f"{path}: not listed in {INVENTORY}"
            elif not is_as_written(path, listed[name]):
                yield f"{path}: altered since it was written, or its checksum in {INVENTORY} was"
            elif name not in (*self.own_files, QUOTED):
                yield f"{path}: listed in {INVENTORY}, but no scores stand behind it"

    def _gather(self, *checks: Callable[[], Iterable[str]]) -> list[str]:
        """A file that one check cannot read is one difference, and the other checks go on."""
        problems: list[str] = []
        for check in checks:
            with blaming_damage(self.folder):
                try:
                    problems.extend(check())
                except TwinvoiceError as error:
                    problems.append(" ".join(str(error).splitlines()))
        return list(dict.fromkeys(problems))

    def of_results(self) -> list[str]:
        """Whether the scores are those that the parameters plan, and the CSV files follow from them."""
        return self._gather(self._scores, lambda: self.replanned.differences(), self._rows)

    def of_report(self) -> list[str]:
        figures = self._gather(self._figures)
        problems = [*self.of_results(), *self._gather(self._derived_files), *figures]
        problems += self._gather(lambda: self._page(with_images=not figures))
        problems += self._gather(lambda: (problem for other in self.confirming for problem in other.of_report()))
        problems += self._gather(lambda: self._inventory(problems))
        return list(dict.fromkeys(problems))

    def of_everything(self) -> list[str]:
        """The report, and the documents that quote it."""
        problems = self.of_report() + self._gather(lambda: document_differences(self.report))
        if project_of(self.folder):
            problems += self._gather(self.main_reading)
        return list(dict.fromkeys(problems))

    def limits(self) -> list[str]:
        """What finding no difference does not show."""
        if not (systems := self.replanned.left_out):
            return [_CANNOT_KNOW]
        return [
            f"The settings of {', '.join(systems)} were not compared: they name code, which is never run.",
            _CANNOT_KNOW,
        ]
