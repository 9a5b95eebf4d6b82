"""Which files of a report are ours, so that a new report keeps whatever a user added to the old one."""

import base64
import hashlib
import logging
import shutil
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path

from twinvoice.errors import TwinvoiceError
from twinvoice.evaluation.scores import INDEX, read_index
from twinvoice.schema import checked
from twinvoice.storage import file_digest, read_json, write_json

INVENTORY = "files.json"
_EDITABLE = ("tables/", "figures/")  # a change to any other file of ours is DVC's, or damage


def write_inventory(folder: Path, names: Iterable[str]) -> None:
    """The SHA-256 of each file that twinvoice wrote, by its path in the report."""
    write_json(folder / INVENTORY, {name: file_digest(folder / name) for name in sorted(names)})


def read_inventory(folder: Path) -> dict[str, str]:
    listed = checked(dict[str, str], read_json(folder / INVENTORY), str(folder / INVENTORY))
    for name in listed:
        if Path(name).anchor or ".." in Path(name).parts:
            raise TwinvoiceError(f"{folder / INVENTORY}: {name!r} is not inside the report")
    return listed


def _content(path: Path) -> bytes:
    return path.read_bytes() if path.is_file() else b""


def is_as_written(path: Path, checksum: str) -> bool:
    """Git may have given a text file other line endings."""
    content = _content(path)
    return any(hashlib.sha256(form).hexdigest() == checksum for form in (content, content.replace(b"\r\n", b"\n")))


def _files(folder: Path) -> list[str]:
    paths = (path for path in folder.rglob("*") if path.is_symlink() or not path.is_dir())
    return sorted(path.relative_to(folder).as_posix() for path in paths)


def _indexed_scores(folder: Path) -> Iterator[str]:
    for index in folder.glob(f"scores/*/{INDEX}"):
        with suppress(TwinvoiceError):
            yield from (f"scores/{index.parent.name}/{name}" for name in (INDEX, *read_index(index.parent)))


def _recognised(folder: Path) -> Iterator[str]:
    """With no inventory, our tables are those in tables.md, and our figures those on the page."""
    tables, page = _content(folder / "tables.md"), _content(folder / "index.html")
    for path in folder.glob("tables/*.md"):
        if _content(path).startswith(b"**") and _content(path) in tables:
            yield from (f"tables/{path.stem}.{suffix}" for suffix in ("md", "csv", "tex"))
    for path in folder.glob("figures/*.png"):
        if b'base64,%s"' % base64.b64encode(_content(path)) in page:
            yield from (f"figures/{path.stem}.{suffix}" for suffix in ("png", "pdf"))


def _sort_files(folder: Path, current: Collection[str]) -> tuple[set[str], set[str]]:
    """The files that are ours to replace or delete, and a user's files that must give up a name of ours."""
    present = set(_files(folder))
    try:
        listed = read_inventory(folder)
    except TwinvoiceError:
        listed = {}
    if listed:
        ours = {name for name in listed if not name.startswith(_EDITABLE) or is_as_written(folder / name, listed[name])}
    else:
        ours = set(_recognised(folder))
        if (folder / "scores").is_dir():
            ours |= {name for name in current if not name.startswith(_EDITABLE)}
    # Earlier stages write scores and evidence, after the inventory of the last run.
    ours |= {INVENTORY, *_indexed_scores(folder), *(name for name in current if name.startswith("evidence/"))}
    return present & ours, (present - ours) & {*listed, *current}


def _aside(name: str, taken: Collection[str]) -> str:
    """A free name for a user's file, such as tables/headline.kept.tex."""
    path = Path(name)
    marks = ("kept" if number == 1 else f"kept{number}" for number in count(1))
    names = (path.with_name(f"{path.stem}.{mark}{path.suffix}").as_posix() for mark in marks)
    free = next(each for each in names if each not in taken)
    logging.getLogger("twinvoice").info(f"{name} is not as twinvoice wrote it, so it is kept as {free}")
    return free


def make_room(folder: Path, current: Collection[str]) -> None:
    """Before `current` is written: delete what only an earlier run wrote, and move a user's files out of the way."""
    ours, in_the_way = _sort_files(folder, current)
    for name in sorted(in_the_way):
        (folder / name).rename(folder / _aside(name, _files(folder)))
    for name in ours - {INVENTORY, *current}:
        (folder / name).unlink()


def keep_added_files(old: Path, new: Path) -> None:
    """Copy into `new` every file of `old` that is not ours, and every empty folder."""
    present, current = _files(old), _files(new)
    ours, in_the_way = _sort_files(old, current)
    for name in sorted(set(present) - ours):
        target = new / name
        if name in in_the_way or target.is_dir():
            target = new / _aside(name, {*present, *current})
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(old / name, target, follow_symlinks=False)
    for path in old.rglob("*"):
        if path.is_dir() and not path.is_symlink() and not any(path.iterdir()):
            (new / path.relative_to(old)).mkdir(parents=True, exist_ok=True)
