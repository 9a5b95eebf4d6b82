"""Enrol all the audio of a folder or manifest."""

from collections.abc import Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from twinvoice.corpora.audio import MIN_RATE
from twinvoice.corpora.manifest import TRAIN, Recording
from twinvoice.corpora.prepare import CorpusSettings, verify
from twinvoice.corpora.segmentation import Corpus, Segmentation, Speaker, by_speaker
from twinvoice.corpora.takes import Take
from twinvoice.errors import TwinvoiceError
from twinvoice.schema import build, check_value
from twinvoice.settings import load_settings
from twinvoice.systems import training
from twinvoice.systems.recipes import Recipe, for_group, grid, recipe, split_overrides, vary
from twinvoice.systems.recognizer import Band, Recognizer
from twinvoice.systems.store import Store
from twinvoice.systems.system import System

MIN_SECONDS = 10.0  # of each speaker
_CALIBRATED_SHARES = (1 / 3, 1)  # of a test segment; short recordings score lower and need a threshold to match


def _band(chosen: Recipe, groups: dict[str, list[Recording]], plan: Segmentation, folds: int) -> Band:
    speakers = (
        Speaker(name, "", {TRAIN: Take.whole(group, plan.train_seconds, plan.rate, least=folds)})
        for name, group in groups.items()
    )
    store, everyone = Store(Corpus(tuple(speakers), plan.test_seconds), folds), range(len(groups))
    training.prepare(chosen, store, everyone)
    points = grid(chosen)
    system = System(vary(chosen, training.tune(chosen, store, everyone)[0] if points[1:] else points[0]), plan.rate)
    thresholds = training.open_set_thresholds(system, store, everyone, _CALIBRATED_SHARES)
    lengths = [share * plan.test_seconds for share in _CALIBRATED_SHARES]
    return Band(system, training.fit(system, store, everyone), list(zip(lengths, thresholds, strict=True)))


def enroll(corpus: str | PathLike, system: str = "best", settings: Mapping[str, Any] | None = None) -> Recognizer:
    """Train `system` on every recording of `corpus`, and fix the threshold that rejects strangers.

    `settings` holds dotted keys of params.yaml, or short keys of the system such as `C`. A second model
    is trained at 8 kHz, for recordings with a lower sample rate than the corpus.
    """
    dotted, short = split_overrides(settings or {})
    loaded = load_settings(dotted)
    chosen = vary(recipe(loaded, system), short)
    plan = build(Segmentation, loaded["segments"], "segments")
    folds = check_value("protocol.folds", loaded["protocol"]["folds"], int)
    recordings = verify(build(CorpusSettings, loaded["corpus"], "corpus").at(Path(corpus)))
    groups = by_speaker(recordings)
    chosen = for_group(chosen, len(groups))
    lengths = {name: sum(each.sound_seconds for each in group) for name, group in groups.items()}
    if short_of := [f"{name!r} has {seconds:.1f} s" for name, seconds in lengths.items() if seconds < MIN_SECONDS]:
        raise TwinvoiceError(f"{corpus}: enrolment needs {MIN_SECONDS:g} s of each speaker: {', '.join(short_of)}")
    used = max(chain["features"]["rate"] for chain in chosen["chains"])
    rates = sorted({min(plan.rate, used, *(each.rate for each in recordings)), MIN_RATE}, reverse=True)
    bands = [_band(chosen, groups, replace(plan, rate=rate), folds) for rate in rates]
    return Recognizer(system, list(groups), bands, plan.test_seconds)
