"""Settings and corpora in a reader's words."""

from collections.abc import Mapping

from twinvoice.evaluation.evidence import CorpusFacts
from twinvoice.reporting.cells import Phrase, joined
from twinvoice.studies.glossary import CORPORA, Glossary


def value_words(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if value is None:
        return "none"
    return f"{value:g}" if isinstance(value, float) else str(value)


def setting_words(labels: Mapping[str, object], glossary: Glossary) -> Phrase:
    return joined(((glossary.term("setting", key), f" = {value_words(value)}") for key, value in labels.items()), ", ")


def is_stand_in(corpus: CorpusFacts) -> bool:
    """Whether it is known not to be a paper's own corpus, which a user's recordings might be."""
    return corpus.is_synthetic or corpus.label in CORPORA


def source_note(corpus: CorpusFacts) -> str:
    """The end of every caption."""
    whose = ", not the papers' own" if is_stand_in(corpus) else ""
    return f"Corpus: {corpus.label}{whose}. {corpus.caveat}".strip()
