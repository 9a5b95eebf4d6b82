"""Fit a system on training speech, and score clips with what it learned. The system has no grid left in it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from twinvoice.parallel import each
from twinvoice.storage import Arrays, nest, unnest
from twinvoice.systems.description import Chain, System
from twinvoice.systems.frame_back_ends import FrameBackEnd, Independent
from twinvoice.systems.inputs import Items, SystemInput

Loader = Callable[[SystemInput], Items]  # some clips, in whatever form a chain takes them
Scorer = Callable[[Loader], np.ndarray]  # clips by speakers, before normalisation
COHORT = 5


@dataclass(frozen=True)
class TrainingSpeech:
    """Some of one speaker's training clips."""

    load: Loader

    def frames(self, described: SystemInput) -> np.ndarray:
        return np.concatenate(self.load(described))

    def own_model(self, described: SystemInput, back_end: Independent) -> Arrays:
        return back_end.fit_one(self.frames(described))


def _labelled_rows(described: SystemInput, speakers: Sequence[TrainingSpeech]) -> tuple[np.ndarray, np.ndarray]:
    """Made-up voices are labelled after all real speakers."""
    voices = described.embedding.extra_voices if described.embedding else 0
    rows, labels = [], []
    for number, speech in enumerate(speakers):
        made_up = range(len(speakers) + number * voices, len(speakers) + (number + 1) * voices)
        for item in speech.load(described):
            rows.append(item)
            labels += [number] * (len(item) - voices) + list(made_up)
    return np.concatenate(rows), np.array(labels)


def _fit_chain(chain: Chain, speakers: Sequence[TrainingSpeech]) -> Arrays:
    back_end = chain.back_end
    if isinstance(back_end, Independent):
        models = each(lambda speech: speech.own_model(chain.input, back_end), speakers)
        return {name: np.array([model[name] for model in models]) for name in models[0]}
    if isinstance(back_end, FrameBackEnd):
        return back_end.fit([partial(speech.frames, chain.input) for speech in speakers])
    assert chain.projection
    X, labels = _labelled_rows(chain.input, speakers)
    projection = chain.projection.fit(X, labels, len(speakers))
    rows, labels = back_end.training_rows(X, labels, len(speakers))
    return nest("projection", projection) | back_end.fit(chain.projection.apply(projection, rows), labels)


def fit(system: System, speakers: Sequence[TrainingSpeech]) -> Arrays:
    """What each chain learned, under its number."""
    state: Arrays = {}
    for number, chain in enumerate(system.chains):
        state |= nest(str(number), _fit_chain(chain, speakers))
    return state


def _chain_scorer(chain: Chain, state: Arrays) -> Scorer:
    back_end, projection = chain.back_end, chain.projection
    if isinstance(back_end, FrameBackEnd):
        score = back_end.scorer(state)
        return lambda load: np.array([score(frames) for frames in load(chain.input)])
    assert projection
    learned = unnest("projection", state)
    return lambda load: back_end.score(state, projection.apply(learned, np.concatenate(load(chain.input))))


def scorer(system: System, state: Arrays) -> Scorer:
    scorers = [_chain_scorer(chain, unnest(str(number), state)) for number, chain in enumerate(system.chains)]
    weights = [chain.weight for chain in system.chains]
    return lambda load: np.average([score(load) for score in scorers], 0, weights)


def against_cohort(scores: np.ndarray) -> np.ndarray:
    """Each score less the mean of the best `COHORT` scores of the other speakers. Keeps their order."""
    size = min(COHORT, scores.shape[1] - 1)
    top = -np.sort(-scores, axis=1)[:, : size + 1]
    return scores - (top.sum(axis=1, keepdims=True) - np.maximum(scores, top[:, -1:])) / size


def normalise(system: System, scores: np.ndarray) -> np.ndarray:
    return against_cohort(scores) if system.normalise == "cohort" else scores
