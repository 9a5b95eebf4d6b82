"""Verdicts and conclusions in words, from findings that are made up to order."""

import re
from dataclasses import replace

import numpy as np
import pytest

from tests.evaluation.test_claims import CLAIM, between, judged, verdict
from twinvoice.evaluation.claims import Wording
from twinvoice.evaluation.evidence import CorpusFacts
from twinvoice.evaluation.verdicts import Verdict
from twinvoice.reporting.cells import MINUS, plain
from twinvoice.reporting.conclusions import conclusion
from twinvoice.reporting.naming import source_note
from twinvoice.reporting.sentences import finding_sentences, reason
from twinvoice.studies.design import StudyDesign
from twinvoice.studies.registry import glossary

CORPUS = CorpusFacts("corpus 0", "", 16000, 6, ["a", "b"], ["F", "M"])


def compared(first, second, low, high, margin=0.0):
    effect = between(low, high)
    wording = Wording("{A} identifies {a} and {B} {b}", ("twsvm", "mine"), (first, second))
    effect = replace(effect, estimate=replace(effect.estimate, value=first - second), wording=wording)
    return Verdict(1, replace(CLAIM, margin=margin), {"c": judged(effect, margin=margin)})


def sentence(found):
    return plain(finding_sentences(found, glossary())).replace(MINUS, "-")


def test_a_finding_is_a_sentence_with_both_figures():
    assert sentence(compared(0.904, 0.984, -0.132, -0.032)) == (
        "On c, Twin SVM identifies 90.4% and mine 98.4%, a difference of -8.0 points (95% interval -13.2 to -3.2)."
    )


def test_a_reader_who_judges_the_printed_figures_reaches_the_same_outcome():
    rng, outcomes = np.random.default_rng(0), set()
    for _ in range(500):
        margin, scale = rng.choice([0, -0.062, 0.0432]), 10 ** rng.uniform(-7, -1)
        low, gap, high = np.sort(margin + scale * rng.normal(size=3))
        found = compared(0.8 + gap, 0.8, low, high, margin)
        first, second, _, _, low, high = map(float, re.findall(r"-?\d+\.?\d*", sentence(found)))
        margin = round(100 * margin, 2)
        assert found.outcome == ("holds" if low > margin else "fails" if high < margin else "inconclusive")
        assert np.sign(first - second) == np.sign(gap)
        outcomes.add(found.outcome)
    assert len(outcomes) == 3


def test_two_rates_get_a_second_decimal_where_one_would_not_add_up():
    assert "90.04% and mine 80.06%, a difference of 9.98 points" in sentence(compared(0.9004, 0.8006, 0.05, 0.15))


def test_a_verdict_says_what_decides_it_and_what_is_ruled_out():
    def why(main, readings):
        return reason(verdict(main, readings), glossary())

    assert "most is half: with half = 0 it holds in 4 and fails in 0 of 4" in why("h", "hhhhffif")
    assert "most is odd" in why("h", "hfhfhfhf")
    assert "holds on corpus 0 and fails on corpus 1" in why("hf", "hh")
    text = why("ih", "iiih")
    assert "more than 3.0 points" in text and "needs half of the readings" in text
    assert "8.2 points lies above the interval on corpus 0 and inside the interval on corpus 1" in text


class Paper(StudyDesign):
    paper = 1
    claims = (
        *(replace(CLAIM, name=name, topic=f"its {name}") for name in ("speed", "size", "rate")),
        replace(CLAIM, name="untitled", text="It is *best*"),
        replace(CLAIM, name="ours", topic="our doubt", source="ours"),
    )


def concluded(letters, *, with_readings=True, corpus=CORPUS):
    verdicts = [
        replace(verdict(letter, letter if with_readings else ""), claim=claim)
        for letter, claim in zip(letters, Paper.claims, strict=False)
    ]
    return conclusion(Paper(), verdicts, corpus, glossary()).markdown()


def test_a_conclusion_follows_the_verdicts_and_leaves_out_our_own_questions():
    assert concluded("hfhih") == (
        "**Paper 1.** Of its 4 claims, 2 hold, 1 fails and 1 is inconclusive. Our results support its speed and its "
        'rate. We find evidence against its size. The trials leave undecided the claim "It is \\*best\\*".\n'
    )
    assert "none holds and 4 fail" in concluded("ffff") and "support" not in concluded("ffffh")


def test_claims_share_a_topic_only_where_they_agree(monkeypatch):
    monkeypatch.setattr(Paper, "claims", [replace(CLAIM, text=text, topic="its parts") for text in "AB"])
    assert concluded("hh").endswith("Our results support its parts.\n")
    assert concluded("hf").endswith('support the claim "A". We find evidence against the claim "B".\n')


def test_a_conclusion_claims_no_more_than_the_run_tested():
    assert "tests 2 of its 4 claims" in concluded("hf") and "says nothing about the paper" in concluded("")
    assert "on corpus 0 alone, and not yet a verdict" in concluded("hhhh", with_readings=False)
    synthetic = concluded("hhhh", corpus=replace(CORPUS, label="builtin (synthetic voices)"))
    assert "no conclusion" in synthetic and "hold" not in synthetic


@pytest.mark.parametrize(("label", "is_known"), [("librispeech50", True), ("ahumada", False)])
def test_a_users_corpus_may_be_a_papers_own(label, is_known):
    assert ("not the papers' own" in source_note(replace(CORPUS, label=label))) == is_known
