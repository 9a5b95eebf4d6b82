"""A named corpus is a fixed split of public audio, read from a local copy or downloaded."""

import csv
import os
from dataclasses import dataclass, field
from pathlib import Path

from twinvoice.corpora.download import Archive, UnreachableError, download
from twinvoice.corpora.manifest import Recording
from twinvoice.corpora.segmentation import Segmentation
from twinvoice.errors import TwinvoiceError
from twinvoice.locations import PROJECT, cache_folder


@dataclass(frozen=True)
class NamedCorpus:
    """Its split is `data/<name>.csv`, with the columns path, speaker, sex, role and pcm_md5."""

    name: str
    credit: str  # one sentence
    variable: str  # of the environment, that names a local copy
    cache: str  # the download's folder in the cache
    archives: tuple[Archive, ...]
    segmentation: Segmentation = field(default_factory=Segmentation)
    caveat: str = ""  # what every table of it must say

    def _local_root(self, stated: str, paths: list[str]) -> Path:
        root = Path(stated).expanduser().absolute()
        folders = [archive.folder for archive in self.archives]
        if root.name not in folders:
            root = root.resolve()
        if root.name in folders and not (root / root.name).is_dir():
            root = root.parent.resolve()
        if missing := [path for path in paths if not (root / path).is_file()]:
            raise TwinvoiceError(f"{self.variable}: {root} lacks {missing[0]} ({len(missing)} files missing)")
        return root

    def _downloaded_root(self, paths: list[str]) -> Path:
        root = cache_folder() / self.cache
        try:
            download(paths, root, self.archives)
        except UnreachableError as error:
            folders = " and ".join(archive.folder for archive in self.archives)
            raise TwinvoiceError(f"{error}, or set {self.variable} to a folder that holds {folders}") from error
        return root

    def recordings(self) -> list[Recording]:
        """The recordings of the split, each with the checksum that its samples must have."""
        with (PROJECT / "data" / f"{self.name}.csv").open(encoding="utf-8", newline="") as file:
            rows = list(csv.DictReader(file))
        paths = [row["path"] for row in rows]
        local = os.environ.get(self.variable)
        root = self._local_root(local, paths) if local else self._downloaded_root(paths)
        return [
            Recording(str(root / path), row["speaker"], row["sex"], row["role"], name=path, pcm_md5=row["pcm_md5"])
            for path, row in zip(paths, rows, strict=True)
        ]
