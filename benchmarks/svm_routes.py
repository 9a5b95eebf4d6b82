"""scikit-learn's routes to an RBF SVM on many classes. Each fits, and returns a function that predicts."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
from sklearn import config_context
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC

from benchmarks.inputs import Split
from twinvoice.parallel import core_count

Predictor = Callable[[np.ndarray], np.ndarray]


def _unchecked(kernel: str, X: np.ndarray, y: np.ndarray, gamma: float) -> SVC:
    with config_context(assume_finite=True, skip_parameter_validation=True):
        return SVC(kernel=kernel, gamma=gamma).fit(X, y)


def _pairs(data: Split) -> Predictor:
    return _unchecked("rbf", data.X, data.y, data.gamma).predict


def _pairs_on_one_kernel(data: Split) -> Predictor:
    model = _unchecked("precomputed", rbf_kernel(data.X, gamma=data.gamma), data.y, data.gamma)
    return lambda rows: model.predict(rbf_kernel(rows, data.X, gamma=data.gamma))


def _against_all(data: Split, threads: int) -> Predictor:
    fit = partial(_unchecked, "precomputed", rbf_kernel(data.X, gamma=data.gamma), gamma=data.gamma)
    targets = [data.y == label for label in range(data.y.max() + 1)]
    with ThreadPoolExecutor(threads) as pool:  # libsvm releases the GIL
        models = list(pool.map(fit, targets) if threads > 1 else map(fit, targets))

    def predict(rows: np.ndarray) -> np.ndarray:
        K = rbf_kernel(data.X, rows, gamma=data.gamma)
        return np.argmax([model.dual_coef_[0] @ K[model.support_] + model.intercept_ for model in models], axis=0)

    return predict


def routes(data: Split) -> dict[str, Callable[[], Predictor]]:
    found = {
        "SVC, one against one": partial(_pairs, data),
        "SVC, one against one on a shared kernel": partial(_pairs_on_one_kernel, data),
        "SVC, one against all on a shared kernel": partial(_against_all, data, 1),
    }
    if core_count() > 1:
        found["SVC, one against all on a shared kernel, in threads"] = partial(_against_all, data, core_count())
    return found
