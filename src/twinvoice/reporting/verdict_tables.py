"""The claims as tables of their effects."""

from collections.abc import Iterator, Mapping, Sequence

from twinvoice.evaluation.claims import FAILS, HOLDS, Finding
from twinvoice.evaluation.evidence import CorpusFacts
from twinvoice.evaluation.job import Labels
from twinvoice.evaluation.verdicts import Verdict
from twinvoice.reporting.cells import Amount, Cell, Words, joined
from twinvoice.reporting.formats import Table
from twinvoice.reporting.naming import setting_words, source_note
from twinvoice.reporting.rounding import effect_amount, margin_amount
from twinvoice.reporting.sentences import measured
from twinvoice.reporting.verdicts import basis, gives_verdicts, is_literal
from twinvoice.studies.glossary import Glossary

_QUESTIONS = {"figure": "Own figure", "ranking": "Ranking", "property": "Property"}
_ONLY_IN_FULL = ("Question", "Source", "Section", "Comparison")


def _effect(verdict: Verdict, finding: Finding | None) -> Amount | None:
    return effect_amount(verdict.claim, finding) if finding else None


def _tested_on(corpora: Sequence[CorpusFacts]) -> str:
    sizes = (
        f"{len(each.speakers)} speakers and {len(each.speakers) * each.test_count:,} test segments on {each.label}"
        for each in corpora
    )
    return f"Trials: up to {'; '.join(sizes)}. {source_note(corpora[0])}"


def _line(verdict: Verdict, corpora: Sequence[CorpusFacts], outcome_heading: str) -> dict[str, Cell]:
    claim = verdict.claim
    text = f"{claim.text} (our question)" if claim.source == "ours" else claim.text
    line: dict[str, Cell] = {"Paper": str(verdict.paper), "Claim": text, outcome_heading: verdict.outcome}
    line |= {"Question": _QUESTIONS[claim.question], "Source": claim.source, "Section": claim.section}
    line |= {
        "Comparison": verdict.finding.effect.comparison,
        "Needs to be": claim.needs,
        "Margin": margin_amount(claim),
    }
    line |= {f"Effect on {each.label}": _effect(verdict, verdict.main.get(each.label)) for each in corpora}
    if verdict.readings:
        counts = {"Readings": len(verdict.readings), "Hold": verdict.count(HOLDS), "Fail": verdict.count(FAILS)}
        line |= {heading: Amount(count) if claim.has_readings else None for heading, count in counts.items()}
    return line


def _effect_tables(
    verdicts: Sequence[Verdict], corpora: Sequence[CorpusFacts], notes: Sequence[str]
) -> Iterator[Table]:
    title, heading = "The claims in the main reading", "Result"
    if gives_verdicts(verdicts, corpora[0]):
        title, heading = "Verdicts", "Verdict"
    caption = (
        f"{basis(verdicts, corpora[0])} An effect is that of the main reading, with its paired 95% interval; of "
        "several comparisons, the least favourable. Our own questions count neither for nor against a paper. "
        f"{_tested_on(corpora)}"
    )
    lines = [_line(verdict, corpora, heading) for verdict in verdicts]
    full = list(dict.fromkeys(heading for line in lines for heading in line))
    brief = [heading for heading in full if heading not in _ONLY_IN_FULL]
    for name, header, ending in ("verdicts", full, " in full"), ("verdicts_brief", brief, ""):
        rows = [[line.get(heading) for heading in header] for line in lines]
        yield Table(name, title + ending, " ".join([caption, *notes]), header, rows, keys=2)


def _literal_table(
    verdicts: Sequence[Verdict], literal: Mapping[int, Labels | None], corpus: CorpusFacts, glossary: Glossary
) -> Table:
    body: list[list[Cell]] = []
    for verdict in verdicts:
        for reading, finding in verdict.readings:
            if is_literal(reading, literal[verdict.paper]):
                figures = measured(verdict.claim, finding, glossary)
                body.append([verdict.claim.text, finding.outcome, _effect(verdict, finding), figures])
    settings: list[Words] = [
        joined([f"For paper {paper} that is ", setting_words(each, glossary), "."])
        for paper, each in literal.items()
        if each
    ]
    caption = joined([*settings, _tested_on([corpus])], " ")
    header = ["Claim", "Result", "Effect", "What was measured"]
    return Table("literal", "The claims in the reading nearest to the paper's bare text", caption, header, body)


def _seeds_table(verdicts: Sequence[Verdict], corpus: CorpusFacts) -> Table:
    repeats = sorted({verdict.repeat for verdict in verdicts})
    by_seed = {(each.claim.name, each.repeat): each.finding for each in verdicts}
    body: list[list[Cell]] = []
    for verdict in (verdict for verdict in verdicts if verdict.repeat == 1):
        findings = [by_seed.get((verdict.claim.name, repeat)) for repeat in repeats]
        cells = [(finding.outcome if finding else None, _effect(verdict, finding)) for finding in findings]
        body.append([verdict.claim.text, *(cell for pair in cells for cell in pair)])
    header = ["Claim", *(f"{what}, seed + {repeat}" for repeat in repeats for what in ("Result", "Effect"))]
    caption = f"Each effect has its paired 95% interval. {_tested_on([corpus])}"
    return Table("verdicts_by_seed", "The main reading under other random seeds", caption, header, body)


def verdict_tables(
    verdicts: Sequence[Verdict],
    corpora: Sequence[CorpusFacts],
    notes: Sequence[str],
    literal: Mapping[int, Labels | None],
    glossary: Glossary,
) -> Iterator[Table]:
    """The first of the `corpora` is the report's own."""
    first = [verdict for verdict in verdicts if not verdict.repeat]
    yield from _effect_tables(first, corpora, notes)
    yield _literal_table(first, literal, corpora[0], glossary)
    yield _seeds_table(verdicts, corpora[0])
