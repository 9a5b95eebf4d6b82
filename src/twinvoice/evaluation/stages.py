"""The pipeline's stages up to the scores. DVC runs each in a process of its own; `tables` runs all."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from twinvoice.corpora.manifest import TRAIN, read_manifest, write_manifest
from twinvoice.corpora.prepare import CorpusSettings, verify
from twinvoice.corpora.segmentation import Corpus, Segmentation, segment
from twinvoice.evaluation import evidence, jobs, papers
from twinvoice.evaluation.plan import CORE_CONDITIONS, GROUPS, Job, Plan, Protocol, balanced
from twinvoice.evaluation.scores import Scores, write_scores
from twinvoice.parallel import stream
from twinvoice.schema import build
from twinvoice.settings import Settings
from twinvoice.storage import Archive, replacing, write_json
from twinvoice.systems import recipes
from twinvoice.systems.store import Store
from twinvoice.systems.system import Source

FAMILIES = {"cepstral": ("mfcc", "plp"), "wavelet": ("dtcwt", "dwt", "am_wavelet")}
SYNTHETIC = "synthetic voices"
_EXTRACTED = (TRAIN, *CORE_CONDITIONS)  # harder conditions are made from the audio when they are scored


def corpus_label(name: str) -> str:
    return f"builtin ({SYNTHETIC})" if name == "builtin" else name


@dataclass
class Pipeline:
    settings: Settings
    work: Path  # for what only later stages need
    report: Path

    @cached_property
    def _corpus(self) -> Corpus:
        return Corpus.load(self.work / "segments.json")

    @cached_property
    def _plan(self) -> Plan:
        speakers = self._corpus.speakers
        return Plan(self.settings, [speaker.sex for speaker in speakers], speakers[0].takes[TRAIN].count)

    def _store(self, *archives: str) -> Store:
        folds = build(Protocol, self.settings["protocol"], "protocol").folds
        return Store(self._corpus, folds, [self.work / f"{name}.npz" for name in archives])

    @cached_property
    def _full_store(self) -> Store:
        return self._store(*FAMILIES, "embeddings")

    def _source(self, name: str) -> Source:
        return Source.of(recipes.source(self.settings, name), self._corpus.rate)

    def _jobs(self, group: str) -> list[Job]:
        return list(GROUPS[group](self._plan))

    def corpus(self) -> None:
        settings = build(CorpusSettings, self.settings["corpus"], "corpus")
        with replacing(self.work / "corpus") as folder:
            folder.mkdir()
            write_manifest(folder / "manifest.json", verify(settings.locate(folder / "audio")))

    def segment(self) -> None:
        plan = build(Segmentation, self.settings["segments"], "segments")
        corpus = segment(read_manifest(self.work / "corpus" / "manifest.json"), plan)
        corpus.save(self.work / "segments.json")
        description = {
            "label": corpus_label(self.settings["corpus"]["name"]),
            "checksum": corpus.checksum,
            "rate": corpus.rate,
            "train_count": plan.train_count,
            "speakers": [speaker.name for speaker in corpus.speakers],
            "sexes": [speaker.sex for speaker in corpus.speakers],
        }
        write_json(self.report / "evidence" / "corpus.json", description)

    def extract(self, family: str) -> None:
        names = [name for name, entry in self.settings["features"].items() if entry.get("kind") in FAMILIES[family]]
        self._store().export(self.work / f"{family}.npz", [self._source(name) for name in names], _EXTRACTED)

    def embed(self) -> None:
        sources = [self._source(name) for name in self.settings["embeddings"]]
        self._store(*FAMILIES).export(self.work / "embeddings.npz", sources, _EXTRACTED)

    def train(self, group: str) -> None:
        jobs.save_trained(self.work / "trained" / f"{group}.npz", self._jobs(group), self._full_store)

    def score(self, group: str) -> None:
        archive, store = Archive(self.work / "trained" / f"{group}.npz", "trained"), self._full_store
        results = stream(
            lambda job: jobs.score(job, jobs.load_trained(archive, job), store),
            self._jobs(group),
            f"scoring {group}",
        )
        write_scores(self.report / "scores" / group, results)

    def compare(self, group: str) -> None:
        """Train and score in one go, for groups of many small models that nothing else uses."""
        self.train(group)
        self.score(group)
        (self.work / "trained" / f"{group}.npz").unlink()

    def shift(self) -> None:
        front_ends = {name: self._source(name).front_end for name in ("dtcwt", "dwt")}
        write_json(self.report / "evidence" / "shift.json", evidence.shift_variation(front_ends, self._corpus))

    def time(self, paper: str) -> None:
        """Times each system with the settings that cross-validation chose for it."""
        timing = build(evidence.Timing, self.settings["timing"], "timing")
        chosen = {}
        for system in papers.PAPER1_SYSTEMS if paper == "paper1" else papers.TIMED_SYSTEMS:
            group = "eq7" if system in papers.EQ7_SYSTEMS else "comparison"
            chosen[system] = Scores.load(self.report / "scores" / group / f"{system}.main.npz").recipe
        speakers = balanced(self._plan.sexes, timing.speakers)
        measured = evidence.time_systems(chosen, self._corpus, speakers, timing.repeats)
        write_json(self.report / "evidence" / f"timing_{paper}.json", measured)


def validate(settings: Settings) -> None:
    """Refuse a wrong key or value before any work is done."""
    build(CorpusSettings, settings["corpus"], "corpus")
    build(evidence.Timing, settings["timing"], "timing")
    build(Segmentation, settings["segments"], "segments")
    for name in (*settings["features"], *settings["embeddings"]):
        recipes.source(settings, name)
    plan = Plan(settings, ["F", "M"], 1)
    for group in GROUPS.values():
        list(group(plan))
