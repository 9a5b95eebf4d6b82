"""Verdicts in words, as rows of verdicts.csv and readings.csv, and as tables."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from twinvoice.evaluation.claims import FAILS, HOLDS, INCONCLUSIVE, Claim, Finding
from twinvoice.evaluation.evidence import CorpusFacts
from twinvoice.evaluation.job import Labels
from twinvoice.evaluation.results import spelled
from twinvoice.evaluation.verdicts import DEPENDS, Verdict
from twinvoice.reporting.formats import Table, number, with_interval
from twinvoice.reporting.rows import Row

_UNITS = {"points": " points", "percent": "%", "ratio": " times", "dB": " dB"}
_QUESTIONS = {"figure": "Own figure", "ranking": "Ranking", "property": "Property"}


def figures(claim: Claim, finding: Finding) -> tuple[float, float, float]:
    """The effect and the ends of its interval, in the claim's unit."""
    estimate = finding.effect.estimate
    low, high = estimate.interval
    return claim.shown(estimate.value), claim.shown(low), claim.shown(high)


def _digits(claim: Claim, *values: float) -> int:
    """Enough that rounding moves no value onto the margin."""
    margin, least = (
        claim.shown(claim.margin),
        {"ratio": 2, "percent": 2 if claim.needs == "below" else 1, "dB": 0}.get(claim.unit, 1),
    )
    return next((n for n in range(least, 4) if all(v == margin or round(v, n) != round(margin, n) for v in values)), 4)


def _amount(claim: Claim, value: float) -> str:
    return number(claim.shown(value), _digits(claim)) + _UNITS[claim.unit]


def effect(claim: Claim, finding: Finding) -> str:
    value, low, high = figures(claim, finding)
    digits, unit = _digits(claim, low, high), _UNITS[claim.unit]
    return number(value, digits) + unit if low == high else with_interval(value, low, high, digits, unit)


def needs(claim: Claim) -> str:
    return f"{claim.needs} {_amount(claim, claim.margin)}"


def tally(verdict: Verdict) -> str:
    if not verdict.readings:
        return "main only"
    return f"{verdict.count(HOLDS)} hold and {verdict.count(FAILS)} fail, of {len(verdict.readings)}"


def _decided_by(verdict: Verdict) -> str:
    if verdict.corpora_disagree:
        return (
            "The corpus decides it: it "
            + " and ".join(f"{f.outcome} on {name}" for name, f in verdict.main.items())
            + "."
        )
    key, parts = verdict.deciding_choice, []
    assert key
    for value in verdict.support_by(key):
        some = [(labels, finding) for labels, finding in verdict.readings if labels[key] == value]
        parts.append(f"with {spelled({key: value})}, {tally(replace(verdict, readings=some))}")
    return f"The choice that matters most is {key}: {'; '.join(parts)}."


def _ruled_out(verdict: Verdict) -> str:
    parts = []
    for corpus, finding in verdict.main.items():
        low, high = (_amount(verdict.claim, end) for end in finding.effect.estimate.interval)
        parts.append(f"{corpus} rules out less than {low} and more than {high}")
    return f"In the main reading, {'; '.join(parts)}."


def _papers_gap(verdict: Verdict) -> str:
    places: dict[str, list[str]] = {}
    for corpus, finding in verdict.main.items():
        if finding.effect.paper is not None:
            side = "above" if finding.effect.paper > finding.effect.estimate.value else "below"
            side = "inside" if finding.admits_paper else side
            places.setdefault(_amount(verdict.claim, finding.effect.paper), []).append(
                f"{side} the interval on {corpus}"
            )
    return " ".join(f"The paper's {amount} is {' and '.join(sides)}." for amount, sides in places.items())


def reason(verdict: Verdict) -> str:
    """What a verdict depends on, what an inconclusive one rules out, and where the paper's own effect lies."""
    parts = []
    if verdict.outcome == DEPENDS:
        parts.append(_decided_by(verdict))
    if verdict.outcome == INCONCLUSIVE:
        sides = [f"{each.outcome} on {name}" for name, each in verdict.main.items() if each.outcome != INCONCLUSIVE]
        if sides:
            parts.append(f"The main reading {' and '.join(sides)}, but under half of the readings agree.")
        parts.append(_ruled_out(verdict))
    parts.append(_papers_gap(verdict))
    if verdict.claim.timed:
        parts.append("It depends on the implementation.")
    return " ".join(filter(None, parts))


def basis(verdicts: Sequence[Verdict], corpus: CorpusFacts) -> str:
    """What the verdicts rest on, and so how much they say."""
    if corpus.is_synthetic:
        return "Synthetic voices exercise the pipeline, and allow no conclusion about the papers."
    if not any(verdict.readings for verdict in verdicts):
        return "Each is the result in the main reading on this corpus alone, and not a verdict on the paper."
    return f"Each weighs the main reading on each corpus, and every reading on {corpus.label}."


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


def verdict_rows(verdicts: Sequence[Verdict], corpus: CorpusFacts) -> list[Row]:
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
        rows.append(row | {"reason": reason(verdict)})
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


def _outcome_and_effect(claim: Claim, finding: Finding | None) -> str:
    return f"{finding.outcome}: {effect(claim, finding)}" if finding else "n/a"


def _literal_table(verdicts: Sequence[Verdict], literal: Mapping[int, Labels | None], source: str) -> Table:
    body = [
        [str(verdict.paper), verdict.claim.text, finding.effect.comparison, _outcome_and_effect(verdict.claim, finding)]
        for verdict in verdicts
        for reading, finding in verdict.readings
        if is_literal(reading, literal[verdict.paper])
    ]
    settings = " ".join(f"For paper {paper} that is {spelled(each)}." for paper, each in literal.items() if each)
    header = ["Paper", "Claim", "Comparison", "Result"]
    return Table("literal", "The claims in the reading nearest to the bare text", f"{settings} {source}", header, body)


def verdict_tables(
    verdicts: Sequence[Verdict], corpus: CorpusFacts, notes: Sequence[str], literal: Mapping[int, Labels | None]
) -> Iterator[Table]:
    first = [verdict for verdict in verdicts if not verdict.repeat]
    corpora = list(dict.fromkeys(name for verdict in first for name in verdict.main))
    is_verdict = any(verdict.readings for verdict in first) and not corpus.is_synthetic
    title, column = ("Verdicts", "Verdict") if is_verdict else ("The claims in the main reading", "Result")
    source = f"Corpus: {' and '.join(corpora)}, not the papers' own."
    caption = (
        f"{basis(first, corpus)} An effect is that of the main reading, with its paired 95% interval; of several "
        f"comparisons, the least favourable. Questions that are ours count neither for nor against a paper. {source}"
    )
    lines = []
    for verdict in first:
        claim = verdict.claim
        line = {"Paper": str(verdict.paper), "Claim": claim.text, "Question": _QUESTIONS[claim.question]}
        line |= {"Source": claim.source, "Section": claim.section, column: verdict.outcome, "Readings": tally(verdict)}
        line |= {"Comparison": verdict.finding.effect.comparison, "Needs": needs(claim)}
        line |= {name: effect(claim, verdict.main[name]) if name in verdict.main else "n/a" for name in corpora}
        lines.append(line | {"Remarks": reason(verdict)})
    brief = ["Paper", "Claim", "Source", column, *(["Readings"] if is_verdict else []), "Needs", *corpora]
    for name, header in ("verdicts", list(lines[0]) if lines else []), ("verdicts_brief", brief):
        yield Table(name, title, " ".join([caption, *notes]), header, [[line[key] for key in header] for line in lines])
    yield _literal_table(first, literal, f"Corpus: {corpus.label}, not the papers' own.")
    repeats = sorted({verdict.repeat for verdict in verdicts})
    by_seed = {(each.claim.name, each.repeat): each.finding for each in verdicts}
    body = [
        [claim.text, *(_outcome_and_effect(claim, by_seed.get((claim.name, repeat))) for repeat in repeats)]
        for claim in (verdict.claim for verdict in verdicts if verdict.repeat == 1)
    ]
    header = ["Claim", *(f"Seed + {repeat}" for repeat in repeats)]
    caption = f"Each effect has its paired 95% interval. Corpus: {corpus.label}, not the papers' own."
    yield Table("verdicts_by_seed", "The main reading under other seeds", caption, header, body)
