"""The one self-contained page: a short article, with its evidence folded away behind it."""

import base64
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import quote

import yaml
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from twinvoice.corpora.segmentation import Segmentation
from twinvoice.evaluation.terms import Kind, Term
from twinvoice.params import load_yaml
from twinvoice.reporting import sentences
from twinvoice.reporting.cells import NOT_RUN, Amount, pieces, terms_in
from twinvoice.reporting.conclusions import paper_heading
from twinvoice.reporting.formats import LATEX_PACKAGES
from twinvoice.reporting.images import Images
from twinvoice.reporting.naming import is_stand_in
from twinvoice.reporting.outline import Outline, in_parts
from twinvoice.reporting.provenance import Provenance
from twinvoice.reporting.recorded_settings import recorded_settings
from twinvoice.reporting.regeneration import AUDIO
from twinvoice.reporting.report import Report
from twinvoice.reporting.stamps import unstamped
from twinvoice.reporting.verdicts import basis, gives_verdicts
from twinvoice.studies.glossary import CORPORA, NOTIONS

PAGE = "index.html"
_HERE = Path(__file__).parent
_GLOSSARY_HEADINGS: dict[Kind, str] = {
    "notion": "The study",
    "system": "Systems",
    "part": "Features and classifiers",
    "measure": "Measures",
    "condition": "Test conditions",
    "setting": "Settings",
}


def _embedded(png: bytes) -> dict[str, str]:
    stamp, _ = unstamped(png)
    return {"png": base64.b64encode(png).decode(), "title": stamp.title if stamp else ""}


def _anchor(term: Term) -> str:
    """A user's system may have spaces in its name."""
    return f"{term.kind}-{quote(term.code, safe='').replace('%', '.')}"


def _glossary(report: Report, outline: Outline) -> dict[str, list[Term]]:
    """Every term that the page names, under its heading."""
    glossary, used = report.glossary, list(NOTIONS.values())
    used += [term for table in report.tables.values() for term in table.terms]
    for verdict in outline.verdicts:
        used += terms_in([sentences.finding_sentences(verdict, glossary), sentences.judgement(verdict, glossary)])
    ordered = glossary.in_order(glossary.term(term.kind, term.code) for term in used)
    grouped = {heading: [term for term in ordered if term.kind == kind] for kind, heading in _GLOSSARY_HEADINGS.items()}
    return {heading: terms for heading, terms in grouped.items() if terms}


def _commands(report: Report, provenances: Iterable[Provenance]) -> list[str]:
    commands = [provenance.command for provenance in provenances]
    if report.confirming:
        commands.append(f"twinvoice publish {' '.join(f'reports/{corpus.label}' for corpus in report.corpora)}")
    return commands


def _segments(provenance: Provenance) -> Segmentation:
    return recorded_settings(provenance.parameters).segmentation


def _templates() -> Environment:
    templates = Environment(
        loader=FileSystemLoader(_HERE / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.tests |= {"term": lambda cell: isinstance(cell, Term), "amount": lambda cell: isinstance(cell, Amount)}
    templates.globals |= {"pieces": pieces, "anchor": _anchor, "in_parts": in_parts, "NOT_RUN": NOT_RUN}
    return templates


def render_page(report: Report, provenance: Provenance, images: Images) -> str:
    """The same arguments give the same text, so that `check` can render it again."""
    figures = {Path(path).stem: _embedded(image) for path, image in images.items() if path.endswith(".png")}
    outline = Outline(report, {name: figure["title"] for name, figure in figures.items()})
    provenances = [provenance, *(Provenance.load(other.folder) for other in report.confirming)]
    page = _templates().get_template("page.html")
    return page.render(
        report=report,
        corpus=report.run.corpus,
        speech=list(zip(report.corpora, map(_segments, provenances), strict=True)),
        corpus_descriptions=CORPORA,
        is_stand_in=is_stand_in(report.run.corpus),
        outline=outline,
        figures=figures,
        gives_verdicts=gives_verdicts(outline.verdicts, report.run.corpus),
        basis=basis(outline.verdicts, report.run.corpus),
        sentences=sentences,
        paper_heading=paper_heading,
        glossary=_glossary(report, outline),
        choices=load_yaml(_HERE / "choices.yaml"),
        provenance=provenance,
        commands=_commands(report, provenances),
        audio_placeholder=AUDIO,
        latex_packages=LATEX_PACKAGES,
        parameters=yaml.safe_dump(provenance.parameters, default_flow_style=None, sort_keys=False, allow_unicode=True),
    )
