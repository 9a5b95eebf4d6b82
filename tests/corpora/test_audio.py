import numpy as np
import pytest

from tests.helpers import noise, write
from twinvoice.corpora import audio, decoding, spans
from twinvoice.corpora.manifest import Pcm, Recording
from twinvoice.corpora.takes import Take
from twinvoice.errors import TwinvoiceError


def heard(path, seconds=100, **fields):
    return list(Take.whole([audio.inspect(Recording(str(path), **fields))], seconds, 16000).segments())


def chord(rate):
    t = np.arange(2 * rate) / rate
    return sum(0.2 * np.sin(2 * np.pi * hertz * t) for hertz in (310, 1170, 2890))


@pytest.mark.parametrize(
    ("name", "rate", "options"),
    [
        *[("a.wav", rate, {}) for rate in (8000, 11025, 22050, 44100, 48000)],
        *[("a.wav", 16000, {"subtype": subtype}) for subtype in ("PCM_U8", "PCM_24", "FLOAT", "ULAW")],
        *[(f"a.{suffix}", 44100, {}) for suffix in ("flac", "ogg", "mp3")],
        ("sphère 1.WAV", 16000, {"format": "NIST"}),
    ],
)
def test_every_format_gives_the_same_sound(tmp_path, name, rate, options):
    (sound,) = heard(write(tmp_path / name, chord(rate), rate, **options))
    assert len(sound) == 32000
    assert np.corrcoef(sound, chord(16000))[0, 1] > 0.995


@pytest.mark.parametrize(
    "change",
    [
        lambda x: x / 10,
        lambda x: x * 32768,
        lambda x: x + 0.3,
        lambda x: np.column_stack([x, x]),
        lambda x: np.column_stack([0 * x, x]),
        lambda x: np.concatenate([np.zeros(30000), x[:9000], np.zeros(50000), x[9000:], np.zeros(900)]),
        lambda x: np.concatenate([x[:9000], np.zeros(50000), x[9000:]]) + 0.3,
    ],
)
def test_level_offset_channels_and_digital_silence_change_nothing(tmp_path, change):
    clean, changed = (
        write(tmp_path / f"{n}.wav", x, subtype="FLOAT") for n, x in enumerate([noise(2), change(noise(2))])
    )
    np.testing.assert_allclose(heard(changed), heard(clean), atol=1e-5)


@pytest.mark.parametrize(("order", "dtype"), [("little", "<i2"), ("big", ">i2")])
def test_headerless_samples_follow_the_stated_layout(tmp_path, order, dtype):
    samples = (noise(1) * 32768).astype(np.int16)
    (tmp_path / "a.WAV").write_bytes(b"h" * 21 + samples.astype(dtype).tobytes())
    expected = heard(write(tmp_path / "b.wav", samples))
    np.testing.assert_array_equal(heard(tmp_path / "a.WAV", pcm=Pcm(16000, 21, order)), expected)


def test_segments_of_a_long_file_join_up_across_blocks(tmp_path, monkeypatch):
    monkeypatch.setattr(spans, "BLOCK_SAMPLES", 7001)
    path = write(tmp_path / "a.wav", noise(6), subtype="FLOAT")
    for got, expected in zip(heard(path, 2), np.split(noise(6), 3), strict=True):
        assert np.corrcoef(got, expected)[0, 1] > 0.999
    (late,) = Take((audio.inspect(Recording(str(path))),), 1, 2.0, 16000, skip=3.0).segments()
    assert np.corrcoef(late, noise(6)[48000:80000])[0, 1] > 0.999


SHORTEN = b"NIST_1A\n   1024\nchannel_count -i 1\nsample_rate -i 16000\nsample_n_bytes -i 2\nsample_count -i 99\n"
SHORTEN = (SHORTEN + b"sample_coding -s26 pcm,embedded-shorten-v2.00\nend_head\n").ljust(1024) + b"ajkg" * 99


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "no such file"),
        (b"", "empty"),
        (b"\0\0\0\x20ftypM4A " + bytes(300), "cannot be decoded"),
        (SHORTEN, "cannot be decoded"),
        (np.zeros(0), "no samples"),
        (np.zeros(16000), "only silence"),
        (np.full(16000, 0.2), "only silence"),
        (noise(0.01), "too short"),
        (np.append(noise(1), np.nan), "NaN"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unusable_audio_is_named(tmp_path, content, cause):
    path = tmp_path / "bad.wav"
    if isinstance(content, bytes):
        path.write_bytes(content)
    elif content is not None:
        write(path, content, subtype="FLOAT")
    with pytest.raises(TwinvoiceError, match=f"bad.wav: .*{cause}"):
        heard(path)


def test_a_file_past_the_limit_is_refused_before_it_is_read(tmp_path, monkeypatch):
    with (path := tmp_path / "long.raw").open("wb") as file:
        file.truncate(2 * 8000 * 3600 * 5)
    monkeypatch.delattr(decoding, "_as_floats")
    with pytest.raises(TwinvoiceError, match="limit of 4 hours"):
        heard(path, pcm=Pcm(8000))


def test_a_compressed_file_is_stopped_at_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(spans, "MAX_HOURS", 1 / 3600)
    with pytest.raises(TwinvoiceError, match="longer than the limit"):
        heard(write(tmp_path / "long.flac", noise(2)))
