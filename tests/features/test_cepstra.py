import numpy as np
import pytest

from benchmarks.peers import kaldi_mfcc, librosa_mfcc
from tests.helpers import noise
from twinvoice import TwinvoiceError, mfcc
from twinvoice.features.cepstra import Mfcc
from twinvoice.features.spectra import band_energies, fft_length


@pytest.mark.parametrize("rate", [8000, 11025, 16000, 44100])
def test_mfcc_agrees_with_librosa(rate):
    x = noise(1, rate=rate)
    np.testing.assert_allclose(mfcc(x, rate), librosa_mfcc(x, rate), atol=2e-3)


def test_mfcc_is_close_to_kaldis():
    """Kaldi's triangles are straight in mels, and ours in hertz."""
    ours, theirs = mfcc(noise(2), 16000), kaldi_mfcc(noise(2))
    assert ours.shape == theirs.shape == (198, 12)
    assert np.abs(ours - theirs).mean() < 0.02


def test_imfcc_is_the_mfcc_of_the_mirrored_spectrum():
    x, plain = noise(1), {"preemphasis": 0.0, "cepstra": 0}
    mirrored = x * np.resize(np.float32([1, -1]), len(x))
    np.testing.assert_allclose(Mfcc(inverted=True, **plain)(x), Mfcc(**plain)(mirrored)[:, ::-1], atol=1e-3)


@pytest.mark.parametrize("length", [2, 3, 8, 16, 100, 256, 400, 1103])
@pytest.mark.parametrize("imaginary", [0, 1j])
def test_band_energies_agree_with_numpys_fft(length, imaginary):
    rng, starts, size = np.random.default_rng(length), np.arange(0, 1000, 27), fft_length(length)
    x, window, bank = (
        rng.normal(size=3000) + imaginary * rng.normal(size=3000),
        rng.random(length),
        rng.random((size // 2 + 1, 3)),
    )
    power = np.abs(np.fft.fft([x[start : start + length] * window for start in starts], size)) ** 2
    np.testing.assert_allclose(band_energies(x, starts, window, bank), power[:, : len(bank)] @ bank, rtol=1e-4)


@pytest.mark.parametrize("signal", [np.zeros(0), np.zeros(100), np.zeros((2, 900)), np.full(900, np.nan)])
def test_unusable_signals_are_refused(signal):
    with pytest.raises(TwinvoiceError, match="signal"):
        mfcc(signal, 16000)


def test_digital_silence_gives_finite_cepstra():
    assert np.isfinite(mfcc(np.zeros(1000), 16000)).all()
