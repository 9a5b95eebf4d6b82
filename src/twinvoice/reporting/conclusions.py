"""What a run says about each paper, in a few sentences."""

from collections.abc import Sequence
from dataclasses import dataclass

from twinvoice.evaluation.claims import FAILS, HOLDS, INCONCLUSIVE
from twinvoice.evaluation.evidence import CorpusFacts
from twinvoice.evaluation.verdicts import DEPENDS, Verdict
from twinvoice.reporting.cells import Phrase, Words, joined, listed, plain
from twinvoice.reporting.formats import markdown_text
from twinvoice.reporting.sentences import measured
from twinvoice.studies.design import StudyDesign
from twinvoice.studies.glossary import Glossary

# For each outcome: its verb for one claim and for several, and the sentence that lists them.
_OUTCOMES = {
    HOLDS: ("holds", "hold", "Our results support {}."),
    FAILS: ("fails", "fail", "We find evidence against {}."),
    DEPENDS: (
        "depends",
        "depend",
        "Whether we find {} depends on the corpus, or on a choice that the paper leaves open.",
    ),
    INCONCLUSIVE: ("is inconclusive", "are inconclusive", "The trials leave undecided {}."),
}


@dataclass(frozen=True)
class Conclusion:
    heading: str
    text: Phrase

    def markdown(self) -> str:
        return f"**{markdown_text(self.heading)}.** {markdown_text(self.text)}\n"


def paper_heading(study: StudyDesign) -> str:
    return f"Paper {study.paper}, {study.about.method}" if study.about else f"Paper {study.paper}"


def _count(verdicts: Sequence[Verdict], total: int) -> str:
    counts = []
    for outcome, (one, several, _) in _OUTCOMES.items():
        if count := sum(verdict.outcome == outcome for verdict in verdicts):
            counts.append(f"{count} {one if count == 1 else several}")
        elif outcome == HOLDS:
            counts.append("none holds")
    if len(verdicts) < total:
        return f"This run tests {len(verdicts)} of its {total} claims: {plain(listed(counts))}."
    return f"Of its {total} {'claim' if total == 1 else 'claims'}, {plain(listed(counts))}."


def _leading_figures(verdict: Verdict, glossary: Glossary) -> Phrase:
    """On each corpus, and for the first also as the paper has them."""
    sentences = []
    for corpus, finding in verdict.main.items():
        wording, ending = finding.effect.wording, "."
        if finding is verdict.finding and wording and wording.published:
            ending = f"; the paper has {' and '.join(f'{figure:g}%' for figure in wording.published)}."
        sentences.append(joined([f"On {corpus}, ", measured(verdict.claim, finding, glossary), ending]))
    return joined(sentences, " ")


def _topic(verdict: Verdict, verdicts: Sequence[Verdict]) -> str:
    """Claims may share a topic, which then serves only if they also share their outcome."""
    claim = verdict.claim
    outcomes = {each.outcome for each in verdicts if each.claim.topic == claim.topic}
    return claim.topic if claim.topic and len(outcomes) == 1 else f'the claim "{claim.text}"'


def _by_outcome(verdicts: Sequence[Verdict]) -> list[str]:
    sentences = []
    for outcome, (_, _, sentence) in _OUTCOMES.items():
        if topics := dict.fromkeys(_topic(each, verdicts) for each in verdicts if each.outcome == outcome):
            sentences.append(sentence.format(plain(listed(topics))))
    return sentences


def conclusion(study: StudyDesign, verdicts: Sequence[Verdict], corpus: CorpusFacts, glossary: Glossary) -> Conclusion:
    """Only the paper's own claims count, and not the questions that we add."""
    heading = paper_heading(study)
    own = [each for each in verdicts if each.paper == study.paper and each.claim.source != "ours" and not each.repeat]
    if corpus.is_synthetic:
        return Conclusion(heading, ("These are synthetic voices, which allow no conclusion about the paper.",))
    if not own:
        return Conclusion(heading, ("This run lacks what its claims need, so it says nothing about the paper.",))
    sentences: list[Words] = [_count(own, sum(claim.source != "ours" for claim in study.claims))]
    leading = study.about.leading_claim if study.about else ""
    sentences += [_leading_figures(verdict, glossary) for verdict in own if verdict.claim.name == leading]
    sentences += _by_outcome(own)
    if not any(verdict.readings for verdict in own):
        main = glossary.term("notion", "main_reading")
        sentences.append(("That is the ", main, f" on {corpus.label} alone, and not yet a verdict on the paper."))
    return Conclusion(heading, joined(sentences, " "))
