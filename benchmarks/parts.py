"""The estimators and front ends against their peers."""

import warnings
from collections.abc import Iterator
from functools import partial

import fastrvm
import numpy as np
from joblib import Parallel, delayed
from sklearn.datasets import make_moons
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.mixture import GaussianMixture

from benchmarks import peers
from benchmarks.harness import Comparison, race, race_the_fastest
from benchmarks.inputs import RATE, SYNTHETIC, Split, clusters, embeddings, few_classes, sources, speech
from benchmarks.svm_routes import routes
from twinvoice import RVC, DiagonalGMM, TwinSVC, dual_tree, mfcc
from twinvoice.models.mixture import fit_mixture
from twinvoice.parallel import core_count, each

_EM_STEPS = 30  # on both sides, so that they do the same work


def _textbook(data: Split, classes: int) -> np.ndarray:
    K = rbf_kernel(data.X, gamma=data.gamma)
    return np.array([peers.textbook_twin_plane(K, data.y == label) for label in range(classes)])


def _against_the_textbook(data: Split, solved: int) -> Comparison:
    fit, classes = partial(TwinSVC(gamma=data.gamma).fit, data.X, data.y), data.y.max() + 1
    (ours, theirs), (model, planes) = race(fit, partial(_textbook, data, solved))
    expected = np.abs(rbf_kernel(data.test, data.X, gamma=data.gamma) @ planes[:, :-1].T + planes[:, -1])
    gap = np.abs(model.distances(data.test)[:, :solved] - expected).max()
    peer = "textbook dual by OSQP" + (f", scaled up from {solved} classes" if solved < classes else "")
    times = ours, theirs * classes / solved
    return Comparison("TwinSVC.fit", data.name, peer, *times, 100, f"within {gap:.0e}", gap < 1e-2)


def _against_svc(data: Split, target: float | None, bases: tuple[int, ...] = ()) -> Iterator[Comparison]:
    """The exact problem, and then each reduced basis against the same time of the peer."""

    def row(part: str, model: TwinSVC, seconds: float, target: float | None) -> Comparison:
        gap, right = peers.kkt_violation(model, data.X, data.y), model.score(data.test, data.truth)
        answers = f"different models, {right:.1%} and {peer_right:.1%} right; KKT within {gap:.0e}"
        return Comparison(part, data.name, peer, seconds, theirs, target, answers, gap < 1e-4)

    fit = partial(TwinSVC(gamma=data.gamma).fit, data.X, data.y)
    peer, (ours, theirs), (exact, predict) = race_the_fastest(fit, routes(data))
    peer_right = np.mean(predict(data.test) == data.truth)
    yield row("TwinSVC.fit", exact, ours, target)
    for basis in bases:
        [seconds], [reduced] = race(
            partial(TwinSVC(gamma=data.gamma, max_basis=basis).fit, data.X, data.y), seconds=0.5
        )
        yield row(f"TwinSVC.fit, max_basis={basis}", reduced, seconds, None)


def twin_svm(seed: int) -> Iterator[Comparison]:
    fifty = embeddings(SYNTHETIC, seed)
    yield _against_the_textbook(fifty, fifty.y.max() + 1)
    yield _against_the_textbook(clusters(250, seed), 2)
    for source in sources():
        yield from _against_svc(embeddings(source, seed), 3)
    yield from _against_svc(clusters(250, seed), None)
    yield from _against_svc(clusters(1000, seed), 2, (250, 1000))


def twin_svm_on_few_classes(seed: int) -> Iterator[Comparison]:
    for data in few_classes(seed):
        yield from _against_svc(data, 1, (50, 200))


def _fastrvm_each(X: np.ndarray, y: np.ndarray, labels: list[int], gamma: float) -> list:
    return [fastrvm.RVC(gamma=gamma, fit_intercept=True).fit(X, y == label) for label in labels]


def rvm(seed: int) -> Iterator[Comparison]:
    """fastrvm is timed only on the classes where it converges, and scaled up to all of them."""
    X, y = make_moons(3000, noise=0.3, random_state=seed)
    cases = [(f"two classes, {n} rows", X[:n], y[:n], X[1000:], y[1000:], 2.0, [1]) for n in (250, 1000)]
    for data in *(embeddings(source, seed) for source in sources()), clusters(100, seed):
        cases.append((*data, data.gamma, list(range(data.y.max() + 1))))
    for name, X, y, test, truth, gamma, labels in cases:
        tried = [fastrvm.RVC(gamma=gamma, fit_intercept=True, max_iter=1000).fit(X, y == label) for label in labels]
        converged = [label for label, model in zip(labels, tried, strict=True) if np.max(model.n_iter_) < 1000]
        (ours, theirs), (model, _) = race(
            partial(RVC(gamma=gamma).fit, X, y), partial(_fastrvm_each, X, y, converged, gamma)
        )
        odds = np.column_stack([one.decision_function(test) for one in tried])
        a, b = (
            100 * model.score(test, truth),
            100 * np.mean((odds.argmax(axis=1) if labels[1:] else odds[:, 0] > 0) == truth),
        )
        kept = model.n_relevance_.mean(), np.mean([one.n_relevance_ for one in tried])
        yield Comparison(
            "RVC.fit", name, f"fastrvm, converging on {len(converged)} of {len(labels)}", ours,
            theirs * len(labels) / max(1, len(converged)), 5,
            f"{a:.1f}% and {b:.1f}% right, {kept[0]:.1f} and {kept[1]:.1f} vectors",
            a > b - 3 and kept[0] <= kept[1] + 2,
        )  # fmt: skip


def _signals(seed: int) -> Iterator[tuple[str, np.ndarray]]:
    for source in sources():
        voice = speech(source, seed)[0]
        for signal in voice[0][:RATE], voice[0], np.concatenate(voice):
            yield f"{len(signal) / RATE:.0f} s, {source}", signal


def transform(seed: int) -> Iterator[Comparison]:
    for name, signal in _signals(seed):
        x = signal[: len(signal) // 2 * 2].astype(float)
        times, (ours, theirs) = race(partial(dual_tree, x, 6), partial(peers.dtcwt_transform().forward, x, 6))
        gap = max(np.abs(a - b[:, 0]).max() for a, b in zip(ours, theirs.highpasses, strict=True))
        yield Comparison("dual_tree", name, "dtcwt", *times, 15, f"within {gap:.0e}", gap < 1e-12)


def cepstra(seed: int) -> Iterator[Comparison]:
    for name, x in _signals(seed):
        peers.librosa_mfcc(x)
        (ours, *others), answers = race(*(partial(f, x, RATE) for f in (mfcc, peers.librosa_mfcc, peers.kaldi_mfcc)))
        gap, peer = (
            np.abs(answers[0] - answers[1]).max(),
            ("librosa", "kaldi-native-fbank")[int(np.argmin(others))],
        )
        yield Comparison(
            "mfcc",
            name,
            f"{peer}, the faster",
            ours,
            min(others),
            3,
            f"within {gap:.0e} of librosa",
            gap < 1e-2,
        )


def _fit_and_score(model, X: np.ndarray) -> float:
    return float(model.fit(X).score(X))


def _gaussian_mixtures(components: int, seed: int) -> dict[str, GaussianMixture]:
    shared = {"covariance_type": "diag", "max_iter": _EM_STEPS, "tol": 0, "random_state": seed}
    return {
        f"GaussianMixture from {start}": GaussianMixture(components, init_params=start, **shared)
        for start in ("kmeans", "k-means++")
    }


def _one_mixture(X: np.ndarray, components: int, source: str, seed: int) -> Comparison:
    model = DiagonalGMM(components, max_iter=_EM_STEPS, tol=0, random_state=seed)
    others = {name: partial(_fit_and_score, other, X) for name, other in _gaussian_mixtures(components, seed).items()}
    peer, times, _ = race_the_fastest(partial(_fit_and_score, model, X), others, seconds=1)
    name, gap = f"{len(X)} frames, {components} components, {X.dtype}, {source}", peers.em_gap(model, X)
    answers = f"from one start, within {gap:.0e}"
    return Comparison("DiagonalGMM, fit and score", name, peer, *times, 10, answers, gap < 1e-3)


def _peer_levels(model: GaussianMixture, segments: list[np.ndarray]) -> list[float]:
    with warnings.catch_warnings(action="ignore"):
        return [model.fit(X).lower_bound_ for X in segments]


def _batch(segments: list[np.ndarray], components: int, source: str, seed: int) -> Comparison:
    """As the study fits eq. 7. The peer gets a process on each core, started beforehand."""

    def ours() -> float:
        fits = each(lambda X: fit_mixture(X, components, seed, max_iter=_EM_STEPS, tol=0), segments)
        return np.mean([fit.log_likelihood for fit in fits])

    def theirs(model: GaussianMixture) -> float:
        shares = [segments[first :: core_count()] for first in range(core_count())]
        return np.concatenate(Parallel(core_count())(delayed(_peer_levels)(model, share) for share in shares)).mean()

    others = {name: partial(theirs, model) for name, model in _gaussian_mixtures(components, seed).items()}
    next(iter(others.values()))()
    peer, times, (a, b) = race_the_fastest(ours, others)
    name = f"{len(segments)} segments of 9 s, {components} components, {source}"
    answers = f"mean log-likelihoods {a:.2f} and {b:.2f}"
    return Comparison("fit_mixture, a batch", name, peer, *times, 10, answers, a > b - 0.1)


def mixture(seed: int) -> Iterator[Comparison]:
    for source in sources():
        segments = [mfcc(x, RATE) for voice in speech(source, seed)[:6] for x in voice]
        frames = np.vstack(segments)
        for count, components in (900, 12), (5400, 12), (54000, 64):
            for dtype in (np.float32, np.float64) if source == SYNTHETIC else (np.float32,):
                yield _one_mixture(frames[:count].astype(dtype), components, source, seed)
        for components in 4, 12:
            yield _batch(segments, components, source, seed)
