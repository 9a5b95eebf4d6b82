import numpy as np
import pytest
from scipy.fft import dct

from twinvoice.features.cepstra import Mfcc
from twinvoice.systems.embeddings import MeanAndSpread, TrainingClip
from twinvoice.systems.inputs import Sound, SystemInput
from twinvoice.systems.projections import Standardise

RNG = np.random.default_rng(0)
FRAMES = RNG.normal(size=(600, 5)) * [1, 2, 3, 4, 50]


def items(signal, **keys):
    described = SystemInput(Mfcc(**keys))
    return described.item(described.frames(Sound(signal, 16000)))


@pytest.fixture(scope="module")
def speech_then_quiet(corpus):
    speech = next(corpus.speakers[0].takes["train"].segments())
    return np.append(speech, RNG.normal(0, 1e-4, len(speech)).astype(np.float32))


def test_c0_is_the_constant_term_of_the_cosine_transform(speech_then_quiet):
    expected = dct(items(speech_then_quiet, cepstra=0), norm="ortho")[:, :12]
    np.testing.assert_allclose(items(speech_then_quiet, c0=True), expected, atol=1e-3)


def test_silence_is_removed_or_kept_alone(speech_then_quiet):
    every, speech, quiet = (items(speech_then_quiet, c0=True, silence=rule) for rule in ("kept", "removed", "alone"))
    spoken, paused = np.array_split(every[:, 0], 2)
    assert 0.7 * len(spoken) < len(speech) < len(spoken) + 10 and np.mean(speech[:, 0] > paused[5:].max()) > 0.97
    assert len(quiet) == pytest.approx(len(every) / 10, abs=1) and quiet[:, 0].max() <= paused[5:].max()


def test_a_clip_with_no_speech_is_used_whole():
    hiss = RNG.normal(0, 0.1, 32000).astype(np.float32)
    np.testing.assert_array_equal(items(hiss, silence="removed"), items(hiss))


def test_windows_give_a_row_each_and_a_test_clip_their_mean():
    pooled = MeanAndSpread(window=1.5)
    expected = [np.append(window.mean(axis=0), window.std(axis=0)) for window in FRAMES.reshape(4, 150, 5)]
    clip = TrainingClip(FRAMES, Mfcc(), 0, FRAMES)
    np.testing.assert_allclose(pooled.training_rows(clip), expected)
    np.testing.assert_allclose(pooled(FRAMES, 100), np.mean(expected, axis=0))
    assert MeanAndSpread().training_rows(clip).shape == (1, 10)


def test_unscaled_values_keep_their_proportions():
    projection = Standardise(scaled=False)
    spread = projection.apply(projection.fit(FRAMES, np.zeros(600), 1), FRAMES).std(axis=0)
    assert np.ptp(spread / FRAMES.std(axis=0)) < 1e-12 and np.mean(spread**2) == pytest.approx(1)


def test_dynamic_cepstra_add_deltas_and_ignore_loudness(speech_then_quiet):
    speech = speech_then_quiet[:32000]
    from_zero, dynamic = items(speech, cepstra=13, c0=True), items(speech, dynamic=True)
    np.testing.assert_array_equal(dynamic[:, :12], items(speech))
    np.testing.assert_allclose(dynamic[2:-2, 12:], from_zero[4:] - from_zero[:-4], atol=1e-4)
    np.testing.assert_allclose(items(10 * speech, dynamic=True), dynamic, atol=1e-2)
