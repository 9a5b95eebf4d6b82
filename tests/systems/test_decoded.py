import pytest

from twinvoice.corpora.takes import Take
from twinvoice.systems import decoded
from twinvoice.systems.store import FeatureStore


@pytest.mark.parametrize("room", ["all", "one"])
def test_held_audio_gives_the_same_archive_and_is_not_decoded_again(corpus, settings, tmp_path, monkeypatch, room):
    take, count = corpus.speakers[0].takes["train"], len(corpus.speakers)
    if room == "one":
        monkeypatch.setattr(decoded, "MOST_SAMPLES", 1.5 * take.count * take.seconds * take.rate)
    held, segments, read = decoded.DecodedTakes(), Take.segments, []

    def export(name, takes):
        FeatureStore(corpus, 3).export(tmp_path / "a.npz", [settings.catalogue.input(name)], ["train"], takes)
        return (tmp_path / "a.npz").read_bytes()

    fresh = export("mfcc_11k_speech", None)
    export("mfcc_speech", held)
    monkeypatch.setattr(Take, "segments", lambda take: read.append(take) or segments(take))
    assert export("mfcc_11k_speech", held) == fresh
    assert len(read) == (0 if room == "all" else count - 1)
