"""Look at a corpus's audio on every run, and decode it again only if a file, the settings or the code changed."""

import logging
from dataclasses import asdict
from pathlib import Path

from filelock import FileLock

from twinvoice.corpora.manifest import Recording, read_manifest, write_manifest
from twinvoice.corpora.prepare import CorpusSettings, verify
from twinvoice.corpora.summary import describe
from twinvoice.fingerprint import scoring_code
from twinvoice.parallel import each
from twinvoice.storage import digest, file_digest, write_text

MANIFEST = "manifest.json"
_log = logging.getLogger("twinvoice")


def _checksum(corpus: CorpusSettings, listed: list[Recording]) -> str:
    paths = [Path(path) for path in dict.fromkeys(recording.path for recording in listed)]
    contents = each(lambda path: path.is_file() and file_digest(path), paths)
    return digest([asdict(corpus), scoring_code(), [asdict(recording) for recording in listed], contents])


def checked_recordings(corpus: CorpusSettings, folder: Path) -> list[Recording]:
    """The verified recordings, which are also left as `MANIFEST` in `folder`, beside any generated audio."""
    manifest, stamp = folder / MANIFEST, folder / "checksum.txt"
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / ".lock"):
        earlier = read_manifest(manifest) if manifest.is_file() and stamp.is_file() else []

        def is_current(checksum: str) -> bool:
            return bool(earlier) and stamp.read_text() == f"{checksum} {file_digest(manifest)}"

        # Generated voices follow from the settings and the code, so their own manifest can stand for a new list.
        generated = corpus.name == "builtin"
        listed = earlier if generated else corpus.locate(folder / "audio")
        if not is_current(checksum := _checksum(corpus, listed)):
            write_manifest(manifest, verify(corpus.locate(folder / "audio") if generated else listed))
            if generated:
                checksum = _checksum(corpus, read_manifest(manifest))
            write_text(stamp, f"{checksum} {file_digest(manifest)}")
        recordings = read_manifest(manifest)
    _log.info(describe(recordings))
    return recordings
