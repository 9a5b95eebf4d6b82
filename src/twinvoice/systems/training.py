"""Fit, cross-validate and calibrate a system. Nothing here reads any audio but the training takes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from twinvoice.corpora.folds import Clip, Fold, whole_segments
from twinvoice.corpora.manifest import TRAIN
from twinvoice.errors import TwinvoiceError
from twinvoice.metrics.detection import Trials, balanced_threshold, equal_error_rate
from twinvoice.parallel import each
from twinvoice.storage import Arrays
from twinvoice.systems import model
from twinvoice.systems.description import Choice, System
from twinvoice.systems.inputs import Items, SystemInput
from twinvoice.systems.matched_cosine import MatchedCosine
from twinvoice.systems.store import FeatureStore
from twinvoice.systems.vector_back_ends import VectorBackEnd

_STRANGER_SIGMAS = 3.0
_LEAST_SIGMAS = 2.9  # on a known scale, for speakers who are more alike than usual
_OPEN_SET_SMOOTHING = 0.15  # wide, since a few speakers stand for all strangers
_PAIR_MISSES = 0.05  # of two speakers' held-out speech


def _fit_clips(system: System, store: FeatureStore, clips: dict[int, Sequence[Clip]]) -> Arrays:
    return model.fit(system, [store.training_speech(speaker, tuple(own)) for speaker, own in clips.items()])


def fit(system: System, store: FeatureStore, speakers: Sequence[int], count: int | None = None) -> Arrays:
    """Fit on each speaker's first `count` training segments, by default all."""
    return _fit_clips(system, store, {s: whole_segments(count or store.take(s, TRAIN).count) for s in speakers})


def refuse_guessing(name: str, system: System, state: Arrays, speakers: int) -> None:
    """Stop at a final model that gives all speech the same score for half of its speakers or more."""
    for number, chain in enumerate(system.chains):
        flat = len(state.get(f"{number}/flat", ()))
        if isinstance(chain.back_end, VectorBackEnd) and 2 * flat >= speakers:
            part = f"{name}.parts.{chain.name}" if chain.name else name
            raise TwinvoiceError(
                f"systems.{part} can only guess for {flat} of {speakers} speakers: {chain.back_end.why_flat()}"
            )


def raw_trials(
    system: System,
    state: Arrays,
    enrolled: Sequence[int],
    counts: dict[int, int],
    load: Callable[[SystemInput, int], Items],
) -> Trials:
    """Unnormalised scores of the `counts[speaker]` clips that `load` gives for each speaker."""
    score, speakers = model.scorer(system, state), [speaker for speaker, count in counts.items() if count]
    batch = 64 if all(chain.input.embedding for chain in system.chains) else 1

    def score_batch(start: int) -> np.ndarray:
        return score(lambda described: [item for s in speakers[start : start + batch] for item in load(described, s)])

    scores = np.vstack([np.zeros((0, len(enrolled))), *each(score_batch, range(0, len(speakers), batch), "scoring")])
    if not np.isfinite(scores).all():
        raise TwinvoiceError("these settings give scores that are not finite")
    return Trials(scores, np.repeat(list(counts), list(counts.values())), np.array(enrolled))


def normalised(system: System, raw: Trials) -> Trials:
    return raw.with_scores(model.normalise(system, raw.scores))


def _held_out(
    system: System,
    store: FeatureStore,
    folds: dict[int, Fold],
    strangers: Sequence[int] = (),
    shares: Sequence[float] = (1,),
) -> list[Trials]:
    """One fold's held-out windows, and all windows of the `strangers`, cut to each share of their length."""
    state = _fit_clips(system, store, {speaker: fold.training for speaker, fold in folds.items()})
    clips = {speaker: fold.held_out for speaker, fold in folds.items()}
    clips |= {s: tuple(clip for fold in store.folds[s] for clip in fold.held_out) for s in strangers}
    counts = {speaker: len(windows) for speaker, windows in clips.items()}

    def load(share: float, described: SystemInput, speaker: int) -> Items:
        if share == 1:
            return store.clips(described, speaker, clips[speaker], trained=False)
        middles = [(a + (b - a) * (1 - share) / 2, b - (b - a) * (1 - share) / 2) for a, b in clips[speaker]]
        return store.other_clips(described, speaker, middles)

    return [raw_trials(system, state, list(folds), counts, partial(load, share)) for share in shares]


def cross_validate(system: System, store: FeatureStore, speakers: Sequence[int]) -> Trials:
    """Unnormalised scores of every fold's held-out windows."""
    trials = Trials.stack(
        [_held_out(system, store, {s: store.folds[s][k] for s in speakers})[0] for k in range(store.fold_count)]
    )
    if not len(trials.scores):
        raise TwinvoiceError("segments.train_count is too small to hold any training speech out")
    return trials


def merit(validation: Trials) -> tuple[float, float]:
    """What cross-validation maximises on normalised scores: identification, and then minus the EER."""
    return float(validation.correct.mean()), -equal_error_rate(*validation.split())


def tune(system: System, store: FeatureStore, speakers: Sequence[int]) -> tuple[Choice, Trials]:
    """The point of the grid with the greatest `merit`, and its unnormalised held-out scores."""
    attempts = ((choice, cross_validate(system.at(choice), store, speakers)) for choice in system.choices())
    return max(attempts, key=lambda attempt: merit(normalised(system, attempt[1])))


def choose(system: System, store: FeatureStore, speakers: Sequence[int]) -> Choice:
    """As `tune`, but with no cross-validation if there is nothing to choose."""
    choices = system.choices()
    return tune(system, store, speakers)[0] if len(choices) > 1 else choices[0]


def verification_threshold(system: System, validation: Trials) -> float:
    """Where FAR against other enrolled speakers equals FRR, on held-out training speech."""
    return balanced_threshold(*normalised(system, validation).split())


@dataclass(frozen=True)
class Calibration:
    """An open-set threshold, and the shares of held-out training speech that it got wrong."""

    threshold: float
    strangers_accepted: float
    enrolled_missed: float  # rejected, or given another's name
    headroom: float  # how far the mean genuine score lies above the threshold


def _between(genuine: np.ndarray, impostor: np.ndarray, speakers: int) -> float:
    """Where accepting a stranger is as likely as rejecting a speaker, or lower.

    Speech from another day scores lower than any held-out training speech, so go no higher than keeping strangers
    out needs. The fewer speakers have played them, the less their spread is trusted.
    """
    enough = impostor.mean() + _STRANGER_SIGMAS * (1 + 8 / speakers) * impostor.std()
    return min(balanced_threshold(genuine, impostor, _OPEN_SET_SMOOTHING), float(enough))


def calibrate(
    system: System, store: FeatureStore, speakers: Sequence[int], shares: Sequence[float] = (1,)
) -> list[Calibration]:
    """The threshold that keeps strangers out, for each share of a test's length.

    Each fine fold leaves out a block of time and a share of the speakers, who play the strangers. Most
    systems cannot spare one of two speakers; then each stands in as the other's impostor. Such an impostor was
    trained against, and scores far lower than a stranger, so the threshold is also held up to the speakers' own scores.
    """
    count, can_spare = 2 * store.fold_count, len(speakers) > 2 or system.enrols_one

    def run(k: int) -> list[Trials]:
        strangers = speakers[k % len(speakers) :: count] if can_spare else []
        folds = {s: store.fine_folds[s][k] for s in speakers if s not in strangers}
        return [normalised(system, raw) for raw in _held_out(system, store, folds, strangers, shares)]

    def balance(folds: Sequence[Trials]) -> Calibration:
        genuine = np.concatenate([trials.split()[0] for trials in folds])
        impostor = np.concatenate([t.scores[~t.known].max(axis=1) if can_spare else t.split()[1] for t in folds])
        if gain := system.known_gain:
            expected = MatchedCosine.strangers_reach(float(genuine.mean()) / gain, len(speakers))
            sigmas = _LEAST_SIGMAS * len(speakers) / (len(speakers) + 4)
            found = max(expected, float(impostor.mean() + sigmas * impostor.std()))
        else:
            found = _between(genuine, impostor, len(speakers))
        if not can_spare:
            found = max(found, float(np.quantile(genuine, _PAIR_MISSES)))
        won = np.concatenate([trials.correct[trials.known] for trials in folds])
        missed, headroom = float(np.mean(~won | (genuine < found))), max(float(genuine.mean()) - found, 0)
        return Calibration(found, float(np.mean(impostor >= found)), missed, headroom)

    return [balance(folds) for folds in zip(*each(run, range(count), "calibrating"), strict=True)]
