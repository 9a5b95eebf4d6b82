"""From the `corpus` settings to a checked manifest."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from twinvoice.corpora.audio import inspect
from twinvoice.corpora.layouts import find_recordings
from twinvoice.corpora.librispeech import librispeech50
from twinvoice.corpora.manifest import Recording
from twinvoice.errors import TwinvoiceError
from twinvoice.parallel import each


def locate(corpus: Mapping[str, Any], audio_folder: Path) -> list[Recording]:
    """List the corpus, downloading it or generating it into `audio_folder` if need be."""
    if corpus["name"] == "builtin":
        from twinvoice.corpora.synthetic import generate

        return generate(audio_folder, **corpus["builtin"])
    if corpus["name"] == "librispeech50":
        return librispeech50()
    return find_recordings(Path(corpus["path"]), corpus["layout"], corpus["pcm"])


def _measure(listed: Recording) -> Recording:
    found = inspect(listed)
    if listed.pcm_md5 not in ("", found.pcm_md5):
        raise TwinvoiceError(f"{listed.path}: the samples differ from those the corpus lists")
    return found


def verify(listed: list[Recording]) -> list[Recording]:
    """Decode every recording, and check that the labels are consistent."""
    sexes: dict[str, str] = {}
    for recording in listed:
        if recording.sex and sexes.setdefault(recording.speaker, recording.sex) != recording.sex:
            raise TwinvoiceError(f"{recording.path}: speaker {recording.speaker!r} is listed as both M and F")
    if len({recording.speaker for recording in listed}) < 2:
        raise TwinvoiceError(
            f"{listed[0].path}: the corpus has one speaker, {listed[0].speaker!r}; it needs two"
        )
    recordings = each(_measure, listed, "reading")
    first: dict[str, Recording] = {}
    for recording in recordings:
        other = first.setdefault(recording.pcm_md5, recording)
        if other.speaker != recording.speaker:
            raise TwinvoiceError(f"{recording.path}: the same audio as {other.path}, under another speaker")
    return [
        replace(one, sex=sexes.get(one.speaker, ""), utterance=one.utterance or one.pcm_md5)
        for one in recordings
    ]
