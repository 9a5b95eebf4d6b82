"""The one self-contained page."""

import base64
from collections import Counter
from pathlib import Path

import yaml
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from twinvoice.params import load_yaml
from twinvoice.reporting import verdicts as words
from twinvoice.reporting.images import Images
from twinvoice.reporting.provenance import Provenance
from twinvoice.reporting.report import Report
from twinvoice.reporting.stamps import unstamped

PAGE = "index.html"
_HERE = Path(__file__).parent


def _embedded(png: bytes) -> dict[str, str]:
    stamp, _ = unstamped(png)
    return {"png": base64.b64encode(png).decode(), "title": stamp.title if stamp else ""}


def render_page(report: Report, provenance: Provenance, images: Images) -> str:
    """The same arguments give the same text, so that `check` can render it again."""
    verdicts = [verdict for verdict in report.verdicts if not verdict.repeat]
    templates = Environment(
        loader=FileSystemLoader(_HERE), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    return templates.get_template("page.html").render(
        corpus=report.run.corpus,
        tally=Counter(verdict.outcome for verdict in verdicts if verdict.claim.source != "ours"),
        verdicts=verdicts,
        words=words,
        basis=words.basis(verdicts, report.run.corpus),
        notes=report.notes,
        confirming=[each.run.corpus for each in report.confirming],
        tables=report.tables,
        figures={Path(path).stem: _embedded(image) for path, image in images.items() if path.endswith(".png")},
        choices=load_yaml(_HERE / "choices.yaml"),
        provenance=provenance,
        parameters=yaml.safe_dump(provenance.parameters, default_flow_style=None, sort_keys=False, allow_unicode=True),
    )
