"""Back ends that model frames. A speaker's frames are loaded when needed, and not kept."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from twinvoice.errors import TwinvoiceError
from twinvoice.models.kernels import Kernel, check_kernel_memory
from twinvoice.models.mixture import Mixture, Scorer, adapted_means, fit_mixture
from twinvoice.parallel import each
from twinvoice.parts import Part
from twinvoice.schema import Count, Positive, Range, Seed
from twinvoice.storage import Arrays
from twinvoice.systems.projections import Standardise

Loaders = Sequence[Callable[[], np.ndarray]]
_BACKGROUND_FRAMES = 40_000
_SVM_FRAMES = 60_000


def _sample(speakers: Loaders, count: int, seed: int) -> list[np.ndarray]:
    """Up to `count` frames of each speaker."""
    rng = np.random.default_rng(seed)
    return [frames[rng.permutation(len(frames))[:count]] for frames in (load() for load in speakers)]


def _shared_mixture(frames: np.ndarray, components: int, seed: int, iterations: int) -> Mixture:
    """A fixed number of EM steps from random frames.

    All speakers depend on this one model, so it makes no hard choice, as k-means would, that another
    processor's rounding could tip.
    """
    if len(frames) < components:
        raise TwinvoiceError(f"components: {components} needs as many frames, but there are only {len(frames)}")
    spread = frames.var(axis=0, dtype=float) + 1e-6
    means = frames[np.random.default_rng(seed).choice(len(frames), components, replace=False)].astype(float)
    start = Mixture(np.full(components, 1 / components), means, np.tile(spread / 2, (components, 1)))
    return fit_mixture(frames, components, seed, max_iter=iterations, tol=0, floor=0.01 * spread, start=start).mixture


def _mixture(state: Arrays) -> Mixture:
    return Mixture(*(state[name] for name in Mixture._fields))


@dataclass(frozen=True, kw_only=True)
class FrameBackEnd(Part):
    """Takes one of the `features`."""

    seed: Seed = 0

    def fit(self, speakers: Loaders) -> Arrays:
        raise NotImplementedError

    def scorer(self, state: Arrays) -> Callable[[np.ndarray], np.ndarray]:
        """A function from a clip's frames to a score for each speaker; higher is more alike."""
        raise NotImplementedError


@dataclass(frozen=True, kw_only=True)
class Independent(FrameBackEnd):
    """Each speaker's model is learned from that speaker alone, and so serves in any group."""

    def fit_one(self, frames: np.ndarray) -> Arrays:
        raise NotImplementedError


@dataclass(frozen=True, kw_only=True)
class Gmm(Independent):
    """A diagonal GMM for each speaker, scored by mean log-likelihood (Cong et al., eq. 1)."""

    components: Annotated[int, Range(1, 4096)] = 12
    floor: Positive = 0.01  # added to each variance, as a share of that of all the speaker's frames

    def fit_one(self, frames: np.ndarray) -> Arrays:
        floor = self.floor * frames.var(axis=0, dtype=float) + 1e-6
        return fit_mixture(frames, self.components, self.seed, floor=floor).mixture._asdict()

    def scorer(self, state: Arrays) -> Callable[[np.ndarray], np.ndarray]:
        return Scorer(_mixture(state)).mean_log_likelihood


@dataclass(frozen=True, kw_only=True)
class Codebook(Independent):
    """A k-means codebook for each speaker, scored by minus the mean distance to the nearest entry."""

    components: Annotated[int, Range(1, 4096)] = 64

    def fit_one(self, frames: np.ndarray) -> Arrays:
        return {"centres": fit_mixture(frames, self.components, self.seed, max_iter=0, kmeans_iter=30).mixture.means}

    def scorer(self, state: Arrays) -> Callable[[np.ndarray], np.ndarray]:
        centres = state["centres"]
        # With this variance and unit weights, the best log density is -pi times the squared distance.
        bank = Scorer(Mixture(np.ones(centres.shape[:2]), centres, np.full(centres.shape, 0.5 / np.pi)))
        return lambda frames: -np.sqrt(np.abs(bank.log_likelihoods(frames, hard=True)) / np.pi).mean(axis=1)


@dataclass(frozen=True, kw_only=True)
class KlDivergence(FrameBackEnd):
    """Minus the matched-pair KL divergence between the speaker's and the clip's adaptations of a UBM."""

    components: Annotated[int, Range(1, 4096)] = 32
    relevance: Positive = 4.0

    def _adapter(self, background: Mixture) -> Callable[[np.ndarray], np.ndarray]:
        """Frames to a vector whose squared distances are the divergences."""
        scorer, unit = Scorer(background), np.sqrt(background.weights[:, None] / background.variances / 2)
        return lambda frames: (unit * adapted_means(background, *scorer.statistics(frames), self.relevance)).ravel()

    def fit(self, speakers: Loaders) -> Arrays:
        pooled = np.vstack(_sample(speakers, max(1, _BACKGROUND_FRAMES // len(speakers)), self.seed))
        background = _shared_mixture(pooled, self.components, self.seed, 25)
        adapt = self._adapter(background)
        return background._asdict() | {"speakers": np.array(each(lambda load: adapt(load()), speakers))}

    def scorer(self, state: Arrays) -> Callable[[np.ndarray], np.ndarray]:
        adapt = self._adapter(_mixture(state))
        return lambda frames: -np.sum((state["speakers"] - adapt(frames)) ** 2, axis=1)


@dataclass(frozen=True, kw_only=True)
class FrameSvm(FrameBackEnd):
    """An RBF SVM on `frames` frames a speaker, one against the rest, scored by mean decision value.

    The kernel is Nystroem's approximation on `landmarks` centres of a mixture. `gamma` is in units of one
    over the number of dimensions.
    """

    C: Positive = 1.0
    gamma: Positive = 1.0
    scaled: bool = True  # as for the projection `standardise`
    frames: Count = 400
    landmarks: Annotated[int, Range(1, 8192)] = 256

    def _kernel(self, landmarks: np.ndarray) -> Kernel:
        return Kernel("rbf", self.gamma / landmarks.shape[1])

    def fit(self, speakers: Loaders) -> Arrays:
        from twinvoice.models.linear_svm import fit_one_against_rest

        samples = _sample(speakers, max(1, min(self.frames, _SVM_FRAMES // len(speakers))), self.seed)
        X, labels = np.vstack(samples), np.repeat(np.arange(len(samples)), [len(each) for each in samples])
        count = min(self.landmarks, len(X))
        check_kernel_memory(len(X), count + len(samples))
        scaling = Standardise(scaled=self.scaled).fit(X, labels, len(samples))
        X = Standardise().apply(scaling, X).astype(np.float32)
        landmarks = _shared_mixture(X[:: max(1, len(X) // (32 * count))], count, self.seed, 3).means
        kernel = self._kernel(landmarks)
        values, axes = np.linalg.eigh(kernel(landmarks, landmarks))
        kept = values > 1e-7 * values[-1]
        root = axes[:, kept] / np.sqrt(values[kept])
        mapped = np.ones((len(X), root.shape[1] + 1), np.float32)
        mapped[:, :-1] = kernel.expand(X, landmarks.astype(np.float32), root.astype(np.float32))
        weights = fit_one_against_rest(mapped, labels, self.C)
        return scaling | {"landmarks": landmarks, "weights": root @ weights[:-1], "bias": weights[-1]}

    def scorer(self, state: Arrays) -> Callable[[np.ndarray], np.ndarray]:
        landmarks = state["landmarks"].astype(np.float32)

        def score(frames: np.ndarray) -> np.ndarray:
            similarity = self._kernel(landmarks)(Standardise().apply(state, frames).astype(np.float32), landmarks)
            return similarity.mean(axis=0, dtype=float) @ state["weights"] + state["bias"]

        return score
