"""Paper 1's Table I and the dtcwt_rvm rows, as a plain script on the usual libraries.

Usage: python -m benchmarks.plain_script MANIFEST. It makes the choices of params.yaml, and prints each
system's identification rate as JSON. Its folds are plain thirds of the six training segments.
"""

import json
import sys
import warnings
from pathlib import Path

import fastrvm
import librosa
import numpy as np
import pandas as pd
from scipy.fft import dct
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.mixture import GaussianMixture
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from benchmarks.peers import dtcwt_transform, librosa_mfcc, textbook_twin_plane


def segments(paths, count, seconds):
    audio = np.concatenate([librosa.load(path, sr=16000)[0] for path in paths])
    return audio[: count * seconds * 16000].reshape(count, -1)


def mixture(frames):
    return GaussianMixture(12, covariance_type="diag", random_state=0).fit(frames)


def eq7(frames):
    model = mixture(frames)
    return np.r_[model.weights_ @ model.means_, model.weights_ @ model.covariances_]


def pooled_dtcwt(signal):
    x = librosa.resample(signal, orig_sr=16000, target_sr=11025)
    octaves = []
    for level, band in enumerate(dtcwt_transform().forward(x[: len(x) // 2 * 2], 7).highpasses, 1):
        length = 1024 >> level
        frames = librosa.util.frame(band[:, 0], frame_length=length, hop_length=length // 4, axis=0)
        power = np.abs(np.fft.fft(frames * np.hanning(length + 2)[1:-1])[:, : length // 2]) ** 2
        octaves.append(power.reshape(len(power), min(32, length // 2), -1).sum(axis=2)[:, ::-1])
    count = min(map(len, octaves))
    cepstra = dct(np.log(np.hstack([octave[:count] for octave in octaves[::-1]]) + 1e-10), norm="ortho")[:, 1:21]
    return np.r_[cepstra.mean(axis=0), cepstra.std(axis=0)]


def twin_svm(X, y, test, gamma):
    K = rbf_kernel(X, gamma=gamma)
    planes = np.array([textbook_twin_plane(K, y == label, tol=1e-4) for label in np.unique(y)])
    return np.abs(rbf_kernel(test, X, gamma=gamma) @ planes[:, :-1].T + planes[:, -1]).argmin(axis=1)


def svm(X, y, test, gamma):
    return OneVsRestClassifier(SVC(gamma=gamma)).fit(X, y).predict(test)


def rvm(X, y, test, gamma):
    kernel = {"kernel": "rbf", "gamma": gamma} if gamma else {"kernel": "linear"}
    return fastrvm.RVC(**kernel, fit_intercept=True, max_iter=300).fit(X, y).predict(test)


def rate(classify, train, test, gamma):
    """`train` and `test` are speakers by segments by values."""
    X, Z = np.vstack(train), np.vstack(test)
    scaler, speakers = StandardScaler().fit(X), np.arange(len(train))
    guessed = classify(scaler.transform(X), speakers.repeat(train.shape[1]), scaler.transform(Z), gamma / X.shape[1])
    return 100 * np.mean(guessed == speakers.repeat(test.shape[1]))


def tuned_rate(classify, train, test, gammas):
    thirds = np.split(np.arange(6), 3)
    merits = [sum(rate(classify, np.delete(train, k, axis=1), train[:, k], gamma) for k in thirds) for gamma in gammas]
    return rate(classify, train, test, gammas[int(np.argmax(merits))])


def main(manifest):
    warnings.simplefilter("ignore")
    table = pd.read_csv(manifest, dtype=str)
    table["path"] = [Path(manifest).parent / path for path in table["path"]]
    frames, embedded, pooled = {}, {}, {}
    for role, shape in ("train", (6, 9)), ("test", (10, 6)):
        audio = [segments(rows["path"], *shape) for _, rows in table[table["role"] == role].groupby("speaker")]
        frames[role] = np.array([[librosa_mfcc(x) for x in own] for own in audio])
        embedded[role] = np.array([[eq7(x) for x in own] for own in frames[role]])
        pooled[role] = np.array([[pooled_dtcwt(x) for x in own] for own in audio])
    sexes, rates = table.groupby("speaker")["sex"].first().to_numpy(), {}
    models = [mixture(np.vstack(own)) for own in frames["train"]]
    flat = frames["test"].reshape(-1, 12)
    scores = np.stack([model.score_samples(flat).reshape(len(sexes), 10, -1).mean(axis=2) for model in models], axis=2)
    for subset, chosen in ("male", sexes == "M"), ("female", sexes == "F"), ("all", sexes != ""):
        rates[f"gmm {subset}"] = 100 * np.mean(np.arange(chosen.sum()) == scores[chosen][:, :, chosen].argmax(axis=2).T)
        for name, classify in ("twsvm", twin_svm), ("svm", svm):
            rates[f"{name} {subset}"] = tuned_rate(
                classify, embedded["train"][chosen], embedded["test"][chosen], [0.25, 0.5, 1, 2, 4]
            )
    rates["dtcwt_rvm all"] = tuned_rate(rvm, pooled["train"], pooled["test"], [0, 0.1, 0.3, 1, 3])
    print(json.dumps(rates))


if __name__ == "__main__":
    main(sys.argv[1])
