"""Verdicts as the rows of verdicts.csv and readings.csv."""

from collections.abc import Sequence

from twinvoice.evaluation.claims import FAILS, HOLDS, Claim, Finding
from twinvoice.evaluation.evidence import CorpusFacts
from twinvoice.evaluation.job import Labels
from twinvoice.evaluation.results import spelled
from twinvoice.evaluation.verdicts import Verdict
from twinvoice.reporting.rounding import margin_amount
from twinvoice.reporting.rows import Row
from twinvoice.reporting.sentences import reason
from twinvoice.studies.glossary import Glossary


def figures(claim: Claim, finding: Finding) -> tuple[float, float, float]:
    """The effect and the ends of its interval, in the claim's unit."""
    estimate = finding.effect.estimate
    low, high = estimate.interval
    return claim.shown(estimate.value), claim.shown(low), claim.shown(high)


def needs(claim: Claim) -> str:
    return f"{claim.needs} {margin_amount(claim).figure}"


def tally(verdict: Verdict) -> str:
    if not verdict.readings:
        return "main only"
    return f"{verdict.count(HOLDS)} hold and {verdict.count(FAILS)} fail, of {len(verdict.readings)}"


def gives_verdicts(verdicts: Sequence[Verdict], corpus: CorpusFacts) -> bool:
    """Whether they are verdicts on the papers, and not only results in one reading or on made-up voices."""
    return any(verdict.readings for verdict in verdicts) and not corpus.is_synthetic


def basis(verdicts: Sequence[Verdict], corpus: CorpusFacts) -> str:
    """What the verdicts rest on, and so how much they say."""
    if corpus.is_synthetic:
        return "Synthetic voices exercise the pipeline, and allow no conclusion about the papers."
    if not any(verdict.readings for verdict in verdicts):
        return "Each outcome is that of the main reading on this corpus alone, and not a verdict on the paper."
    return f"Each verdict weighs the main reading on each corpus, and every reading on {corpus.label}."


def _finding_cells(claim: Claim, finding: Finding) -> Row:
    value, low, high = figures(claim, finding)
    paper = finding.effect.paper
    return {
        "comparison": finding.effect.comparison,
        "effect": value,
        "ci_low": low,
        "ci_high": high,
        "paper_effect": None if paper is None else claim.shown(paper),
        "paper_inside": finding.admits_paper,
    }


def verdict_rows(verdicts: Sequence[Verdict], corpus: CorpusFacts, glossary: Glossary) -> list[Row]:
    others = dict.fromkeys(name for verdict in verdicts for name in verdict.main if name != corpus.label)
    rows = []
    for verdict in verdicts:
        claim = verdict.claim
        row: Row = {"claim": claim.name, "repeat": verdict.repeat, "paper": verdict.paper, "text": claim.text}
        row |= {"verdict": verdict.outcome, "basis": "all readings" if verdict.readings else "main reading"}
        row |= {"source": claim.source, "section": claim.section, "question": claim.question}
        row |= {"unit": claim.unit, "timed": claim.timed, "needs": claim.needs, "margin": claim.shown(claim.margin)}
        own = {"main_verdict": verdict.finding.outcome} | _finding_cells(claim, verdict.finding)
        row |= own | {"readings": len(verdict.readings) or None}
        row |= {
            f"readings_{word}": verdict.count(outcome) if verdict.readings else None
            for word, outcome in (("hold", HOLDS), ("fail", FAILS))
        }
        for name in others:
            finding = verdict.main.get(name)
            cells = {"main_verdict": finding.outcome} | _finding_cells(claim, finding) if finding else {}
            row |= {f"{name}_{key}": cells.get(key) for key in own}
        rows.append(row | {"reason": reason(verdict, glossary)})
    return rows


def is_literal(reading: Labels, literal: Labels | None) -> bool:
    return literal is not None and literal.items() <= reading.items()


def reading_row(paper: int, claim: Claim, reading: Labels, finding: Finding, literal: Labels | None) -> Row:
    """With no choices, it is the main reading."""
    kind = "literal" if is_literal(reading, literal) else "other" if reading else "main"
    row: Row = {"claim": claim.name, "paper": paper, "reading": spelled(reading) or "main", "kind": kind}
    row |= {"verdict": finding.outcome} | _finding_cells(claim, finding)
    return row | {"unit": claim.unit, "margin": claim.shown(claim.margin), "timed": claim.timed}


def reading_rows(verdict: Verdict, literal: Labels | None) -> list[Row]:
    """The main reading on each corpus, and then each of those that are counted."""
    if not verdict.readings:
        return []
    found = [(Labels(), finding, corpus) for corpus, finding in verdict.main.items()]
    found += [(reading, finding, next(iter(verdict.main))) for reading, finding in verdict.readings if reading]
    return [
        reading_row(verdict.paper, verdict.claim, reading, finding, literal) | {"corpus": corpus}
        for reading, finding, corpus in found
    ]
