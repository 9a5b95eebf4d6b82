"""A verdict in words: what was measured, what the claim needed, and why that gives this verdict."""

from dataclasses import replace
from string import Formatter

from twinvoice.evaluation.claims import FAILS, HOLDS, INCONCLUSIVE, Claim, Finding, Wording
from twinvoice.evaluation.verdicts import DEPENDS, Verdict
from twinvoice.reporting.cells import Amount, Phrase, Words, joined, listed, number, plain
from twinvoice.reporting.naming import setting_words
from twinvoice.reporting.rounding import UNITS, digits_for, effect_amount, margin_amount
from twinvoice.studies.glossary import Glossary

_VERBS = {HOLDS: "holds", FAILS: "fails", INCONCLUSIVE: "is inconclusive"}


def _figures(claim: Claim, finding: Finding, wording: Wording) -> list[str]:
    if not wording.figures:
        return [effect_amount(claim, finding).figure]
    if claim.unit == "ratio":  # times and counts, to at least three significant digits
        return [number(value, 0 if value >= 100 else 1 if value >= 10 else 2) for value in wording.figures]
    return [f"{number(100 * share, digits_for(claim, finding))}%" for share in wording.figures]


def measured(claim: Claim, finding: Finding, glossary: Glossary) -> Phrase:
    """The clause that gives the figures themselves."""
    if not (wording := finding.effect.wording):
        return (f"{finding.effect.comparison} is {effect_amount(claim, finding).figure}",)
    gaps: dict[str, Words] = dict(zip("ab", _figures(claim, finding, wording), strict=False))
    gaps |= {gap: glossary.term("system", code) for gap, code in zip("AB", wording.systems, strict=False)}
    parts: list[Words] = []
    for text, gap, _, _ in Formatter().parse(wording.sentence):
        parts += [text, (gaps.get(gap) or glossary.term("measure", gap)) if gap else ""]
    return joined(parts)


def _effect_clause(claim: Claim, finding: Finding) -> str:
    """What follows the figures: how the two compare, and the interval."""
    amount, wording = effect_amount(claim, finding), finding.effect.wording
    interval = f" (95% interval {amount.range})" if amount.interval else ""
    if not (wording and wording.figures):
        return interval
    if claim.unit == "ratio":
        return f", a ratio of {replace(amount, unit='').figure}{interval}"
    return f", a difference of {amount.figure}{interval}"


def finding_sentences(verdict: Verdict, glossary: Glossary) -> Phrase:
    """One for each corpus, in the main reading."""
    claim = verdict.claim
    sentences = [
        joined([f"On {corpus}, ", measured(claim, finding, glossary), _effect_clause(claim, finding), "."])
        for corpus, finding in verdict.main.items()
    ]
    return joined(sentences, " ")


def _on_each_corpus(verdict: Verdict) -> str:
    outcomes = {finding.outcome for finding in verdict.main.values()}
    if len(outcomes) == 1:
        return _VERBS[outcomes.pop()] + (" on both" if len(verdict.main) == 2 else "")
    return plain(listed(f"{_VERBS[finding.outcome]} on {corpus}" for corpus, finding in verdict.main.items()))


def _requirement(verdict: Verdict) -> str:
    claim, wording = verdict.claim, verdict.finding.effect.wording
    is_comparison = bool(wording and wording.figures)
    margin = margin_amount(claim)
    if is_comparison and claim.unit == "ratio":
        margin = replace(margin, unit="")
    subject = "the whole interval" if effect_amount(claim, verdict.finding).interval else "a figure"
    return f"The claim needs {subject} {claim.needs} {margin.figure}, so it {_on_each_corpus(verdict)}."


def _counted(verdict: Verdict) -> str:
    return f"holds in {verdict.count(HOLDS)} and fails in {verdict.count(FAILS)}"


def _in_the_readings(verdict: Verdict, glossary: Glossary) -> Phrase:
    if not (verdict.readings and verdict.claim.has_readings):
        return ()
    reading = replace(glossary.term("notion", "reading"), name="readings")
    counted_on = f" on {next(iter(verdict.main))}" if len(verdict.main) > 1 else ""
    return f"Of {len(verdict.readings)} ", reading, f"{counted_on}, it {_counted(verdict)}."


def _decided_by(verdict: Verdict, glossary: Glossary) -> Phrase:
    if verdict.corpora_disagree:
        return ("The corpus decides it.",)
    key, parts = verdict.deciding_choice, list[Phrase]()
    assert key
    for value in verdict.support_by(key):
        some = replace(verdict, readings=[each for each in verdict.readings if each[0][key] == value])
        count = f" it {_counted(some)} of {len(some.readings)}"
        parts.append(joined(["with ", setting_words({key: value}, glossary), count]))
    return joined(["The choice that matters most is ", glossary.term("setting", key), ": ", joined(parts, "; "), "."])


def _why_inconclusive(verdict: Verdict) -> str:
    if any(finding.outcome != INCONCLUSIVE for finding in verdict.main.values()):
        return "A verdict needs half of the readings to agree."
    if verdict.readings and verdict.claim.has_readings:
        return "A verdict needs the main reading to decide it on some corpus."
    return ""


def _ruled_out(verdict: Verdict) -> str:
    parts = []
    for corpus, finding in verdict.main.items():
        amount = effect_amount(verdict.claim, finding)
        low, high = (replace(amount, value=end).figure for end in amount.interval or (amount.value, amount.value))
        parts.append(f"{corpus} rules out less than {low} and more than {high}")
    return f"In the main reading, {'; '.join(parts)}."


def _papers_effect(verdict: Verdict) -> str:
    """Where the paper's own difference or ratio lies. Its own figure is the margin, and so needs no more words."""
    claim, digits = verdict.claim, max(digits_for(verdict.claim, finding) for finding in verdict.main.values())
    if claim.question == "figure":
        return ""
    sides: dict[str, dict[str, str]] = {}  # by the paper's effect, which depends on the rival, and by the corpus
    for corpus, finding in verdict.main.items():
        if (paper := finding.effect.paper) is not None:
            side = "above" if paper > finding.effect.estimate.value else "below"
            amount = Amount(round(claim.in_unit(paper), max(digits, 2)))
            effect = f"ratio of {amount.figure}" if claim.unit == "ratio" else amount.figure + UNITS[claim.unit]
            sides.setdefault(effect, {})[corpus] = "inside" if finding.admits_paper else side
    return " ".join(f"The paper's own {effect} lies {_where(each, verdict)}." for effect, each in sides.items())


def _where(sides: dict[str, str], verdict: Verdict) -> str:
    if len(sides) == len(verdict.main) and len(set(sides.values())) == 1:
        return f"{next(iter(sides.values()))} {'the interval' if len(sides) == 1 else 'both intervals'}"
    return " and ".join(f"{side} the interval on {corpus}" for corpus, side in sides.items())


def judgement(verdict: Verdict, glossary: Glossary) -> Phrase:
    """From the figures to the verdict."""
    parts: list[Words] = [_requirement(verdict), _in_the_readings(verdict, glossary)]
    if verdict.outcome == DEPENDS:
        parts.append(_decided_by(verdict, glossary))
    if verdict.outcome == INCONCLUSIVE:
        parts.append(_why_inconclusive(verdict))
    parts.append(_papers_effect(verdict))
    if verdict.claim.timed:
        parts.append("Times depend on the implementation.")
    return joined(parts, " ")


def reason(verdict: Verdict, glossary: Glossary) -> str:
    """For verdicts.csv, where an inconclusive verdict also spells out what its intervals exclude."""
    excluded = _ruled_out(verdict) if verdict.outcome == INCONCLUSIVE else ""
    return plain(joined([judgement(verdict, glossary), excluded], " "))
