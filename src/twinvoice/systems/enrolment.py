"""Enrol all the audio of a folder or manifest."""

import logging
from dataclasses import replace
from os import PathLike
from pathlib import Path
from statistics import median_high

import numpy as np

from twinvoice.corpora.audio import MIN_RATE, true_rate
from twinvoice.corpora.manifest import TRAIN, Recording, first_few
from twinvoice.corpora.prepare import verify
from twinvoice.corpora.segmentation import Corpus, Segmentation, Speaker, by_speaker
from twinvoice.corpora.summary import describe
from twinvoice.corpora.takes import Take
from twinvoice.errors import TwinvoiceError
from twinvoice.parallel import each
from twinvoice.params import load_params
from twinvoice.schema import Section
from twinvoice.systems import training
from twinvoice.systems.description import System
from twinvoice.systems.pauses import without_pauses
from twinvoice.systems.recognizer import Band, Recognizer
from twinvoice.systems.settings import Settings
from twinvoice.systems.store import FeatureStore

_log = logging.getLogger("twinvoice")

MIN_SECONDS = 10.0  # of each speaker
_CALIBRATED_SHARES = (1 / 3, 1)  # of a test segment; short recordings score lower and need a threshold to match
_WIDE_RATE = 16000  # sound that fills this is not narrow
_HANDICAP = 0.35  # of the way from the threshold up to a speaker's usual score


def _narrower_than_most(groups: dict[str, list[Recording]]) -> list[bool]:
    """Those who were enrolled by telephone or from a low-rate MP3, if the others mostly were not.

    Such a voice comes with a codec that the others' lack, and would draw strangers who use the same one.
    """
    rates = [min(true_rate(group), _WIDE_RATE) for group in groups.values()]
    usual = median_high(rates)
    return [rate < usual for rate in rates]


def _in_everyones_band(system: System, store: FeatureStore) -> System:
    """At the lowest rate, one speaker who came by telephone leaves the others no use for their bass."""
    if store.corpus.rate > MIN_RATE or not (reach := system.reach):
        return system
    usual = [np.median(np.concatenate(store.segments(reach, speaker, TRAIN))) for speaker in store.present(TRAIN)]
    return system.within(float(min(usual)))


def _band(name: str, system: System, groups: dict[str, list[Recording]], plan: Segmentation, folds: int) -> Band:
    speakers = (
        Speaker(speaker, "", {TRAIN: Take.whole(group, plan.train_seconds, plan.rate, least=folds)})
        for speaker, group in groups.items()
    )
    store, everyone = FeatureStore(Corpus(tuple(speakers), plan.test_seconds), folds), range(len(groups))
    system = system.at_rate(plan.rate)
    store.prepare(system.inputs, [TRAIN], everyone)
    system = _in_everyones_band(system, store)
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
    handicaps = tuple(_HANDICAP * full.headroom * narrow for narrow in _narrower_than_most(groups))
    return Band(system, plan.rate, state, thresholds, handicaps if any(handicaps) else ())


def _spoken(recordings: list[Recording]) -> dict[str, list[Recording]]:
    """By speaker, without pauses. Under a second of sound may be too little to find a word in, and is kept."""
    groups: dict[str, list[Recording]] = {name: [] for name in by_speaker(recordings)}
    heard = each(without_pauses, recordings, "listening")
    if silent := [one.where for one, speaks in heard if one.pauses and not speaks]:
        _log.info("Left out, since it holds no speech: %s", first_few(silent))
    return groups | by_speaker([one for one, speaks in heard if speaks or not one.pauses])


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
    of the system such as `C`. A system that cannot itself follow a recording's bandwidth is trained a second
    time at 8 kHz, for recordings that are narrower than the corpus.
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
    groups = _enough_speech(Path(corpus), _spoken(recordings), loaded.corpus.drop_short)
    chosen, plan = chosen.for_group(len(groups)), loaded.segmentation
    true_rates = {name: true_rate(group) for name, group in groups.items()}
    recorded, narrowest = min((rate, name) for name, rate in true_rates.items())
    wanted = min(plan.rate, max(each.front_end.rate for each in chosen.inputs))
    if recorded < min(wanted, max(true_rates.values())):
        _log.info("Everyone is enrolled at %d Hz, since the sound of %r reaches no higher", recorded, narrowest)
    rates = sorted({min(wanted, recorded), MIN_RATE}, reverse=True)
    if chosen.at_rate(rates[0]).reach:
        rates = rates[:1]
    bands = [_band(system, chosen, groups, replace(plan, rate=rate), loaded.protocol.folds) for rate in rates]
    return Recognizer(system, list(groups), bands, plan.test_seconds)
