"""Enrol all the audio of a folder or manifest."""

import logging
from dataclasses import replace
from os import PathLike
from pathlib import Path

from twinvoice.corpora.audio import MIN_RATE
from twinvoice.corpora.manifest import TRAIN, Recording, first_few
from twinvoice.corpora.prepare import verify
from twinvoice.corpora.segmentation import Corpus, Segmentation, Speaker, by_speaker
from twinvoice.corpora.summary import describe
from twinvoice.corpora.takes import Take
from twinvoice.errors import TwinvoiceError
from twinvoice.params import load_params
from twinvoice.schema import Section
from twinvoice.systems import training
from twinvoice.systems.description import System
from twinvoice.systems.recognizer import Band, Recognizer
from twinvoice.systems.settings import Settings
from twinvoice.systems.store import FeatureStore

_log = logging.getLogger("twinvoice")

MIN_SECONDS = 10.0  # of each speaker
_CALIBRATED_SHARES = (1 / 3, 1)  # of a test segment; short recordings score lower and need a threshold to match


def _band(name: str, system: System, groups: dict[str, list[Recording]], plan: Segmentation, folds: int) -> Band:
    speakers = (
        Speaker(speaker, "", {TRAIN: Take.whole(group, plan.train_seconds, plan.rate, least=folds)})
        for speaker, group in groups.items()
    )
    store, everyone = FeatureStore(Corpus(tuple(speakers), plan.test_seconds), folds), range(len(groups))
    system = system.at_rate(plan.rate)
    store.prepare(system.inputs, [TRAIN], everyone)
    system = system.at(training.choose(system, store, everyone))
    state = training.fit(system, store, everyone)
    training.refuse_guessing(name, system, state, len(groups))
    if flat := [list(groups)[speaker] for key in state if key.endswith("/flat") for speaker in state[key]]:
        _log.info("%s learned nothing of %s at %d Hz; add their recordings", name, first_few(flat), plan.rate)
    calibrations = training.calibrate(system, store, everyone, _CALIBRATED_SHARES)
    lengths, full = [share * plan.test_seconds for share in _CALIBRATED_SHARES], calibrations[-1]
    _log.info(
        f"At {plan.rate} Hz, on {plan.test_seconds:g} s held out of these recordings: {full.strangers_accepted:.1%} "
        f"of impostors accepted, {full.enrolled_missed:.1%} of enrolled speech missed"
    )
    thresholds = [(seconds, each.threshold) for seconds, each in zip(lengths, calibrations, strict=True)]
    return Band(system, plan.rate, state, thresholds)


def _enough_speech(corpus: Path, groups: dict[str, list[Recording]], drop_short: bool) -> dict[str, list[Recording]]:
    lengths = {name: sum(each.sound_seconds for each in group) for name, group in groups.items()}
    kept = {name: group for name, group in groups.items() if lengths[name] >= MIN_SECONDS}
    short = [f"{name!r} has {seconds:.1f} s" for name, seconds in lengths.items() if name not in kept]
    if short and not (drop_short and len(kept) > 1):
        remedy = "add recordings, or set corpus.drop_short=true" if len(kept) > 1 else "add recordings"
        more = f" and {len(short) - 5} more" if len(short) > 5 else ""
        raise TwinvoiceError(
            f"{corpus}: too little speech; {remedy}. Each speaker needs {MIN_SECONDS:g} s: {', '.join(short[:5])}{more}"
        )
    if short:
        _log.info("Left out, with under %g s of speech: %s", MIN_SECONDS, ", ".join(short))
    return kept


def enroll(
    corpus: str | PathLike[str],
    system: str = "best",
    settings: Section | None = None,
    params: str | PathLike[str] | None = None,
) -> Recognizer:
    """Train `system` on every recording of `corpus`, and fix the threshold that rejects strangers.

    `params` is a YAML file to lay over the defaults. `settings` holds dotted keys of params.yaml, or short keys
    of the system such as `C`. A second model is trained at 8 kHz, for recordings with a lower sample rate than
    the corpus.
    """
    sections, changes = load_params(), dict(settings or {})
    dotted = {key: changes.pop(key) for key in list(changes) if key.partition(".")[0] in sections}
    loaded = Settings.load(dotted, Path(params) if params else None)
    chosen = loaded.catalogue.system(system).vary(changes)
    if chosen.names_code:
        raise TwinvoiceError(
            f"systems.{system} has a function or an estimator of your own, and a model file may never name code; "
            "use it with tables or run, and enrol a system of the built-in kinds"
        )
    recordings = verify(loaded.corpus.at(Path(corpus)))
    _log.info(describe(recordings))
    groups = _enough_speech(Path(corpus), by_speaker(recordings), loaded.corpus.drop_short)
    chosen, plan = chosen.for_group(len(groups)), loaded.segmentation
    recorded = min(each.rate for group in groups.values() for each in group)
    used = max(each.front_end.rate for each in chosen.inputs)
    rates = sorted({min(plan.rate, used, recorded), MIN_RATE}, reverse=True)
    bands = [_band(system, chosen, groups, replace(plan, rate=rate), loaded.protocol.folds) for rate in rates]
    return Recognizer(system, list(groups), bands, plan.test_seconds)
