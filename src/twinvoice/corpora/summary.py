"""The line that tells a user what was found, before any work is done on it."""

import re
from pathlib import PurePosixPath

from twinvoice.corpora.manifest import Recording, first_few

# Folders that group speakers: TIMIT's regions, AN4's sets, and the usual names of splits and sexes.
_GROUP = re.compile(r"dr\d|wave?s?|audio|(fe)?males?|(wo)?men|(an4)?(train|test|dev|eval|valid).*|an4.*", re.IGNORECASE)


def _likely_depth(recordings: list[Recording]) -> int | None:
    """The level of the speakers' folders, if those taken for speakers are named like groups of them."""
    if not all(_GROUP.fullmatch(recording.speaker) for recording in recordings):
        return None
    folders = {PurePosixPath(recording.name).parent.parts for recording in recordings}
    for depth, names in enumerate(zip(*folders, strict=False), 1):
        if not all(_GROUP.fullmatch(name) for name in names):
            return depth if depth > 1 else None
    return None


def describe(recordings: list[Recording]) -> str:
    """How many speakers the verified recordings hold, their first names, their speech and any copies."""
    names = sorted({recording.speaker for recording in recordings})
    minutes = sum(recording.seconds for recording in recordings) / 60
    files = len({recording.path for recording in recordings})
    line = f"{len(names)} speakers ({first_few(names)}), {minutes:.1f} minutes of speech in {files} files"
    if copies := [recording for recording in recordings if recording.copy_of]:
        counted = "1 copy, kept with its original" if len(copies) == 1 else f"{len(copies)} copies, kept with originals"
        line += f"; {counted} ({copies[0].listed_as} repeats {copies[0].copy_of})"
    if depth := _likely_depth(recordings):
        line += f"; these look like groups of speakers, so try corpus.speaker_depth={depth}"
    return line
