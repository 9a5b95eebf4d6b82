"""The figures on disk, and the one self-contained page."""

import base64
import warnings
from collections import Counter
from pathlib import Path

import yaml
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from twinvoice.params import load_yaml
from twinvoice.reporting.figures import Figures
from twinvoice.reporting.report import Report
from twinvoice.reporting.style import save, styled
from twinvoice.reporting.tables import effect
from twinvoice.schema import section
from twinvoice.storage import read_json, write_text

_HERE = Path(__file__).parent


def _draw(report: Report) -> dict[str, dict[str, str]]:
    """Save each figure, and return it as the page embeds it."""
    embedded = {}
    for name, draw in Figures(report.run, report.results).all().items():
        with styled(), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")  # a name in a script that the font lacks
            figure, stem = draw(), report.folder / "figures" / name
            if figure is None:
                continue
            save(figure, stem)
        png = base64.b64encode(stem.with_suffix(".png").read_bytes()).decode()
        embedded[name] = {"png": png, "title": figure.get_suptitle()}
    return embedded


def write_page(report: Report) -> list[str]:
    """Returns the paths, within the report, of the page and the figures."""
    figures = _draw(report)
    verdicts = [verdict for verdict in report.verdicts if not verdict.repeat]
    provenance = section(read_json(report.folder / "provenance.json"), "provenance.json")
    templates = Environment(
        loader=FileSystemLoader(_HERE), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    page = templates.get_template("page.html").render(
        corpus=report.run.corpus,
        tally=Counter(verdict.finding.verdict for verdict in verdicts),
        verdicts=verdicts,
        effect=effect,
        tables=report.tables,
        figures=figures,
        choices=load_yaml(_HERE / "choices.yaml"),
        provenance=provenance,
        parameters=yaml.safe_dump(
            provenance["parameters"], default_flow_style=None, sort_keys=False, allow_unicode=True
        ),
    )
    write_text(report.folder / "index.html", page)
    return ["index.html", *(f"figures/{name}.{suffix}" for name in figures for suffix in ("png", "pdf"))]
