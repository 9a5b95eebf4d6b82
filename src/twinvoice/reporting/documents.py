"""Publishing: the committed copy of a run, and the tables that the README and docs quote from it."""

import re
import shutil
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from twinvoice.errors import TwinvoiceError
from twinvoice.params import load_yaml
from twinvoice.reporting.formats import Table
from twinvoice.reporting.report import Report
from twinvoice.storage import replacing, write_text

PUBLISHED = Path("reports") / "published"
MAX_BYTES = 25_000_000
_BLOCK = re.compile(r"(<!-- table: (\w+) -->\n)(.*?)(<!-- end -->)", re.DOTALL)


def documents(folder: Path) -> list[Path]:
    """The Markdown files that may quote this report; only the published one is quoted."""
    if folder.resolve().parts[-2:] != PUBLISHED.parts:
        return []
    root = folder.resolve().parents[1]
    return [path for path in [root / "README.md", *sorted((root / "docs").glob("*.md"))] if path.is_file()]


def quotable(report: Report) -> dict[str, str]:
    """Markdown by name: the report's tables, the verdicts in brief, and the open choices."""
    verdicts = report.tables["verdicts"]
    brief = replace(
        verdicts,
        header=["Paper", "Claim", "Verdict", "Effect"],
        rows=[[*row[:3], row[4]] for row in verdicts.rows],
    )
    choices = [[topic, str(text)] for topic, text in load_yaml(Path(__file__).with_name("choices.yaml")).items()]
    opened = Table(
        "choices",
        "Open choices",
        "Each is a default in params.yaml.",
        ["Topic", "Choice and reason"],
        choices,
    )
    return {
        name: table.markdown() for name, table in (report.tables | {"verdicts_brief": brief, "choices": opened}).items()
    }


def quoted_tables(text: str) -> Iterator[tuple[str, int, str]]:
    """The name, first line number and content of each quoted table."""
    for block in _BLOCK.finditer(text):
        yield block[2], text.count("\n", 0, block.start(3)) + 1, block[3]


def publish(run: Path, target: Path) -> None:
    report = Report(run)
    if report.run.corpus.label != "librispeech50":
        raise TwinvoiceError(f"{run}: only a librispeech50 run can be published")
    if (size := sum(path.stat().st_size for path in run.rglob("*") if path.is_file())) > MAX_BYTES:
        raise TwinvoiceError(f"{run}: {size / 1e6:.1f} MB is over the limit of {MAX_BYTES / 1e6:g} MB")
    tables, texts = quotable(report), {path: path.read_text(encoding="utf-8") for path in documents(target)}
    for path, text in texts.items():
        if lacking := [name for name, _, _ in quoted_tables(text) if name not in tables]:
            raise TwinvoiceError(f"{path} quotes the table {lacking[0]}, which {run} lacks; run with study=extended")
    with replacing(target) as scratch:
        shutil.copytree(run, scratch, ignore=shutil.ignore_patterns(".*"))
    for path, text in texts.items():
        write_text(path, _BLOCK.sub(lambda block: block[1] + tables[block[2]] + block[4], text))
