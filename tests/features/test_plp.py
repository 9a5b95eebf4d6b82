import numpy as np
import pytest
from scipy.linalg import solve_toeplitz
from scipy.signal import lfilter

from tests.helpers import noise
from twinvoice.features.plp import Plp, all_pole_cepstra, bark_bank, equal_loudness, levinson

POLES = np.array([0.9 * np.exp(0.5j), 0.9 * np.exp(-0.5j), 0.7 * np.exp(2j), 0.7 * np.exp(-2j)])


def lags(x, order):
    return np.array([x[k:] @ x[: len(x) - k] for k in range(order + 1)], float)


def test_levinson_agrees_with_scipys_toeplitz_solver():
    r = np.column_stack([lags(noise(0.01, seed), 12) for seed in range(5)])
    np.testing.assert_allclose(levinson(r).T, [solve_toeplitz(each[:-1], each[1:]) for each in r.T], atol=1e-10)


def test_a_known_all_pole_signal_gives_its_coefficients_and_cepstra():
    response = lfilter([1], np.poly(POLES).real, np.eye(1, 2000)[0])
    a = levinson(lags(response, 6)[:, None])
    np.testing.assert_allclose(a[:, 0], [*-np.poly(POLES).real[1:], 0, 0], atol=1e-9)
    np.testing.assert_allclose(all_pole_cepstra(a)[:, 0], [(POLES**n).sum().real / n for n in range(1, 7)], atol=1e-9)


def test_the_equal_loudness_curve_has_its_known_slopes():
    """12 dB an octave at the bottom, flat at the top, and about 0.17 at 1 kHz."""
    assert 10 * np.log10(equal_loudness(20) / equal_loudness(10)) == pytest.approx(12, abs=0.05)
    assert equal_loudness(np.array([1000, 1e6])) == pytest.approx([0.1707, 1], abs=1e-3)


def test_critical_bands_are_flat_for_one_bark():
    hertz = np.linspace(0, 5000, 50001)
    flat = 6 * np.arcsinh(hertz[bark_bank(hertz, 15)[:, 7] == 1] / 600)
    assert np.ptp(flat) == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("scale", ["bark", "mel"])
def test_the_cepstra_describe_the_auditory_spectrum(scale):
    """The all-pole model's log spectrum follows a third of the log band energies, at any loudness."""
    plp, x = Plp(scale=scale), lfilter([1], np.poly(POLES).real, noise(1)).astype(np.float32)
    angles = np.outer(np.arange(1, 13), np.pi * np.arange(1, 27) / 27)
    modelled = 2 * (plp(x).mean(axis=0) / np.arange(1, 13)) @ np.cos(angles)
    assert np.std(modelled - np.log(plp.energies(x)).mean(axis=0) / 3) < 0.1
    np.testing.assert_allclose(plp(8 * x), plp(x), atol=1e-3)
