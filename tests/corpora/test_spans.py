import numpy as np
import pytest
import soundfile

from tests.helpers import noise, write
from twinvoice.corpora import decoding, spans
from twinvoice.corpora.manifest import Recording
from twinvoice.corpora.prepare import verify
from twinvoice.corpora.takes import Take
from twinvoice.errors import TwinvoiceError


def samples(recordings):
    return [np.concatenate([block.samples for block in blocks]) for blocks in spans.read_each(recordings)]


@pytest.mark.parametrize(
    ("name", "subtype"), [("a.wav", "PCM_16"), ("a.flac", "PCM_16"), ("a.wav", "GSM610"), ("a.sph", "ULAW")]
)
def test_segments_in_any_order_are_slices_of_the_whole(tmp_path, monkeypatch, name, subtype):
    monkeypatch.setattr(decoding, "_CHUNK_SAMPLES", 5000)
    container = "NIST" if name == "a.sph" else None
    path = str(write(tmp_path / name, noise(10, rate=8000), 8000, subtype=subtype, format=container))
    whole = soundfile.read(path, 80000, dtype="float32")[0]
    times = [(7.5, 9.0), (2.125, 4.0), (3.0, 3.5), (9.5, 10.0)]
    found = samples([Recording(path, start=start, end=end) for start, end in times])
    for got, (start, end) in zip(found, times, strict=True):
        np.testing.assert_array_equal(got, whole[round(start * 8000) : round(end * 8000)])


def test_many_segments_of_a_file_take_one_pass(tmp_path, monkeypatch):
    path, opened = str(write(tmp_path / "a.wav", noise(20))), []
    monkeypatch.setattr(spans, "decode", lambda *words: opened.append(words) or decoding.decode(*words))
    recordings = verify([Recording(path, "ab"[n % 2], start=n / 2, end=n / 2 + 0.5) for n in range(40)])
    assert len(opened) == 1
    assert len(list(Take.whole(recordings[::2], 2, 16000).segments())) == 5
    assert len(opened) == 2


def test_a_stated_channel_is_read_alone(tmp_path):
    path = str(write(tmp_path / "a.wav", np.column_stack([noise(1), noise(1, 1)]), subtype="FLOAT"))
    np.testing.assert_array_equal(samples([Recording(path, channel=n) for n in (1, 0)]), [noise(1, 1), noise(1)])
    with pytest.raises(TwinvoiceError, match="no channel 2"):
        samples([Recording(path, channel=2)])


@pytest.mark.parametrize("gains", [(1, -1), (1, -0.7), (1, 1, -1, -1), (0.5, -1, 0, 1, -1, 1, -1, 1, -1, 0.2)])
def test_channels_of_opposite_polarity_add_up(tmp_path, gains):
    path = write(tmp_path / "a.wav", np.outer(noise(1), gains), subtype="FLOAT")
    np.testing.assert_allclose(samples([Recording(str(path))])[0], noise(1) * np.abs(gains).mean(), atol=1e-6)


@pytest.mark.parametrize(("start", "end"), [(1, 2.6), (2.5, None)])
def test_a_segment_past_the_end_is_named(tmp_path, start, end):
    with pytest.raises(TwinvoiceError, match=f"a.wav from {start} s: .*past the end"):
        samples([Recording(str(write(tmp_path / "a.wav", noise(2))), start=start, end=end)])
