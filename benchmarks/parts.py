"""The estimators and front ends against their peers."""

from collections.abc import Iterator
from functools import partial

import fastrvm
import numpy as np
from sklearn.datasets import make_moons
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.mixture import GaussianMixture
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import SVC

from benchmarks import peers
from benchmarks.harness import Comparison, race
from benchmarks.inputs import embeddings, speech
from twinvoice import RVC, DiagonalGMM, TwinSVC, dual_tree, mfcc

GAMMA = 1 / 24


def _textbook(X: np.ndarray, y: np.ndarray, classes: int) -> np.ndarray:
    K = rbf_kernel(X, gamma=GAMMA)
    return np.array([peers.textbook_twin_plane(K, y == label) for label in range(classes)])


def twin_svm(seed: int) -> Iterator[Comparison]:
    for speakers, solved in (50, 50), (250, 2):
        X, y, test = embeddings(speakers, seed)
        (ours, theirs), (model, planes) = race(
            partial(TwinSVC(gamma=GAMMA).fit, X, y), partial(_textbook, X, y, solved)
        )
        expected = np.abs(rbf_kernel(test, X, gamma=GAMMA) @ planes[:, :-1].T + planes[:, -1])
        gap = np.abs(model.distances(test)[:, :solved] - expected).max()
        peer = "textbook dual by OSQP" + f", scaled up from {solved} classes" * (solved < speakers)
        yield Comparison(
            "TwinSVC.fit",
            f"{speakers} speakers",
            peer,
            ours,
            theirs * speakers / solved,
            100,
            f"within {gap:.0e}",
            gap < 1e-2,
        )
    for speakers in 50, 250, 1000:
        X, y, test = embeddings(speakers, seed)
        times, models = race(
            *(partial(m.fit, X, y) for m in (TwinSVC(gamma=GAMMA), OneVsRestClassifier(SVC(gamma=GAMMA))))
        )
        a, b = (100 * model.score(test, y) for model in models)
        gap = peers.kkt_violation(models[0], X, y)
        answers = f"different models, {a:.1f}% and {b:.1f}% right; KKT within {gap:.0e}"
        yield Comparison("TwinSVC.fit", f"{speakers} speakers", "SVC, one against all", *times, 5, answers, gap < 1e-4)


def _fastrvm_each(X: np.ndarray, y: np.ndarray, labels: list[int], gamma: float) -> list:
    return [fastrvm.RVC(gamma=gamma, fit_intercept=True).fit(X, y == label) for label in labels]


def rvm(seed: int) -> Iterator[Comparison]:
    """fastrvm is timed only on the classes where it converges, and scaled up to all of them."""
    X, y = make_moons(3000, noise=0.3, random_state=seed)
    cases = [(f"two classes, {n} rows", X[:n], y[:n], X[1000:], y[1000:], 2.0, [1]) for n in (250, 1000)]
    for speakers in 50, 100:
        X, y, test = embeddings(speakers, seed)
        cases.append((f"{speakers} speakers", X, y, test, y, GAMMA, list(range(speakers))))
    for name, X, y, test, truth, gamma, labels in cases:
        tried = [fastrvm.RVC(gamma=gamma, fit_intercept=True, max_iter=1000).fit(X, y == label) for label in labels]
        converged = [label for label, model in zip(labels, tried, strict=True) if np.max(model.n_iter_) < 1000]
        (ours, theirs), (model, _) = race(
            partial(RVC(gamma=gamma).fit, X, y), partial(_fastrvm_each, X, y, converged, gamma)
        )
        odds = np.column_stack([each.decision_function(test) for each in tried])
        a, b = (
            100 * model.score(test, truth),
            100 * np.mean((odds.argmax(axis=1) if labels[1:] else odds[:, 0] > 0) == truth),
        )
        kept = model.n_relevance_.mean(), np.mean([each.n_relevance_ for each in tried])
        yield Comparison(
            "RVC.fit", name, f"fastrvm, converging on {len(converged)} of {len(labels)}", ours,
            theirs * len(labels) / max(1, len(converged)), 5,
            f"{a:.1f}% and {b:.1f}% right, {kept[0]:.1f} and {kept[1]:.1f} vectors",
            a > b - 3 and kept[0] <= kept[1] + 2,
        )  # fmt: skip


def _signals(seed: int) -> Iterator[tuple[str, np.ndarray]]:
    voice = speech(seed)[0]
    yield from (("1 s", voice[0][:16000]), ("9 s", voice[0]), ("108 s", np.concatenate(voice)))


def transform(seed: int) -> Iterator[Comparison]:
    for name, signal in _signals(seed):
        x = signal[: len(signal) // 2 * 2].astype(float)
        times, (ours, theirs) = race(partial(dual_tree, x, 6), partial(peers.dtcwt_transform().forward, x, 6))
        gap = max(np.abs(a - b[:, 0]).max() for a, b in zip(ours, theirs.highpasses, strict=True))
        yield Comparison("dual_tree", name, "dtcwt", *times, 15, f"within {gap:.0e}", gap < 1e-12)


def cepstra(seed: int) -> Iterator[Comparison]:
    for name, x in _signals(seed):
        peers.librosa_mfcc(x)
        (ours, *others), answers = race(*(partial(f, x, 16000) for f in (mfcc, peers.librosa_mfcc, peers.kaldi_mfcc)))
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


def mixture(seed: int) -> Iterator[Comparison]:
    frames = np.vstack([mfcc(x, 16000) for voice in speech(seed)[:6] for x in voice])
    for count, components in (900, 12), (5400, 12), (54000, 64):
        for dtype in np.float32, np.float64:
            X, shared = frames[:count].astype(dtype), {"max_iter": 30, "tol": 0, "random_state": seed}
            models = (
                DiagonalGMM(components, **shared),
                GaussianMixture(components, covariance_type="diag", **shared),
            )
            times, _ = race(*(partial(_fit_and_score, model, X) for model in models))
            name, gap = (
                f"{count} frames, {components} components, {dtype.__name__}",
                peers.em_gap(models[0], X),
            )
            answers = f"from one start, within {gap:.0e}"
            yield Comparison("DiagonalGMM, fit and score", name, "GaussianMixture", *times, 10, answers, gap < 1e-3)
