"""Conditions: which speech is used, and what is done to it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from twinvoice.corpora import channels
from twinvoice.corpora.audio import level
from twinvoice.corpora.manifest import CROSS, DEV, TEST, TRAIN
from twinvoice.corpora.takes import Take

Change = Callable[[np.ndarray, int, np.random.Generator], np.ndarray]
TALKERS = 6  # in babble


@dataclass(frozen=True)
class Condition:
    role: str
    change: Change | None = None
    babble_db: float | None = None  # how far below the speech other speakers talk

    @property
    def is_changed(self) -> bool:
        return self.change is not None or self.babble_db is not None

    def segments(self, take: Take, others: Sequence[Take] = ()) -> Iterator[np.ndarray]:
        """The first segment of each of the `others` makes the babble."""
        rng = np.random.default_rng(int(take.checksum[:16], 16))
        talkers = [next(other.segments()) for other in others]
        for signal in take.segments():
            if self.babble_db is not None:
                signal = level(channels.babble(signal, talkers, rng, self.babble_db))
            yield level(self.change(signal, take.rate, rng)) if self.change else signal


CONDITIONS = {
    TRAIN: Condition(TRAIN),
    "matched": Condition(TEST),
    "cross_chapter": Condition(CROSS),
    "development": Condition(DEV),
    "telephone": Condition(TEST, channels.telephone),
    **{f"noise_{snr}db": Condition(TEST, partial(channels.white_noise, snr_db=snr)) for snr in (20, 10, 0)},
    **{f"short_{seconds}s": Condition(TEST, partial(channels.shorten, seconds=seconds)) for seconds in (3, 1)},
    "gsm": Condition(TEST, channels.gsm),
    "cross_chapter_gsm": Condition(CROSS, channels.gsm),
    "mp3_24k": Condition(TEST, partial(channels.encode, codec="libmp3lame", bits=24_000)),
    "opus_12k": Condition(TEST, partial(channels.encode, codec="libopus", bits=12_000)),
    "babble_10db": Condition(TEST, babble_db=10),
    "clatter_10db": Condition(TEST, partial(channels.clatter, snr_db=10)),
    "reverberation": Condition(TEST, partial(channels.reverberate, seconds=0.5)),
    "pauses": Condition(TEST, partial(channels.pause, seconds=12)),
}
