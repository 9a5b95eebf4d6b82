"""One system with one set of settings: a point of a sweep. Points share audio work through a disk cache."""

import json
from dataclasses import asdict, dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from filelock import FileLock

from twinvoice.corpora.manifest import Recording, read_manifest, write_manifest
from twinvoice.corpora.prepare import CorpusSettings, verify
from twinvoice.corpora.segmentation import Segmentation, segment
from twinvoice.errors import TwinvoiceError
from twinvoice.evaluation import jobs
from twinvoice.evaluation.plan import Job, Protocol
from twinvoice.evaluation.scores import Scores
from twinvoice.evaluation.stages import corpus_label
from twinvoice.locations import cache_folder
from twinvoice.metrics.detection import equal_error_rate
from twinvoice.parallel import each, one_blas_thread
from twinvoice.schema import build
from twinvoice.settings import Settings
from twinvoice.storage import digest, file_digest, replacing, write_json
from twinvoice.systems.cache import code_digest, shared_memory
from twinvoice.systems.recipes import recipe, vary
from twinvoice.systems.store import Store

_SECTIONS = (
    "study",
    "seed",
    "corpus",
    "segments",
    "protocol",
    "timing",
    "features",
    "embeddings",
    "systems",
    "crossed",
    "ablations",
)


def _listed(corpus: CorpusSettings) -> list[Recording]:
    if corpus.name != "builtin":
        return corpus.locate(Path())
    folder = cache_folder() / "builtin" / digest([corpus.builtin, code_digest()])[:16]
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_suffix(".lock")):
        if not folder.is_dir():
            with replacing(folder) as scratch:
                write_manifest(scratch / "manifest.json", corpus.locate(scratch))
    return read_manifest(folder / "manifest.json")


@lru_cache(maxsize=1)
def _store(sweep: str, described: str) -> Store:
    """Kept from one point of a sweep to the next, but never from one sweep to another."""
    corpus, segments, protocol = json.loads(described)
    plan, folds = build(Segmentation, segments, "segments"), build(Protocol, protocol, "protocol").folds
    listed, remember = (
        _listed(build(CorpusSettings, corpus, "corpus")),
        shared_memory(cache_folder() / "features"),
    )
    contents = each(lambda path: file_digest(Path(path)), list(dict.fromkeys(one.path for one in listed)))
    recordings = remember(digest([[asdict(one) for one in listed], contents]), lambda: verify(listed))
    return Store(segment(recordings, plan), folds, remember=remember)


@dataclass(frozen=True)
class Point:
    config: Settings  # params.yaml, with `system` and short keys on top
    overrides: dict[str, str]  # as typed
    folder: Path

    def record(self, error: str | None = None, **outcome: Any) -> None:
        described = {"overrides": self.overrides, "corpus": corpus_label(str(self.config["corpus"]["name"]))}
        write_json(self.folder / "point.json", described | ({"error": error} if error else outcome))

    def _score(self) -> Scores:
        config = self.config
        changes = {key: value for key, value in config.items() if key not in _SECTIONS and value is not None}
        varied = vary(recipe(config, changes.pop("system", None)), changes)
        sweep = self.folder.resolve().parent
        store = _store(str(sweep), json.dumps([config[key] for key in ("corpus", "segments", "protocol")]))
        job = Job(config["system"], varied, tuple(range(len(store.corpus.speakers))), "sweep")
        with one_blas_thread():
            return jobs.score(job, jobs.train(job, store), store)

    def run(self) -> None:
        """Write the scores and the figures, in percent. A failure is recorded, so other points go on."""
        self.record("stopped before it finished")
        try:
            scores, figures = self._score(), {}
            scores.save(self.folder / "scores.npz")
            for prefix, trials in ("cv", scores.trials["validation"]), ("test", scores.trials["matched"]):
                figures[f"{prefix}_identification"] = round(100 * float(trials.correct.mean()), 4)
                figures[f"{prefix}_eer"] = round(100 * equal_error_rate(*trials.split()), 4)
            self.record(figures=figures, choice=scores.choice, recipe=scores.recipe)
        except Exception as error:
            self.record(str(error) if isinstance(error, TwinvoiceError | OSError) else repr(error))
