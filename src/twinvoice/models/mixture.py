"""Diagonal Gaussian mixtures: fitting (Cong et al., eq. 1 to 6), scoring and MAP adaptation.

The work is done by `expanded_em`, in the precision of the frames. Where its rounding would show, as with
clusters that are far apart for their size, `direct_em` takes over. Nothing here calls BLAS, whose sums
would depend on its number of threads.
"""

import math
from typing import NamedTuple

import numpy as np

from twinvoice.errors import TwinvoiceError
from twinvoice.models import direct_em, expanded_em
from twinvoice.models.seeding import TRIES, spread_out

_SEEDING_FRAMES = 48  # for each centre


class Mixture(NamedTuple):
    """Weights (k), means (k, d) and variances (k, d). A leading axis makes it a bank of mixtures."""

    weights: np.ndarray
    means: np.ndarray
    variances: np.ndarray

    @property
    def centre(self) -> np.ndarray:
        """Frames are measured from here, which keeps x^2 small enough for single precision."""
        weights = self.weights.ravel()
        return np.einsum("k,kd->d", weights, self.means.reshape(len(weights), -1)) / weights.sum()


class Fit(NamedTuple):
    mixture: Mixture
    log_likelihood: float  # for each frame, before the last M-step
    iterations: int
    converged: bool


def _seeded(points: np.ndarray, components: int, seed: int) -> tuple[Mixture, float]:
    """Where k-means starts, and the change in its objective at which it stops."""
    count, d = points.shape
    rng = np.random.default_rng(seed)
    sample = points[rng.choice(count, min(count, _SEEDING_FRAMES * components), replace=False)].astype(float)
    means = sample[spread_out(sample, rng.random((components, TRIES)))]
    spread = np.einsum("td,td->", sample, sample) / len(sample)
    return Mixture(np.ones(components), means, np.ones((components, d))), 1e-3 * spread


def fit_mixture(
    frames: np.ndarray,
    components: int,
    seed: int,
    *,
    max_iter: int = 100,
    tol: float = 1e-3,
    floor: float | np.ndarray = 1e-6,
    kmeans_iter: int = 10,
    start: Mixture | None = None,
    strict: bool = False,
) -> Fit:
    """k-means++, Lloyd's iterations and then EM, or EM from `start`.

    `floor` is added to the variances. For `strict`, see `expanded_em.is_precise`.
    """
    count, d = frames.shape
    if count < components:
        raise TwinvoiceError(f"components: {components} needs as many frames, but there are only {count}")
    floors = np.zeros(d) + floor

    def fit_expanded() -> Fit | None:
        centre = np.einsum("td->d", frames, dtype=np.float64) / count
        expanded = expanded_em.expand(frames, centre)
        if start is None:
            mixture, settled = _seeded(expanded.values, components, seed)
            expanded_em.iterate(expanded, mixture, True, floors, kmeans_iter, settled)
        else:
            mixture = Mixture(start.weights.copy(), start.means - centre, start.variances.copy())
        if not expanded_em.is_precise(mixture, frames.dtype, strict):
            return None
        outcome = expanded_em.iterate(expanded, mixture, False, floors, max_iter, tol)
        if not expanded_em.is_precise(mixture, frames.dtype, strict):
            return None
        return Fit(mixture._replace(means=mixture.means + centre), *outcome)

    def fit_directly() -> Fit:
        if start is None:
            mixture, _ = _seeded(frames, components, seed)
            direct_em.iterate(frames, mixture, True, floors, kmeans_iter, math.ulp(0))  # until no frame moves
        else:
            mixture = Mixture(*(np.array(part, float) for part in start))
        return Fit(mixture, *direct_em.iterate(frames, mixture, False, floors, max_iter, tol))

    return fit_expanded() or fit_directly()


class Scorer:
    """A mixture, or a bank of them, made ready for many sets of frames of one precision.

    For `strict`, see `expanded_em.is_precise`.
    """

    def __init__(self, mixture: Mixture, dtype: np.dtype | type = np.float32, *, strict: bool = False) -> None:
        self.mixture, self.centre, self.strict = mixture, mixture.centre, strict
        k, d = mixture.means.shape[-2:]
        components = (
            mixture.weights.flatten(),
            (mixture.means - self.centre).reshape(-1, d),
            mixture.variances.reshape(-1, d).copy(),
        )
        variances = components[2]
        # Components of the same variances share their terms in x^2, which are then worked out only once.
        self.shared_squares = (-0.5 / variances[0]).astype(dtype) if (variances == variances[0]).all() else None
        form = np.empty((mixture.weights.size, 1 + 2 * d if self.shared_squares is None else 1 + d), dtype)
        expanded_em.linear_form(components, form)
        self.forms = form.reshape(-1, k, form.shape[1])
        self.precise = expanded_em.is_precise(components, form.dtype, strict)

    def _run(self, frames: np.ndarray, hard: bool, kept: int) -> tuple[np.ndarray, np.ndarray]:
        """The log-likelihoods of `kept` frames, which is all or none, and the sum over all."""
        bank = self.mixture.weights.shape[:-1]
        scores, levels = np.empty((len(self.forms), kept)), np.empty(len(self.forms))
        if self.precise:
            expanded = expanded_em.expand(frames, self.centre)
            expanded_em.score_bank(expanded, self.forms, hard, scores, levels)
            if self.shared_squares is not None:
                with np.errstate(all="ignore"):
                    shared = np.einsum(
                        "d,dt->t", self.shared_squares, expanded.columns[-len(self.centre) :, : len(frames)]
                    )
                    scores += shared[:kept]
                    levels += shared.sum(dtype=float)
        if not (self.precise and np.isfinite(levels).all()):  # an outlier's square may overflow
            weights, means, variances = self.mixture
            for n, member in enumerate(np.ndindex(bank)):
                exact = direct_em.log_likelihoods(frames, (weights[member], means[member], variances[member]), hard)
                scores[n], levels[n] = exact[:kept], exact.sum()
        return scores.reshape(*bank, kept), levels.reshape(bank)

    def log_likelihoods(self, frames: np.ndarray, *, hard: bool = False) -> np.ndarray:
        """The logarithm of eq. 1 for each frame; for a bank, mixtures by frames."""
        return self._run(frames, hard, len(frames))[0]

    def mean_log_likelihood(self, frames: np.ndarray) -> np.ndarray:
        """The mean of `log_likelihoods`, at less cost."""
        return self._run(frames, False, 0)[1] / len(frames)

    def posteriors(self, frames: np.ndarray) -> np.ndarray:
        """Eq. 6, frames by components."""
        return direct_em.posteriors(frames, self.mixture).astype(self.forms.dtype)

    def statistics(self, frames: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each component's share of the frames (k), and their sum weighted by those shares (k, d)."""
        # An outlier's shares hang on small differences between huge logarithms, so `strict` takes no chance.
        if self.precise and not self.strict:
            level, sums = expanded_em.statistics(expanded_em.expand(frames, self.centre), self.forms[0])
            if math.isfinite(level):
                return sums[:, 0], sums[:, 1:] + sums[:, :1] * self.centre
        _, counts, means, _ = direct_em.moments(frames, self.mixture, False)
        return counts, counts[:, None] * means


def adapted_means(prior: Mixture, counts: np.ndarray, sums: np.ndarray, relevance: float) -> np.ndarray:
    """MAP adaptation (Reynolds, Quatieri and Dunn, 2000), from `Scorer.statistics`."""
    return (sums + relevance * prior.means) / (counts[..., None] + relevance)
