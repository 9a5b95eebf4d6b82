"""What a report keeps, besides scores, for its figures to be computed from."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self, TypeVar

from twinvoice.corpora.manifest import TEST, TRAIN
from twinvoice.corpora.prepare import CorpusSettings
from twinvoice.corpora.segmentation import Corpus
from twinvoice.evaluation.tasks import plain
from twinvoice.schema import checked
from twinvoice.storage import read_json, write_json

T = TypeVar("T")


@dataclass(frozen=True)
class CorpusFacts:
    label: str
    checksum: str
    rate: int
    train_count: int
    speakers: list[str]
    sexes: list[str]
    test_count: int = 10
    credit: str = ""
    caveat: str = ""  # for every table of it to carry

    @property
    def is_synthetic(self) -> bool:
        return self.label == CorpusSettings(name="builtin").label

    @classmethod
    def of(cls, corpus: Corpus, label: str, credit: str, caveat: str) -> Self:
        takes = corpus.speakers[0].takes
        names, sexes = [each.name for each in corpus.speakers], [each.sex for each in corpus.speakers]
        return cls(
            label, corpus.checksum, corpus.rate, takes[TRAIN].count, names, sexes, takes[TEST].count, credit, caveat
        )


def evidence_path(report: Path, name: str) -> Path:
    return report / "evidence" / f"{name}.json"


def write_evidence(report: Path, name: str, value: object) -> None:
    write_json(evidence_path(report, name), plain(value))


def read_evidence(report: Path, name: str, kind: type[T]) -> T:
    path = evidence_path(report, name)
    return checked(kind, read_json(path), f"{path}: {name}")
