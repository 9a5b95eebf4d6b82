"""The settings of a run, checked and typed."""

import re
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Annotated, Literal, Self, get_args

from twinvoice.corpora.prepare import CorpusSettings
from twinvoice.corpora.segmentation import Segmentation, StatedSegments
from twinvoice.errors import TwinvoiceError
from twinvoice.params import DEFAULTS, load_params
from twinvoice.schema import Range, Section, Seed, build, unknown
from twinvoice.systems import user_code
from twinvoice.systems.catalogue import Catalogue

StudySize = Literal["core", "extended", "full"]
STUDY_SIZES: tuple[StudySize, ...] = get_args(StudySize)  # each holds the one before


@dataclass(frozen=True)
class Protocol:
    folds: Annotated[int, Range(2, 20)]
    stranger_folds: Annotated[int, Range(2, 20)]
    repeats: Annotated[int, Range(2, 1000)]
    draws: Annotated[int, Range(1, 1000)] = 10


@dataclass(frozen=True)
class Timing:
    speakers: Annotated[int, Range(2, 100_000)] | None  # by default, as many as each paper had
    repeats: Annotated[int, Range(2, 1000)]


@dataclass(frozen=True)
class Settings:
    study: StudySize
    seed: Seed
    include: tuple[str, ...] | str | None
    corpus: CorpusSettings
    segments: StatedSegments
    protocol: Protocol
    timing: Timing
    features: dict[str, dict[str, object]]
    embeddings: dict[str, dict[str, object]]
    systems: dict[str, dict[str, object]]
    params: dict[str, object]  # all of the above as written, and the sections that a study reads for itself

    def __post_init__(self) -> None:
        for name in self.systems:
            if not re.fullmatch(r"\w[\w +-]{0,59}", name):  # it becomes part of a file's name
                raise TwinvoiceError(f"systems.{name}: a name is up to 60 letters, digits, spaces, _, + and -")
        if self.include == ():
            raise TwinvoiceError("include must name at least one system")
        for name in self.included:
            if name not in self.systems:
                raise unknown("system in include:", name, self.systems)

    @classmethod
    def of(cls, params: Section, file: Path | None = None) -> Self:
        """From plain data. It may name modules that lie beside `file`, which is by default params.yaml."""
        user_code.search_in((file or DEFAULTS).expanduser().parent)
        known = {field.name: params[field.name] for field in fields(cls) if field.name in params}
        return build(cls, known | {"params": params}, "")

    @classmethod
    def load(cls, overrides: Section | None = None, file: Path | None = None) -> Self:
        """params.yaml, then the user's `file`, then dotted keys."""
        return cls.of(load_params(overrides, file), file)

    @property
    def included(self) -> list[str]:
        """The names of the systems to run."""
        return [self.include] if isinstance(self.include, str) else list(self.include or self.systems)

    @property
    def catalogue(self) -> Catalogue:
        return Catalogue(self.features, self.embeddings, self.systems, self.seed)

    @property
    def segmentation(self) -> Segmentation:
        return self.corpus.segmentation(self.segments)
