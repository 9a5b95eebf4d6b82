"""Fit a system on training speech, and score clips with what it learned. The system has no grid left in it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial

import numpy as np

from twinvoice.parallel import each
from twinvoice.storage import Arrays, nest, unnest
from twinvoice.systems.description import Chain, System
from twinvoice.systems.embeddings import TrainingRows
from twinvoice.systems.frame_back_ends import FrameBackEnd, Independent
from twinvoice.systems.inputs import Items, SystemInput

Loader = Callable[[SystemInput], Items]  # some clips, in whatever form a chain takes them
Scorer = Callable[[Loader], np.ndarray]  # clips by speakers, before normalisation
COHORT = 5
_RIVAL_WEIGHT = 2


@dataclass(frozen=True)
class TrainingSpeech:
    """Some of one speaker's training clips."""

    load: Loader

    def frames(self, described: SystemInput) -> np.ndarray:
        return np.concatenate(self.load(described))

    def own_model(self, described: SystemInput, back_end: Independent) -> Arrays:
        return back_end.fit_one(self.frames(described))


def _training_rows(described: SystemInput, speakers: Sequence[TrainingSpeech]) -> TrainingRows:
    embedding = described.embedding
    assert embedding
    voices, rows, labels, typical = embedding.extra_voices, [], [], []
    for number, speech in enumerate(speakers):
        made_up = range(len(speakers) + number * voices, len(speakers) + (number + 1) * voices)
        for item in speech.load(described):
            rows.append(item)
            labels += [number] * (len(item) - voices) + list(made_up)
            typical.append(embedding.typical(len(item)))
    vectors = np.concatenate(rows)
    heard = embedding.surroundings(vectors)
    return TrainingRows(vectors, np.array(labels), len(speakers), np.concatenate(typical), heard)


def _fit_chain(chain: Chain, speakers: Sequence[TrainingSpeech]) -> Arrays:
    back_end = chain.back_end
    if isinstance(back_end, Independent):
        models = each(lambda speech: speech.own_model(chain.input, back_end), speakers)
        return {name: np.array([model[name] for model in models]) for name in models[0]}
    if isinstance(back_end, FrameBackEnd):
        return back_end.fit([partial(speech.frames, chain.input) for speech in speakers])
    assert chain.projection
    rows = _training_rows(chain.input, speakers)
    projection = chain.projection.fit(rows.vectors, rows.labels, rows.speakers)
    return nest("projection", projection) | back_end.learn(rows, partial(chain.projection.apply, projection))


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
    embedding, learned = chain.input.embedding, unnest("projection", state)

    def score_vectors(load: Loader) -> np.ndarray:
        assert projection and embedding
        X = np.concatenate(load(chain.input))
        return back_end.judge(state, projection.apply(learned, X), embedding.surroundings(X))

    return score_vectors


def _vote(chain: Chain, scores: np.ndarray) -> np.ndarray:
    if chain.limit is None:
        return scores
    return np.maximum(scores - scores.max(axis=1, keepdims=True), -chain.limit)


def _unclean(system: System, load: Loader) -> np.ndarray | float:
    """For each clip, how far it is in noise or in a crowd, to the chain with the widest band that can tell."""
    for chain in sorted(system.chains, key=lambda chain: -chain.needs_hz):
        if chain.input.embedding:
            return 1 - chain.input.embedding.surroundings(np.concatenate(load(chain.input))).clean[:, None]
    return 0.0


def scorer(system: System, state: Arrays) -> Scorer:
    scorers = [_chain_scorer(chain, unnest(str(number), state)) for number, chain in enumerate(system.chains)]
    weights, needs = np.array([(chain.weight, chain.needs_hz) for chain in system.chains]).T

    def score(load: Loader) -> np.ndarray:
        load = cache(load)
        votes = np.array([_vote(chain, own(load)) for chain, own in zip(system.chains, scorers, strict=True)])
        for vote, chain in zip(votes, system.chains, strict=True):
            if chain.fade:
                vote *= 1 - chain.fade * _unclean(system, load)
        if not system.reach:
            return np.average(votes, 0, weights)
        reaches = np.maximum([frames.min() for frames in load(system.reach)], needs.min())
        counted = weights[:, None] * (needs[:, None] <= reaches)  # chains by clips
        return np.einsum("ij,ijk->jk", counted / counted.sum(axis=0), votes)

    return score


def against_cohort(scores: np.ndarray) -> np.ndarray:
    """Each score less the mean of the best `COHORT` scores of the other speakers. Keeps their order."""
    size = min(COHORT, scores.shape[1] - 1)
    top = -np.sort(-scores, axis=1)[:, : size + 1]
    return scores - (top.sum(axis=1, keepdims=True) - np.maximum(scores, top[:, -1:])) / size


def against_rival(scores: np.ndarray) -> np.ndarray:
    """Each score less twice its distance from the clip's highest, which stays as it is. Keeps their order."""
    return scores - _RIVAL_WEIGHT * (scores.max(axis=1, keepdims=True) - scores)


def normalise(system: System, scores: np.ndarray) -> np.ndarray:
    if system.normalise == "rival":
        return against_rival(scores)
    return against_cohort(scores) if system.normalise == "cohort" else scores
