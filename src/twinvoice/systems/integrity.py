"""What the arrays of a model file must be like before compiled code, which checks no bounds, may read them."""

import numpy as np

from twinvoice.features.cepstra import FilterBank
from twinvoice.features.spectra import fft_length
from twinvoice.storage import Arrays
from twinvoice.systems.description import Chain
from twinvoice.systems.frame_back_ends import Codebook, Gmm, KlDivergence
from twinvoice.systems.inputs import Sound

_NOT_SCORED_WITH = ("vectors", "flat", "largest_multiplier")  # facts about a fit


def _mixture_shapes(chain: Chain, noise: Sound, speakers: int) -> dict[str, tuple[int, ...]]:
    back_end = chain.back_end
    if not isinstance(back_end, Gmm | Codebook | KlDivergence):
        return {}
    owners = () if isinstance(back_end, KlDivergence) else (speakers,)
    width = chain.input.item(chain.input.frames(noise)).shape[1]
    means = (*owners, back_end.components, width)
    if isinstance(back_end, Codebook):
        return {"centres": means}
    return {"weights": means[:-1], "means": means, "variances": means}


def _check(name: str, array: np.ndarray, shape: tuple[int, ...] | None) -> None:
    if array.dtype.kind not in "fi" or not array.ndim or not np.isfinite(array).all():
        raise ValueError(f"{name} must be an array of finite numbers")
    if shape not in (None, array.shape):
        raise ValueError(f"{name} has the shape {array.shape}, but its recipe needs {shape}")


def check_arrays(chain: Chain, state: Arrays, noise: Sound, speakers: int) -> None:
    """Other arrays only meet NumPy's operations, which refuse a wrong shape themselves."""
    front_end = chain.input.front_end
    if isinstance(front_end, FilterBank):
        _check("bank", front_end.bank, (fft_length(front_end.frame_length) // 2 + 1, front_end.filters))
    shapes = _mixture_shapes(chain, noise, speakers)
    for name, array in state.items():
        if name not in _NOT_SCORED_WITH:
            _check(name, array, shapes.get(name))
