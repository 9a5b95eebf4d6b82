from dataclasses import replace
from itertools import product
from typing import get_args

import numpy as np
import pytest

from benchmarks.peers import dtcwt_transform
from twinvoice import TwinvoiceError
from twinvoice.features.dual_tree import FirstFilters, LaterFilters, decompose
from twinvoice.features.inverse_dual_tree import reconstruct

NOISE = np.random.default_rng(0).normal(size=4099)
# The pairs that test_wavelets.py compiles too.
FILTER_SETS = list(zip(get_args(FirstFilters) * 2, get_args(LaterFilters), strict=False))


@pytest.mark.parametrize(("length", "levels"), list(product([1, 2, 3, 6, 13, 510, 1024, 4099], [1, 2, 7])))
def test_the_signal_comes_back(length, levels):
    x = NOISE[:length]
    np.testing.assert_allclose(reconstruct(decompose(x, levels)), x, atol=1e-12, rtol=0, strict=True)


def test_single_precision_stays_single():
    x = NOISE.astype(np.float32)
    np.testing.assert_allclose(reconstruct(decompose(x, 6)), x, atol=1e-5, strict=True)


@pytest.mark.parametrize(("first", "later"), FILTER_SETS)
def test_every_filter_set_agrees_with_dtcwt_also_on_altered_bands(first, later):
    x, filters, gains = NOISE[:1002], {"first_filters": first, "filters": later}, np.array([0.5, 0, 2, -1])
    transform = dtcwt_transform(**filters)
    ours, theirs = decompose(x, 4, **filters), transform.forward(x, 4)
    np.testing.assert_allclose(ours.lowpass, theirs.lowpass[:, 0], atol=1e-12)
    np.testing.assert_allclose(reconstruct(ours, **filters), x, atol=1e-12)
    altered = replace(ours, bands=[gain * band for gain, band in zip(gains, ours.bands, strict=True)])
    np.testing.assert_allclose(reconstruct(altered, **filters), transform.inverse(theirs, gains), atol=1e-12)


@pytest.mark.parametrize("levels", [1, 4, 10])
def test_the_transform_is_twice_as_large_as_the_signal(levels):
    parts = decompose(NOISE[:4096], levels)
    assert 2 * sum(map(len, parts.bands)) + len(parts.lowpass) == 2 * 4096


def test_parts_that_do_not_belong_together_are_refused():
    parts = decompose(NOISE, 3)
    for wrong in {"bands": parts.bands[1:]}, {"bands": []}, {"lowpass": parts.lowpass[1:]}, {"length": 4000}:
        with pytest.raises(TwinvoiceError, match="decomposition"):
            reconstruct(replace(parts, **wrong))
