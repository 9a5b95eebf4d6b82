import struct
from functools import cache

import numpy as np
import pytest
import soundfile

from tests.corpora.media import by_ffmpeg, by_libsndfile
from tests.helpers import noise
from twinvoice.corpora.audio import inspect, read_sound
from twinvoice.corpora.decoding import decode
from twinvoice.corpora.manifest import Recording
from twinvoice.errors import TwinvoiceError

SOUND = noise(4)
MAKERS = {
    "wav": lambda: by_libsndfile(SOUND, "WAV"),
    "flac": lambda: by_libsndfile(SOUND, "FLAC"),
    "aiff": lambda: by_libsndfile(SOUND, "AIFF"),
    "sphere": lambda: by_libsndfile(SOUND, "NIST"),
    "vorbis": lambda: by_libsndfile(SOUND, "OGG"),
    "vorbis 22k": lambda: by_libsndfile(SOUND, "OGG", rate=22050),
    "lame": lambda: by_libsndfile(SOUND, "MP3"),
    "mp3": lambda: by_ffmpeg(SOUND, "mp3", "libmp3lame"),
    "mp3 streamed": lambda: by_ffmpeg(SOUND, "mp3", "libmp3lame", write_xing="0"),
    "mp3 44k stereo": lambda: by_ffmpeg(SOUND, "mp3", "libmp3lame", 44100, 2),
    "mp3 with cover": lambda: by_ffmpeg(SOUND, "mp3", "libmp3lame", picture="png"),
    "flac with cover": lambda: by_ffmpeg(SOUND, "flac", "flac", picture="png"),
    "m4a": lambda: by_ffmpeg(SOUND, "ipod", "aac"),
    "m4a in fragments": lambda: by_ffmpeg(SOUND, "mp4", "aac", movflags="empty_moov", frag_duration="1000000"),
    "alac": lambda: by_ffmpeg(SOUND, "ipod", "alac"),
    "aac": lambda: by_ffmpeg(SOUND, "adts", "aac"),
    "opus": lambda: by_ffmpeg(SOUND, "ogg", "libopus"),
    "webm": lambda: by_ffmpeg(SOUND, "webm", "libopus", cluster_time_limit="500"),
    "webm live": lambda: by_ffmpeg(SOUND, "webm", "libopus", live="1"),
    "mp4 film": lambda: by_ffmpeg(SOUND, "mp4", "aac", picture="mpeg4"),
    "mkv film": lambda: by_ffmpeg(SOUND, "matroska", "flac", picture="mpeg4"),
}


@cache
def made(kind):
    return MAKERS[kind]()


@pytest.fixture
def read(tmp_path):
    def measured(content, name="a.mp3"):
        (tmp_path / name).write_bytes(content)
        return inspect(Recording(str(tmp_path / name)))

    return measured


@pytest.mark.parametrize("kind", MAKERS)
def test_a_file_is_read_whole_whatever_its_ending(read, kind):
    for name in "a.mp3", "a.wav":
        assert read(made(kind), name).seconds == pytest.approx(4, abs=0.15)


@pytest.mark.parametrize(
    ("container", "subtype"),
    [
        *(("WAV", each) for each in ("PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE", "ULAW", "ALAW")),
        *(("FLAC", each) for each in ("PCM_16", "PCM_24")),
        *((each, "PCM_16") for each in ("AIFF", "AU", "CAF", "W64", "RF64", "NIST", "WAVEX")),
        ("NIST", "ULAW"),
    ],
)
def test_lossless_samples_are_those_of_libsndfile(tmp_path, container, subtype):
    path = tmp_path / "a"
    soundfile.write(path, noise(3).reshape(-1, 3), 16000, subtype, format=container)
    samples = np.hstack([chunk.samples for chunk in decode(str(path))])
    np.testing.assert_array_equal(samples.T, soundfile.read(path, dtype="float32")[0])


@pytest.mark.parametrize(
    "kinds",
    [
        *((kind, kind) for kind in ("mp3", "lame", "mp3 with cover", "opus", "vorbis", "wav", "flac", "aac")),
        *(("mp3", "mp3 44k stereo"), ("mp3 44k stereo", "lame"), ("lame", "mp3 with cover")),
        *(("vorbis 22k", "vorbis"), ("vorbis", "opus")),
    ],
    ids=" + ".join,
)
def test_joined_files_are_read_to_the_end_at_their_lowest_rate(read, kinds):
    lowest = min(read(made(kind)).rate for kind in kinds)
    joined = read(b"".join(map(made, kinds)))
    assert (joined.seconds, joined.rate) == (pytest.approx(8, abs=0.25), lowest)
    assert sum(map(len, read_sound([joined], 8000))) == pytest.approx(joined.sound_seconds * 8000, abs=2)


@pytest.mark.parametrize("kind", ["mp3", "flac", "wav", "opus"])
@pytest.mark.parametrize("tail", [b"TAG" + b"a" * 125, bytes(600)], ids=["tag", "padding"])
def test_what_follows_the_sound_is_no_damage(read, kind, tail):
    assert read(made(kind) + tail).pcm_md5 == read(made(kind)).pcm_md5


@pytest.mark.parametrize("size", [0, 32000, 0x7FFFF000, 0xFFFFFFFF])
def test_the_samples_of_a_wav_file_outweigh_an_unfinished_header(read, size):
    wav = made("wav")
    assert read(wav[:40] + size.to_bytes(4, "little") + wav[44:]).pcm_md5 == read(wav).pcm_md5


def test_a_long_chunk_after_the_samples_is_not_sound(read):
    assert read(made("wav") + b"LIST" + (4000).to_bytes(4, "little") + b"INFO" * 1000).seconds == 4


@pytest.mark.parametrize("count", [0, 16000, 160_000])
def test_the_samples_of_a_flac_file_outweigh_its_header(read, count):
    flac = made("flac")
    assert read(flac[:22] + count.to_bytes(4, "big") + flac[26:]).pcm_md5 == read(flac).pcm_md5


@pytest.mark.parametrize(
    "kind",
    [
        "wav",
        "flac",
        "aiff",
        "sphere",
        "mp3",
        "lame",
        "m4a",
        "m4a in fragments",
        "aac",
        "vorbis",
        "opus",
        "webm",
        "mkv film",
    ],
)
def test_a_file_that_was_cut_off_is_named(read, kind):
    for share in 0.37, 0.58, 0.81:
        with pytest.raises(TwinvoiceError, match=r"a\.mp3: damaged"):
            read(made(kind)[: int(share * len(made(kind)))])


@pytest.mark.parametrize("kind", ["flac", "mp3", "lame", "m4a", "aac", "vorbis", "opus", "webm"])
@pytest.mark.parametrize("filler", [bytes(2000), np.random.default_rng(0).bytes(2000)], ids=["zeros", "noise"])
def test_a_file_that_was_overwritten_in_the_middle_is_named(read, kind, filler):
    middle = len(made(kind)) // 2
    with pytest.raises(TwinvoiceError, match=r"a\.mp3: damaged"):
        read(made(kind)[:middle] + filler + made(kind)[middle + len(filler) :])


@pytest.mark.parametrize("kind", ["flac", "vorbis", "opus"])
def test_damage_anywhere_in_a_file_with_checksums_is_named(read, kind):
    for position in np.linspace(200, len(made(kind)) - 20, 12).astype(int):
        with pytest.raises(TwinvoiceError, match="damaged"):
            read(made(kind)[:position] + b"damage" + made(kind)[position + 6 :])


def test_cover_art_at_the_end_of_an_mp3_file_is_no_sound(read):
    item = struct.pack("<II", 30000, 2) + b"Cover\0" + np.random.default_rng(0).bytes(30000)
    header, footer = (b"APETAGEX" + struct.pack("<IIIIQ", 2000, len(item) + 32, 1, n << 28, 0) for n in (10, 8))
    tagged = made("mp3") + header + item + footer
    assert read(tagged).seconds == pytest.approx(4, abs=0.1)
    assert read(tagged + made("mp3")).seconds == pytest.approx(8, abs=0.1)


def test_a_film_without_sound_is_named(read):
    with pytest.raises(TwinvoiceError, match="no sound track"):
        read(by_ffmpeg(SOUND, "mp4", None, picture="mpeg4"), "a.mp4")


@pytest.mark.parametrize(
    "text",
    [
        "ffconcat version 1.0\nfile other.mp3\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:4\n#EXT-X-MEDIA-SEQUENCE:0\n#EXTINF:4,\nother.mp3\n#EXT-X-ENDLIST\n",
        "[playlist]\nFile1=other.mp3\n",
    ],
    ids=["concat", "hls", "pls"],
)
@pytest.mark.parametrize("name", ["list.mp3", "list.wav", "list.m3u8"])
def test_a_playlist_is_not_followed(read, text, name):
    read(made("mp3"), "other.mp3")
    with pytest.raises(TwinvoiceError, match=f"{name}: .*cannot be decoded"):
        read(text.encode(), name)


@pytest.mark.parametrize(
    ("name", "seconds"),
    [
        ("joined.mp3", 24),
        *((name, 12) for name in ("streamed.mp3", "piped.flac", "unfinished.wav", "inverted.flac")),
        *((name, 12) for name in ("memo.m4a", "browser.webm", "memo-m4a.mp3")),
    ],
)
def test_recordings_as_people_save_them(inputs, name, seconds):
    from scipy.signal import correlate

    recording = inspect(Recording(str(inputs / name)))
    assert recording.seconds == pytest.approx(seconds, abs=0.1)
    heard = np.concatenate(list(read_sound([recording], 16000)))[:192_000]
    original = np.fromfile(inputs / "unfinished.wav", "<i2", offset=44).astype(float)
    assert correlate(heard, original).max() > 0.9 * np.linalg.norm(heard) * np.linalg.norm(original)
