"""Six people are enrolled from files, one of them recorded another way. Does that way of recording draw strangers?

Everything goes through `enroll` and `identify`, on librispeech50. Each test is 6 s, recorded like the odd one.
"""

import logging
from collections import Counter
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import soundfile

import twinvoice
from twinvoice.corpora import librispeech
from twinvoice.corpora.conditions import CONDITIONS
from twinvoice.corpora.manifest import TEST, TRAIN
from twinvoice.corpora.prepare import verify
from twinvoice.corpora.segmentation import Segmentation, segment
from twinvoice.parallel import each

ODD_WAYS = ("telephone", "gsm", "mp3_24k", "opus_12k", "noise_10db", "clatter_10db", "reverberation", "pauses")
SIZE, TESTS = 6, 2  # people in a group, and segments of each of the 50


def _write(folder: Path, take, condition: str | None, most: int | None = None) -> list[Path]:
    folder.mkdir(parents=True)
    signals = CONDITIONS[condition].segments(take) if condition else take.segments()
    paths = [folder / f"{number}.wav" for number in range(most or take.count)]
    for path, signal in zip(paths, signals, strict=False):
        soundfile.write(path, signal / np.abs(signal).max() / 2, take.rate)
    return paths


def _answer(model: twinvoice.Recognizer, test: tuple[str, Path]) -> str:
    speaker, answer = test[0], model.identify(test[1]).speaker
    if speaker not in model.speakers:
        return "accepted" if answer else "kept out"
    return "named" if answer == speaker else "misnamed" if answer else "rejected"


def main(seed: int, role: str = TEST, ways: tuple[str, ...] = ODD_WAYS, groups: int = 8) -> None:
    logging.getLogger("twinvoice").setLevel(logging.WARNING)
    speakers = segment(verify(librispeech.CORPUS.recordings()), Segmentation()).speakers
    order = np.random.default_rng(seed).permutation(len(speakers))
    print(f"{groups} groups of {SIZE} speakers of librispeech50. Percent.\n")
    print("| The odd one's recordings | Strangers accepted | In the worst group | Named rightly | Wrong name |")
    print("| --- | --- | --- | --- | --- |")
    for way in ways:
        with TemporaryDirectory() as scratch:
            root, counts = Path(scratch), []
            tests = [(s.name, path) for s in speakers for path in _write(root / s.name, s.takes[role], way, TESTS)]
            for number, group in enumerate(order[: groups * SIZE].reshape(groups, SIZE)):
                for place, speaker in enumerate(speakers[index] for index in group):
                    _write(root / f"group{number}" / speaker.name, speaker.takes[TRAIN], None if place else way)
                counts.append(Counter(each(partial(_answer, twinvoice.enroll(root / f"group{number}")), tests)))
        accepted = [100 * count["accepted"] / (count["accepted"] + count["kept out"]) for count in counts]
        named, misnamed = (100 * sum(c[key] for c in counts) / (groups * SIZE * TESTS) for key in ("named", "misnamed"))
        print(f"| {way} | {np.mean(accepted):.1f} | {max(accepted):.1f} | {named:.1f} | {misnamed:.1f} |", flush=True)
