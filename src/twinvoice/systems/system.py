"""A system: chains from signal to scores, averaged and normalised."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from twinvoice.corpora.audio import resample
from twinvoice.features.framing import FrontEnd
from twinvoice.parallel import each
from twinvoice.storage import Arrays, digest, nest, unnest
from twinvoice.systems.embeddings import Embedding
from twinvoice.systems.recipes import Recipe, at_rate, create, stands_alone

Items = list[np.ndarray]  # for each clip its frames, or its rows of embeddings
COHORT = 5


@dataclass(frozen=True)
class Source:
    """A front end and perhaps an embedding. Equal sources give equal items, whatever the system."""

    front_end: FrontEnd
    embedding: Embedding | None = None
    key: str = field(default="", compare=False)
    frames_key: str = field(default="", compare=False)

    @classmethod
    def of(cls, chain: Mapping[str, Any], rate: int) -> "Source":
        features, embedding = at_rate(chain, rate)["features"], chain.get("embedding")
        return cls(
            create("features", features),
            embedding and create("embedding", embedding),
            digest([features, embedding] if embedding else features),
            digest(features),
        )

    def frames(self, signal: np.ndarray, rate: int) -> np.ndarray:
        return self.front_end(resample(signal, rate, self.front_end.rate))

    def item(self, frames: np.ndarray) -> np.ndarray:
        return self.embedding(frames)[None] if self.embedding else frames

    def training_item(self, frames: np.ndarray, salt: int) -> np.ndarray:
        if not self.embedding:
            return frames
        return self.embedding.training_rows(frames, self.front_end.frames_per_second, salt)


@dataclass(frozen=True)
class Enrolee:
    """Some of one speaker's training speech, and the models already learned from it alone."""

    load: Callable[[Source], Items]
    models: dict[Any, Arrays] = field(default_factory=dict)


class Chain:
    def __init__(self, parts: Mapping[str, Any], rate: int) -> None:
        self.source = Source.of(parts, rate)
        self.back_end = create("back_end", parts["back_end"])
        self.projection: Any = create("projection", parts["projection"]) if self.source.embedding else None

        self.independent = hasattr(self.back_end, "fit_one")

    def _own_model(self, speaker: Enrolee) -> Arrays:
        if (key := (self.source, self.back_end)) not in speaker.models:
            speaker.models[key] = self.back_end.fit_one(np.concatenate(speaker.load(self.source)))
        return speaker.models[key]

    def _labelled_rows(self, speakers: Sequence[Callable[[], Items]], voices: int) -> tuple[np.ndarray, np.ndarray]:
        """Made-up voices are labelled after all real speakers."""
        rows, labels = [], []
        for speaker, load in enumerate(speakers):
            made_up = range(len(speakers) + speaker * voices, len(speakers) + (speaker + 1) * voices)
            for item in load():
                rows.append(item)
                labels += [speaker] * (len(item) - voices) + list(made_up)
        return np.concatenate(rows), np.array(labels)

    def fit(self, speakers: Sequence[Enrolee]) -> Arrays:
        loaders = [partial(speaker.load, self.source) for speaker in speakers]
        if self.independent:
            models = each(self._own_model, speakers)
            return {name: np.array([model[name] for model in models]) for name in models[0]}
        if not self.source.embedding:
            return self.back_end.fit([lambda load=load: np.concatenate(load()) for load in loaders])
        X, labels = self._labelled_rows(loaders, self.source.embedding.extra_voices)
        projection = self.projection.fit(X, labels, len(speakers))
        rows, labels = self.back_end.training_rows(X, labels, len(speakers))
        return nest("projection", projection) | self.back_end.fit(self.projection.apply(projection, rows), labels)

    def scorer(self, state: Arrays) -> Callable[[Items], np.ndarray]:
        """A function from the items of clips to their scores, clips by speakers."""
        if not self.source.embedding:
            score = self.back_end.scorer(state)
            return lambda items: np.array([score(frames) for frames in items])
        projection = unnest("projection", state)
        return lambda items: self.back_end.score(state, self.projection.apply(projection, np.concatenate(items)))


def against_cohort(scores: np.ndarray) -> np.ndarray:
    """Each score less the mean of the best `COHORT` scores of the other speakers. Keeps their order."""
    size = min(COHORT, scores.shape[1] - 1)
    top = -np.sort(-scores, axis=1)[:, : size + 1]
    return scores - (top.sum(axis=1, keepdims=True) - np.maximum(scores, top[:, -1:])) / size


class System:
    """A recipe with no grid left in it, for audio at `rate`."""

    def __init__(self, recipe: Recipe, rate: int) -> None:
        self.recipe, self.rate = recipe, rate
        self.chains = [Chain(parts, rate) for parts in recipe["chains"]]
        self.independent = all(chain.independent for chain in self.chains)
        self.works_alone = recipe["normalise"] == "none" and all(map(stands_alone, recipe["chains"]))

    def fit(self, speakers: Sequence[Enrolee]) -> Arrays:
        state: Arrays = {}
        for number, chain in enumerate(self.chains):
            state |= nest(str(number), chain.fit(speakers))
        return state

    def scorer(self, state: Arrays) -> Callable[[Callable[[Source], Items]], np.ndarray]:
        """A function from a loader of clips to their scores before normalisation."""
        parts = [(chain.source, chain.scorer(unnest(str(n), state))) for n, chain in enumerate(self.chains)]
        return lambda load: np.average([score(load(source)) for source, score in parts], 0, self.recipe["weights"])

    def normalise(self, scores: np.ndarray) -> np.ndarray:
        return against_cohort(scores) if self.recipe["normalise"] == "cohort" else scores
