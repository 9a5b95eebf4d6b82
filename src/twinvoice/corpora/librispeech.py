"""librispeech50: a fixed split of LibriSpeech, read from a local copy or fetched from OpenSLR."""

import csv
import os
import tarfile
from collections.abc import Mapping
from pathlib import Path

from twinvoice.corpora.manifest import Recording
from twinvoice.errors import TwinvoiceError
from twinvoice.locations import PROJECT, cache_folder
from twinvoice.storage import replacing

SPLIT = PROJECT / "data" / "librispeech50.csv"
ARCHIVES = {
    "test-clean": (
        "https://www.openslr.org/resources/12/test-clean.tar.gz",
        "32fa31d27d2e1cad72775fee3f4849a9",
    ),
    "train-clean-5": (
        "https://www.openslr.org/resources/31/train-clean-5.tar.gz",
        "5df7d4e78065366204ca6845bb08f490",
    ),
}


def _fetch(url: str, md5: str, wanted: set[str], root: Path, subset: str) -> None:
    import pooch
    import requests

    try:
        archive = Path(pooch.retrieve(url, f"md5:{md5}", f"{subset}.tar.gz", root, progressbar=True))
    except requests.RequestException as error:
        raise TwinvoiceError(
            f"cannot download {url} ({type(error).__name__}); set TWINVOICE_LIBRISPEECH to a LibriSpeech "
            f"folder that holds {' and '.join(ARCHIVES)}"
        ) from error
    except ValueError as error:
        raise TwinvoiceError(f"{url}: the download does not have the MD5 sum {md5}") from error
    with replacing(root / subset) as scratch, tarfile.open(archive, "r|gz") as tar:
        missing = set(wanted)
        for member in tar:
            name = member.name.removeprefix("LibriSpeech/")
            if name in missing and member.isfile() and (content := tar.extractfile(member)):
                target = scratch.parent / name
                target.parent.mkdir(parents=True, exist_ok=True)
                target.write_bytes(content.read())
                missing.remove(name)
        if missing:
            raise TwinvoiceError(f"{url}: the archive lacks {min(missing)}")
    archive.unlink()


def download(paths: list[str], root: Path, archives: Mapping[str, tuple[str, str]] = ARCHIVES) -> None:
    """Bring the listed files, and no others, under `root`. A subset's folder appears only when whole."""
    from filelock import FileLock

    root.mkdir(parents=True, exist_ok=True)
    with FileLock(root / ".lock"):
        for subset, (url, md5) in archives.items():
            wanted = {path for path in paths if path.startswith(f"{subset}/")}
            if not all((root / path).is_file() for path in wanted):
                _fetch(url, md5, wanted, root, subset)


def librispeech50() -> list[Recording]:
    """The recordings of the split, each with the checksum that its samples must have."""
    with SPLIT.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    if local := os.environ.get("TWINVOICE_LIBRISPEECH"):
        root = Path(local).expanduser().resolve()
        if missing := [row["path"] for row in rows if not (root / row["path"]).is_file()]:
            raise TwinvoiceError(f"TWINVOICE_LIBRISPEECH: {root} lacks {missing[0]} ({len(missing)} files missing)")
    else:
        root = cache_folder() / "LibriSpeech"
        download([row["path"] for row in rows], root)
    return [
        Recording(str(root / row["path"]), row["speaker"], row["sex"], row["role"], pcm_md5=row["pcm_md5"])
        for row in rows
    ]
