"""One system with one set of settings: a point of a sweep. Points share audio work and scores through a disk cache."""

from contextlib import suppress
from dataclasses import asdict, dataclass, field
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import Self

from twinvoice.cache import DiskCache
from twinvoice.corpora.manifest import TEST, TRAIN
from twinvoice.corpora.prepare import CorpusSettings
from twinvoice.corpora.segmentation import Corpus, Segmentation, segment
from twinvoice.errors import TwinvoiceError
from twinvoice.evaluation.evidence import CorpusFacts
from twinvoice.evaluation.execution import in_order
from twinvoice.evaluation.job import Job, Labels
from twinvoice.evaluation.recordings import checked_recordings
from twinvoice.evaluation.scores import Scores, read_scores, write_scores
from twinvoice.evaluation.stages import cached_scores, remembered
from twinvoice.evaluation.stored_run import StoredRun
from twinvoice.evaluation.tasks import plain
from twinvoice.metrics.detection import Trials, equal_error_rate
from twinvoice.parallel import one_blas_thread
from twinvoice.schema import build, checked, section, unknown
from twinvoice.storage import digest, read_json, write_json
from twinvoice.studies.design import StudyDesign
from twinvoice.studies.factory import JobFactory
from twinvoice.studies.registry import studies
from twinvoice.systems.description import System
from twinvoice.systems.settings import Settings
from twinvoice.systems.store import FeatureStore

RECORD, SCORES, CLAIMS = "point.json", "scores.npz", "claims"
UNFINISHED = "stopped before it finished"


@lru_cache(maxsize=16)
def _corpus(corpus: CorpusSettings, segmentation: Segmentation) -> Corpus:
    folder = DiskCache().entry(["corpus", asdict(corpus), str(Path(corpus.path or "").expanduser().resolve())])
    return segment(checked_recordings(corpus, folder), segmentation, drop_short=corpus.drop_short)


@lru_cache(maxsize=1)
def _store(
    corpus: CorpusSettings, segmentation: Segmentation, folds: int, calibrates: bool
) -> tuple[FeatureStore, DiskCache]:
    """Kept from one point to the next, with the features that it holds in memory."""
    cache = DiskCache()
    return FeatureStore(_corpus(corpus, segmentation), folds, disk=cache, calibrates=calibrates), cache


@dataclass(frozen=True)
class Figures:
    """In percent."""

    cv_identification: float
    cv_eer: float
    test_identification: float
    test_eer: float

    @classmethod
    def of(cls, scores: Scores) -> Self:
        def percentages(trials: Trials) -> tuple[float, float]:
            return round(100 * float(trials.correct.mean()), 4), round(100 * equal_error_rate(*trials.split()), 4)

        return cls(*percentages(scores.trials["validation"]), *percentages(scores.trials["matched"]))


@dataclass(frozen=True)
class Outcome:
    """How a point ended: with an error, or with everything else."""

    error: str = ""
    figures: Figures | None = None
    choice: dict[str, object] = field(default_factory=dict)
    recipe: dict[str, object] = field(default_factory=dict)
    checksum: str = ""  # of the job, the audio and the code
    cv_segments: str = ""  # checksums of who said what; two points can be paired where these are equal
    test_segments: str = ""

    @property
    def score(self) -> float:
        """What a sweeper maximises: cross-validated identification in percent, and 0 for a failure."""
        return self.figures.cv_identification if self.figures else 0.0

    @classmethod
    def of_error(cls, error: Exception) -> Self:
        return cls(str(error) if isinstance(error, TwinvoiceError | OSError) else repr(error))


@dataclass(frozen=True)
class Point:
    overrides: dict[str, str]  # the values that make it this point, as a table shows them
    system: str
    short_keys: dict[str, object]
    params: dict[str, object]  # params.yaml, with the user's file and the dotted keys laid over it
    params_file: str | None  # the user's modules lie beside it
    folder: Path
    claims: str = ""  # the study whose claims are also tested, with the short keys as the reading

    @cached_property
    def settings(self) -> Settings:
        return Settings.of(self.params, Path(self.params_file) if self.params_file else None)

    @cached_property
    def description(self) -> System:
        """A wrong key or value is refused here, before any audio is read."""
        return self.settings.catalogue.system(self.system).vary(self.short_keys)

    @property
    def corpus(self) -> Corpus:
        return _corpus(self.settings.corpus, self.settings.segmentation)

    @property
    def job(self) -> Job:
        """What this point trains and scores."""
        everyone = tuple(range(len(self.corpus.speakers)))
        return Job(
            system=self.system, purpose="sweep", description=self.description, speakers=everyone, keeps_validation=True
        )

    @cached_property
    def cache_entry(self) -> Path:
        return cached_scores(DiskCache(), self.job, self.corpus, self.settings.protocol.folds)

    @cached_property
    def study(self) -> StudyDesign | None:
        known = {study.name: study for study in studies() if study.open_choices}
        if self.claims and self.claims not in known:
            raise unknown("claims", self.claims, known)
        if self.claims and not self.short_keys:
            raise TwinvoiceError(f"claims={self.claims} needs a reading to test them in, such as silence=removed")
        return known.get(self.claims)

    @property
    def reading(self) -> Labels:
        return checked(Labels, self.short_keys, "the reading's")

    @cached_property
    def claim_jobs(self) -> list[Job]:
        """What else it scores, for the claims of its study."""
        if not (self.study and self.study.open_choices):
            return []
        sexes = [speaker.sex for speaker in self.corpus.speakers]
        factory = JobFactory(self.settings, sexes, self.settings.segmentation.train_count)
        return list(self.study.claim_jobs(factory.under(self.study.open_choices, self.reading)))

    @cached_property
    def checksum(self) -> str:
        """Of all its jobs, the audio and the code."""
        return digest([self.cache_entry.name, plain(self.claim_jobs)])[:32]

    def claim_scores(self) -> StoredRun:
        corpus = self.settings.corpus
        facts = CorpusFacts.of(self.corpus, corpus.label, corpus.credit, corpus.caveat)
        return StoredRun(facts, read_scores(self.folder / CLAIMS))

    def _segments(self, role: str) -> list[tuple[str, str]]:
        return [(each.name, each.takes[role].checksum) for each in self.corpus.speakers if role in each.takes]

    def _score(self) -> Outcome:
        folds, calibrates = self.settings.protocol.folds, any(job.open_set for job in self.claim_jobs)
        store, cache = _store(self.settings.corpus, self.settings.segmentation, folds, calibrates)
        with one_blas_thread():
            scores = remembered(cache, self.job, store)
            if self.claim_jobs:
                further = in_order(partial(remembered, cache), self.claim_jobs, store, "claims")
                write_scores(self.folder / CLAIMS, (each for _, each in further))
        scores.save(self.folder / SCORES)
        return Outcome(
            figures=Figures.of(scores),
            choice=scores.choice,
            recipe=scores.recipe,
            checksum=self.checksum,
            cv_segments=digest([self._segments(TRAIN), folds, self.corpus.test_seconds]),
            test_segments=digest(self._segments(TEST)),
        )

    def run(self) -> Outcome:
        """Write the scores and the outcome. A failure is recorded, so that other points go on."""
        try:
            outcome = self._score()
        except Exception as error:
            outcome = Outcome.of_error(error)
        self.record(outcome)
        return outcome

    def record(self, outcome: Outcome) -> None:
        if outcome.error:
            (self.folder / SCORES).unlink(missing_ok=True)
        described = {key: getattr(self, key) for key in ("system", "short_keys", "params", "params_file", "claims")}
        write_json(self.folder / RECORD, {"overrides": self.overrides} | asdict(outcome) | {"settings": described})

    @classmethod
    def load(cls, folder: Path) -> Self:
        stored = section(read_json(folder / RECORD), RECORD)
        described = section(stored["settings"], RECORD)
        return build(cls, {**described, "overrides": stored["overrides"], "folder": folder}, RECORD)

    def outcome(self) -> Outcome:
        """As last recorded."""
        stored = section(read_json(self.folder / RECORD), RECORD)
        return build(Outcome, {key: stored[key] for key in stored if key not in ("overrides", "settings")}, RECORD)

    def scores(self) -> Scores:
        return Scores.load(self.folder / SCORES)

    def is_finished(self) -> bool:
        """Whether its folder already has the scores of this very job, on this audio and from this code."""
        with suppress(TwinvoiceError):  # absent, or damaged
            return self.outcome().checksum == self.checksum and bool(self.scores().trials)
        return False
