"""Decoded takes, kept from one stage of extraction for the next."""

import threading
from collections.abc import Sequence

from twinvoice.corpora.takes import Take
from twinvoice.systems.inputs import Sound

MOST_SAMPLES = 160 << 20  # nearly three hours at 16 kHz, in 670 MB


class DecodedTakes:
    """Every stage goes through the takes in one order, so when this is full it keeps the first, not the latest."""

    def __init__(self) -> None:
        self._sounds: dict[str, list[Sound]] = {}
        self._samples, self._lock = 0, threading.Lock()

    def find(self, take: Take) -> list[Sound]:
        """Its segments, or nothing."""
        return list(self._sounds.get(take.checksum, ()))

    def keep(self, take: Take, sounds: Sequence[Sound]) -> None:
        added = 0 if take.checksum in self._sounds else round(len(sounds) * take.seconds * take.rate)
        with self._lock:
            if sounds and self._samples + added <= MOST_SAMPLES:
                self._sounds[take.checksum] = [sound.without_other_rates() for sound in sounds]
                self._samples += added
