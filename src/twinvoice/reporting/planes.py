"""Cong et al., Figs. 2 to 4: the planes of our Twin SVM beside the SVM's, on made-up points."""

from collections.abc import Callable
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from sklearn.svm import SVC

from twinvoice.models.twin_svm import TwinSVC
from twinvoice.reporting.style import add_legend, panels, points, series

_POINTS = 30
_BLACK = 6  # the series that has that colour
Surface = Callable[[np.ndarray], np.ndarray]


def _draw(axes: Axes, X: np.ndarray, y: np.ndarray, surfaces: list[tuple[Surface, int]], title: str) -> None:
    """The points, and the curve on which each function is zero, in the look of the series with that number."""
    xs, ys = np.meshgrid(*np.linspace(X.min(axis=0) - 0.3, X.max(axis=0) + 0.3, 120).T)
    for label in np.unique(y):
        axes.plot(*X[y == label].T, markeredgewidth=0.6, **(points(label) | {"markersize": 3}))
    for function, number in surfaces:
        values, look = function(np.column_stack([xs.ravel(), ys.ravel()])).reshape(xs.shape), series(number)
        axes.contour(xs, ys, values, [0], colors=look["color"], linestyles=look["linestyle"])
    axes.set(title=title, xticks=[], yticks=[])


def _compare(title: str, curves: list[tuple[np.ndarray, np.ndarray]], kernel: str, gamma: float = 1.0) -> Figure:
    X = np.vstack([np.column_stack(curve) for curve in curves])
    X += np.random.default_rng(0).normal(0, 0.07, X.shape)
    y = np.repeat(np.arange(len(curves)), _POINTS)
    twin = TwinSVC(kernel=kernel, gamma=gamma).fit(X, y)
    figure, (left, right) = panels(f"{title} (made-up points)", 2, height=2.5)

    def plane(k: int, Z: np.ndarray) -> np.ndarray:
        return twin.kernel_(Z, twin.basis_) @ twin.coef_[k] + twin.intercept_[k]

    planes: list[tuple[Surface, int]] = [(partial(plane, k), k) for k in range(len(curves))]
    _draw(left, X, y, planes, "Twin SVM: a plane\nthrough each class")
    against_rest = [0] if len(curves) == 2 else range(len(curves))
    boundaries = [
        (
            SVC(C=10, kernel=kernel, gamma=gamma).fit(X, y == k).decision_function,
            _BLACK if len(curves) == 2 else k,
        )
        for k in against_rest
    ]
    _draw(right, X, y, boundaries, "SVM: a boundary\nbetween classes")
    keys = [Line2D([], [], label=f"Class {k + 1}", **series(k)) for k in range(len(curves))]
    return add_legend(figure, keys, 3)


def linear() -> Figure:
    t = np.linspace(-1, 1, _POINTS)
    return _compare("Paper 1, Fig. 2: linear kernel", [(t, 0.5 * t + 0.9), (t, -0.2 * t - 0.4)], kernel="linear")


def non_linear() -> Figure:
    t = np.linspace(0, np.pi, _POINTS)
    moons = [(np.cos(t), np.sin(t)), (1 - np.cos(t), 0.4 - np.sin(t))]
    return _compare("Paper 1, Fig. 3: RBF kernel", moons, kernel="rbf", gamma=0.5)


def multi_class() -> Figure:
    t = np.linspace(-0.8, 0.8, _POINTS)
    angles = np.radians([90, 210, 330])
    sides = [(np.cos(a) - t * np.sin(a), np.sin(a) + t * np.cos(a)) for a in angles]
    return _compare("Paper 1, Fig. 4: three classes", sides, kernel="linear")
