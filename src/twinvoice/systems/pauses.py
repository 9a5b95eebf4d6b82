"""Find the long stretches of a recording in which nobody speaks, so that the recogniser never hears them."""

from dataclasses import replace

import numpy as np

from twinvoice.corpora.manifest import Recording
from twinvoice.corpora.takes import Take
from twinvoice.features.speech import PAUSE_MARGIN, STEPS_PER_SECOND, speech_mask

_RATE = 16000
_PIECE_SECONDS = 60
_LONG = STEPS_PER_SECOND  # steps without speech that make a pause


def without_pauses(recording: Recording) -> tuple[Recording, bool]:
    """The recording with its `pauses` marked and left out of its lengths, and whether it holds any speech."""
    pieces = Take.whole([recording], _PIECE_SECONDS, min(recording.rate, _RATE))
    speech = np.concatenate([speech_mask(signal, pieces.rate) for signal in pieces.segments()])
    gaps = np.flatnonzero(np.diff(~speech, prepend=False, append=False)).reshape(-1, 2)
    long = gaps[gaps[:, 1] - gaps[:, 0] >= _LONG]
    pauses = (long + np.array([PAUSE_MARGIN, -PAUSE_MARGIN])) / len(speech) * recording.sound_seconds
    if len(pauses):
        left = recording.sound_seconds - float(np.diff(pauses).sum())
        recording = replace(recording, pauses=tuple(map(tuple, pauses.tolist())), seconds=left, sound_seconds=left)
    return recording, bool(speech.any())
