"""A user's function as a front end or as an embedding."""

import threading
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from twinvoice.errors import TwinvoiceError
from twinvoice.features.framing import FrontEnd
from twinvoice.parts import Part
from twinvoice.schema import Section, checked, inside
from twinvoice.systems import user_code
from twinvoice.systems.embeddings import Embedding

_ONE_AT_A_TIME = threading.Lock()  # nothing says that a user's function is safe in threads


def _trial_signal(seconds: int, rate: int) -> np.ndarray:
    return np.random.default_rng(0).normal(0, 0.1, seconds * rate).astype(np.float32)


@dataclass(frozen=True, kw_only=True)
class _UserFunction(Part):
    names_code = True

    function: str = ""
    entry: str = ""  # where the settings name it, for messages
    code: str = ""  # a checksum, so that an edit to the function makes this another part

    @classmethod
    def begin(cls, entry: Section, where: str) -> tuple[Self, Section]:
        return cls(entry=where), {"function": None, **entry}

    def keys(self) -> list[str]:
        return [key for key in Part.keys(self) if key not in ("entry", "code")]

    def changed(self, key: str, value: object, where: str = "") -> Self:
        if key != "function":
            return super().changed(key, value, where)
        name = checked(str, value, inside(where, key))
        with user_code.blamed(f"{self.entry} ({name})"):
            return replace(self, function=name, code=user_code.checksum(name))

    def _call(self, signal: np.ndarray, rate: int, dimensions: int, wanted: str) -> np.ndarray:
        with _ONE_AT_A_TIME, user_code.blamed(f"{self.entry} ({self.function})"):
            values = np.array(user_code.find(self.function)(signal.copy(), rate), np.float32, order="C")
            if values.ndim != dimensions or not values.size:
                raise TwinvoiceError(f"must return {wanted}, not an array of shape {values.shape}")
            if not np.isfinite(values).all():
                raise TwinvoiceError("returned NaN or infinite values")
        return values

    def _check_width(self, values: np.ndarray, width: int, advice: str) -> np.ndarray:
        if values.shape[-1] != width:
            raise TwinvoiceError(
                f"{self.entry} ({self.function}): returned {values.shape[-1]} values for one signal and {width} "
                f"for another; {advice}"
            )
        return values


@dataclass(frozen=True, kw_only=True)
class Samples(FrontEnd):
    """The signal itself, as frames of one value, at exactly the rate that a user's function asks for."""

    family = None

    def at_rate(self, rate: int) -> Self:
        return self

    @property
    def frames_per_second(self) -> float:
        return self.rate

    def __call__(self, signal: np.ndarray) -> np.ndarray:
        return signal[:, None]


@dataclass(frozen=True, kw_only=True)
class FeatureFunction(_UserFunction, Samples):
    """`function(signal, rate)` gives frames by values, evenly spaced in time."""

    def _frames(self, signal: np.ndarray) -> np.ndarray:
        return self._call(signal, self.rate, 2, "frames by values")

    @cached_property
    def _trial_shapes(self) -> tuple[tuple[int, ...], ...]:
        short, long = (self._frames(_trial_signal(seconds, self.rate)).shape for seconds in (2, 4))
        if long[0] <= short[0]:
            raise TwinvoiceError(
                f"{self.entry} ({self.function}): must return more frames for a longer signal, but gave the shape "
                f"{short} for 2 s and {long} for 4 s; transpose them, or list it under embeddings if it is one vector"
            )
        return short, long

    @property
    def frames_per_second(self) -> float:
        short, long = self._trial_shapes
        return (long[0] - short[0]) / 2

    def __call__(self, signal: np.ndarray) -> np.ndarray:
        advice = "it must return frames by values, so perhaps transpose them"
        return self._check_width(self._frames(signal), self._trial_shapes[0][1], advice)


@dataclass(frozen=True, kw_only=True)
class EmbeddingFunction(_UserFunction, Embedding):
    """`function(signal, rate)` gives one vector. Its front end is `Samples`."""

    def __call__(self, frames: np.ndarray, frames_per_second: float = 100) -> np.ndarray:
        vector = self._call(frames[:, 0], round(frames_per_second), 1, "one vector")
        first = vars(self).setdefault("_first_length", len(vector))
        return self._check_width(vector, first, "every vector must have the same length")
