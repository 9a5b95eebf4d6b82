import numpy as np
import pytest

from tests.helpers import noise, write
from twinvoice.corpora.audio import inspect
from twinvoice.corpora.manifest import Recording, read_manifest, write_manifest
from twinvoice.corpora.takes import Origin, Take


@pytest.mark.parametrize("skip", [0.0, 0.7])
def test_origins_lead_back_to_the_samples_of_each_segment(tmp_path, skip):
    files = {
        "a.wav": np.concatenate([np.zeros(20000), noise(2, 1), np.zeros(4000), noise(2, 2), np.zeros(9000)]),
        "b.wav": np.concatenate([noise(3, 3), np.zeros(40000), noise(5, 4)]),
    }
    for name, samples in files.items():
        write(tmp_path / name, samples, subtype="FLOAT")
    parts = [("a.wav", 0.0, None), ("b.wav", 2.0, 7.0), ("b.wav", 8.0, 10.0)]
    recordings = [inspect(Recording(str(tmp_path / name), name=name, start=a, end=b)) for name, a, b in parts]
    write_manifest(tmp_path / "manifest.json", recordings)
    assert read_manifest(tmp_path / "manifest.json") == recordings

    take = Take(tuple(recordings), 4, 2.0, 16000, skip)
    segments = list(take.segments())
    for name in files:
        (tmp_path / name).unlink()
    assert [origin.files for origin in take.origins()] == [("a.wav",), ("a.wav",), ("a.wav", "b.wav"), ("b.wav",)]
    for segment, origin in zip(segments, take.origins(), strict=True):
        first, last = round(origin.start * 16000), round(origin.end * 16000)
        assert np.corrcoef(segment[:200], files[origin.files[0]][first : first + 200])[0, 1] > 0.999
        assert np.corrcoef(segment[-200:], files[origin.files[-1]][last - 200 : last])[0, 1] > 0.999


def test_a_cut_on_the_edge_of_a_file_names_no_neighbour():
    recordings = tuple(Recording(name, name=name, seconds=2, sound_seconds=2) for name in "ab")
    assert Take(recordings, 2, 2.0, 16000).origins() == [Origin(("a",), 0, 2), Origin(("b",), 0, 2)]
