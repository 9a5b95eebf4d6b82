"""One system with one set of settings: a point of a sweep. Points share audio work through a disk cache."""

import json
from dataclasses import asdict
from functools import lru_cache
from pathlib import Path
from typing import Any

from filelock import FileLock

from twinvoice.corpora.manifest import Recording, read_manifest, write_manifest
from twinvoice.corpora.prepare import CorpusSettings, verify
from twinvoice.corpora.segmentation import Segmentation, segment
from twinvoice.evaluation import jobs
from twinvoice.evaluation.plan import Job, Protocol
from twinvoice.evaluation.scores import Scores
from twinvoice.locations import cache_folder
from twinvoice.metrics.detection import equal_error_rate
from twinvoice.parallel import each, one_blas_thread
from twinvoice.settings import Settings, build
from twinvoice.storage import digest, file_digest, replacing
from twinvoice.systems.recipes import recipe, vary
from twinvoice.systems.store import Store, code_digest, shared_memory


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


def run_point(
    settings: Settings, system: str, changes: dict[str, Any], sweep: str
) -> tuple[Scores, dict[str, float]]:
    """The scores, and the figures in percent from cross-validation on training audio and from the test."""
    varied = vary(recipe(settings, system), changes)
    store = _store(sweep, json.dumps([settings[key] for key in ("corpus", "segments", "protocol")]))
    job = Job(system, varied, tuple(range(len(store.corpus.speakers))), "sweep")
    with one_blas_thread():
        scores = jobs.score(job, jobs.train(job, store), store)
    figures = {}
    for prefix, trials in ("cv", scores.trials["validation"]), ("test", scores.trials["matched"]):
        figures[f"{prefix}_identification"] = round(100 * float(trials.correct.mean()), 4)
        figures[f"{prefix}_eer"] = round(100 * equal_error_rate(*trials.split()), 4)
    return scores, figures
