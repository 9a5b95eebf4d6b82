"""The folder that a sweep writes to."""

import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from twinvoice.errors import TwinvoiceError
from twinvoice.storage import read_json, write_json

_COMMAND, _LOCK = "command.json", ".lock"
_LOCK_SECONDS = 3  # the processes of a sweep that was just killed need a moment to let go


def _new_folder() -> Path:
    Path("multirun").mkdir(exist_ok=True)
    return Path("multirun", Path(tempfile.mkdtemp(prefix=time.strftime("%Y-%m-%d_%H-%M-%S_"), dir="multirun")).name)


def _refuse_foreign(folder: Path, command: list[str]) -> None:
    if (folder / _COMMAND).is_file():
        if read_json(folder / _COMMAND) != command:
            raise TwinvoiceError(f"{folder}: not empty, and from another command; a sweep needs a folder of its own")
    elif any(path.name != _LOCK for path in folder.iterdir()):
        raise TwinvoiceError(f"{folder}: not empty; a sweep needs a folder of its own")


@contextmanager
def sweep_folder(chosen: Path | None, words: Sequence[str]) -> Iterator[Path]:
    """An empty folder, or one that the same words have written to before, under whichever launcher."""
    folder = chosen or _new_folder()
    command = sorted(word for word in words if not word.lstrip("+").startswith(("hydra.", "hydra/", "launcher=")))
    folder.mkdir(parents=True, exist_ok=True)
    _refuse_foreign(folder, command)
    with ExitStack() as stack:
        try:
            stack.enter_context(FileLock(folder / _LOCK, timeout=_LOCK_SECONDS))
        except Timeout as error:
            raise TwinvoiceError(f"{folder}: another sweep is running in it") from error
        write_json(folder / _COMMAND, command)
        try:
            yield folder
        finally:
            if {path.name for path in folder.iterdir()} <= {_COMMAND, _LOCK}:  # the command was refused
                for name in _COMMAND, _LOCK:
                    (folder / name).unlink(missing_ok=True)
                with suppress(OSError):
                    if not chosen:
                        folder.rmdir()
