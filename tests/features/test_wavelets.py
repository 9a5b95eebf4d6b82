from typing import get_args

import numpy as np
import pytest

from benchmarks.peers import dtcwt_transform
from twinvoice import TwinvoiceError, dual_tree
from twinvoice.features.dual_tree import FirstFilters, LaterFilters
from twinvoice.features.wavelets import AmWavelet, Dtcwt, Dwt


def assert_agrees(x, levels, tolerance=1e-12, **filters):
    even = np.append(x, x[-1:][: len(x) % 2]).astype(float)
    expected = dtcwt_transform(**filters).forward(even, levels).highpasses
    for ours, theirs in zip(dual_tree(x, levels, **filters), expected, strict=True):
        np.testing.assert_allclose(ours, theirs[:, 0], atol=tolerance)


@pytest.mark.parametrize("length", [*range(1, 14), 511, 1026, 2050, 4099, 8192, 20002])
def test_dual_tree_agrees_with_dtcwt_at_any_length(length):
    assert_agrees(np.random.default_rng(length).normal(size=length), 7)


@pytest.mark.parametrize(
    ("first", "later"), list(zip(get_args(FirstFilters) * 2, get_args(LaterFilters), strict=False))
)
def test_dual_tree_agrees_for_every_filter_set(first, later):
    assert_agrees(np.random.default_rng(0).normal(size=5002), 4, first_filters=first, filters=later)


def test_other_types_of_signal():
    x = np.random.default_rng(0).normal(size=6000)
    assert_agrees(x.astype(np.float32), 5, 1e-5)
    assert_agrees((100 * x).astype(np.int16)[::2], 5, 1e-10)


@pytest.mark.parametrize("arguments", [{"levels": 0}, {"filters": "haar"}])
def test_wrong_arguments_are_named(arguments):
    with pytest.raises(TwinvoiceError, match=next(iter(arguments))):
        dual_tree(np.ones(8), **arguments)


def tone(hertz):
    return np.sin(2 * np.pi * hertz / 11025 * np.arange(20000)).astype(np.float32)


@pytest.mark.parametrize("front_end", [Dtcwt(), Dwt()])
def test_a_tone_falls_in_the_slice_of_its_frequency(front_end):
    slices = [4, 8, 16, 16, 16, 16]
    edges = np.concatenate([np.linspace(1, 2, n, endpoint=False) * 11025 / 2 ** (7 - k) for k, n in enumerate(slices)])
    for hertz in 130, 260, 500, 1000, 2000, 4000:
        assert abs(front_end(tone(hertz)).mean(axis=0).argmax() - np.abs(edges - hertz).argmin()) <= 1


def test_am_wavelet_finds_the_rate_of_modulation():
    energies = AmWavelet(cepstra=0)((1 + 0.5 * tone(600)) * tone(3000)).mean(axis=0)
    assert 1 + energies[1:].argmax() == int(600 / (11025 / 64))
