"""Which files of a report are ours, so that a new report keeps whatever a user added to the old one."""

import shutil
from pathlib import Path

from twinvoice.errors import TwinvoiceError
from twinvoice.schema import checked
from twinvoice.storage import file_digest, read_json, write_json

INVENTORY = "files.json"


def _files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.is_symlink() or not path.is_dir())


def write_inventory(folder: Path, names: list[str]) -> None:
    """The SHA-256 of each file that twinvoice wrote, by its path in the report."""
    write_json(folder / INVENTORY, {name: file_digest(folder / name) for name in sorted(names)})


def read_inventory(folder: Path) -> dict[str, str]:
    return checked(dict[str, str], read_json(folder / INVENTORY), str(folder / INVENTORY))


def _untouched(folder: Path) -> set[Path]:
    """The files that are still as twinvoice wrote them. With no inventory, none is known to be."""
    try:
        listed = read_inventory(folder)
    except TwinvoiceError:
        return set()
    present = {path.relative_to(folder).as_posix(): path for path in _files(folder) if not path.is_symlink()}
    return {path for name, path in present.items() if name in listed and file_digest(path) == listed[name]}


def remove_outdated(folder: Path, current: list[str]) -> None:
    """Delete what an earlier run wrote here and this one did not, such as the table of a system since left out."""
    for path in _untouched(folder) - {folder / name for name in current}:
        path.unlink()


def keep_added_files(old: Path, new: Path) -> None:
    """Copy into `new` every file of `old` that is not known to be ours, unless `new` has one of its name."""
    for path in set(_files(old)) - _untouched(old):
        if not (target := new / path.relative_to(old)).exists():
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(path, target, follow_symlinks=False)
