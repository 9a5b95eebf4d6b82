"""The pipeline's stages from a checked manifest to scores and evidence. Each carries out one `Task`."""

from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Self

from twinvoice.cache import DiskCache
from twinvoice.corpora.conditions import CONDITIONS
from twinvoice.corpora.manifest import TRAIN, read_manifest
from twinvoice.corpora.segmentation import Corpus, segment
from twinvoice.errors import TwinvoiceError
from twinvoice.evaluation import execution
from twinvoice.evaluation.evidence import CorpusFacts, write_evidence
from twinvoice.evaluation.job import Job
from twinvoice.evaluation.receipts import open_with_receipt, write_receipt
from twinvoice.evaluation.recordings import MANIFEST
from twinvoice.evaluation.scores import Scores, write_scores
from twinvoice.evaluation.tasks import Task, plain
from twinvoice.evaluation.timing import TimedSystem, Times, TimingJob, time_systems
from twinvoice.evaluation.trained import load_trained, save_trained
from twinvoice.evaluation.transforms import measure
from twinvoice.features.wavelets import SubBandSpectra
from twinvoice.parallel import stream
from twinvoice.schema import build
from twinvoice.storage import read_json, write_json
from twinvoice.systems.decoded import DecodedTakes
from twinvoice.systems.description import Choice, System
from twinvoice.systems.store import FeatureStore

CORE_CONDITIONS = ("matched", "cross_chapter")  # harder conditions are made from the audio when they are scored
FAMILIES = ("cepstral", "wavelet")


def cached_scores(cache: DiskCache, job: Job, corpus: Corpus, folds: int, choice: Choice | None = None) -> Path:
    """Where `remembered` keeps a job's scores."""
    return cache.entry([plain(job), choice, corpus.checksum, folds])


def remembered(cache: DiskCache, job: Job, store: FeatureStore, choice: Choice | None = None) -> Scores:
    """`execution.evaluate`, unless the cache has this job's scores on this audio."""
    path = cached_scores(cache, job, store.corpus, store.fold_count, choice)
    with suppress(TwinvoiceError):  # absent, or damaged
        return Scores.load(path)
    scores = execution.evaluate(job, store, choice)
    scores.save(path)
    cache.added(path)
    return scores


@dataclass
class Pipeline:
    """A context manager, which closes its archives. With a `cache`, finished jobs and timings are not done again."""

    work: Path  # for what only later stages need
    report: Path
    cache: DiskCache | None = None
    _open: ExitStack = field(default_factory=ExitStack)
    _store: FeatureStore | None = None
    _decoded: DecodedTakes = field(default_factory=DecodedTakes)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._open.close()

    @cached_property
    def _corpus(self) -> Corpus:
        return Corpus.load(self.work / "speech" / "segments.json")

    def _store_on(self, task: Task, *names: str) -> FeatureStore:
        paths = [self.work / "speech" / f"{name}.npz" for name in names]
        archives = [self._open.enter_context(open_with_receipt(path, "features")) for path in paths]
        return FeatureStore(self._corpus, task.folds, archives)

    def _full_store(self, task: Task) -> FeatureStore:
        self._store = self._store or self._store_on(task, *FAMILIES, "embeddings")
        return self._store

    def segment(self, task: Task, _name: str) -> None:
        wanted = task.segment
        assert wanted
        recordings = read_manifest(self.work / "corpus" / MANIFEST)
        corpus = segment(recordings, wanted.segmentation, drop_short=wanted.drop_short)
        corpus.save(self.work / "speech" / "segments.json")
        write_evidence(self.report, "corpus", CorpusFacts.of(corpus, wanted.label, wanted.credit, wanted.caveat))
        origins = {
            role: {each.name: each.takes[role].origins() for each in corpus.speakers if role in each.takes}
            for role in (CONDITIONS[condition].role for condition in CORE_CONDITIONS)
        }
        write_evidence(self.report, "segments", origins)

    def extract(self, task: Task, name: str) -> None:
        """Frames of one family, or else embeddings from those frames."""
        store = self._store_on(task) if name in FAMILIES else self._store_on(task, *FAMILIES)
        inputs = list(dict.fromkeys(each.at_rate(self._corpus.rate) for each in task.inputs.values()))
        archive = self.work / "speech" / f"{name}.npz"
        store.export(archive, inputs, (TRAIN, *CORE_CONDITIONS), self._decoded)
        write_receipt(archive)
        if name not in FAMILIES:  # the last stage to need them
            self._decoded = DecodedTakes()

    def train(self, task: Task, batch: str) -> None:
        results = execution.in_order(execution.train, task.jobs, self._full_store(task), f"training {batch}")
        archive = self.work / "trained" / f"{batch}.npz"
        save_trained(archive, results)
        write_receipt(archive)

    def score(self, task: Task, batch: str) -> None:
        store = self._full_store(task)
        with open_with_receipt(self.work / "trained" / f"{batch}.npz", "trained") as archive:
            jobs = sorted(task.jobs, key=lambda job: bool(job.follows))  # the order of `evaluate`
            results = stream(lambda job: execution.score(job, load_trained(archive, job), store), jobs, batch)
            write_scores(self.report / "scores" / batch, results)

    def evaluate(self, task: Task, batch: str) -> None:
        """`train` and `score` in one go, with no model stored."""

        def work(job: Job, store: FeatureStore, choice: Choice | None) -> Scores:
            return remembered(self.cache, job, store, choice) if self.cache else execution.evaluate(job, store, choice)

        results = execution.in_order(work, task.jobs, self._full_store(task), batch) if task.jobs else ()
        write_scores(self.report / "scores" / batch, (scores for _, scores in results))

    def shift(self, task: Task, name: str) -> None:
        front_ends = {label: each.front_end.at_rate(self._corpus.rate) for label, each in task.inputs.items()}
        wavelets = {label: each for label, each in front_ends.items() if isinstance(each, SubBandSpectra)}
        write_evidence(self.report, name, {label: measure(each, self._corpus) for label, each in wavelets.items()})

    def _chosen(self, timed: TimedSystem) -> System:
        job = timed.job
        choice = Scores.load(self.report / "scores" / job.batch / f"{job.name}.npz").choice
        return job.description.at_rate(self._corpus.rate).at(choice).vary(timed.changes)

    def _times(self, timing: TimingJob) -> Times:
        systems = [self._chosen(timed) for timed in timing.systems]
        path = self.cache and self.cache.entry([plain(timing), plain(systems), self._corpus.checksum])
        if path and path.is_file():
            return build(Times, read_json(path), str(path))
        times = time_systems(timing, systems, self._corpus)
        if path:
            write_json(path, plain(times))
        return times

    def time(self, task: Task, name: str) -> None:
        write_evidence(self.report, f"timing_{name}", [self._times(timing) for timing in task.timings])
