"""Find a function or class that the user's settings name, and take a checksum of the code behind it."""

import ast
import sys
import sysconfig
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from pkgutil import resolve_name

from twinvoice.errors import TwinvoiceError
from twinvoice.locations import PACKAGE
from twinvoice.storage import digest, file_digest


def search_in(folder: Path) -> None:
    """Let the settings name modules in this folder."""
    if str(folder.resolve()) not in sys.path:
        sys.path.append(str(folder.resolve()))


def _is_users(file: Path) -> bool:
    """Whether it is source that belongs neither to Python, nor to twinvoice, nor to an installed package."""
    real = file.resolve()  # an environment may be reached through a link
    is_ours = any(real.is_relative_to(folder) for folder in (PACKAGE, Path(sysconfig.get_path("stdlib")).resolve()))
    return file.suffix == ".py" and not is_ours and {"site-packages", "dist-packages"}.isdisjoint(real.parts)


@contextmanager
def blamed(part: str) -> Iterator[None]:
    """Whatever a user's code raises becomes one line that names the part, and the user's line if there is one."""
    try:
        yield
    except (Exception, SystemExit) as error:
        frames = [frame for frame in traceback.extract_tb(error.__traceback__) if _is_users(Path(frame.filename))]
        place = f" ({Path(frames[-1].filename).name}, line {frames[-1].lineno})" if frames else ""
        kind = "" if isinstance(error, TwinvoiceError) else f"{type(error).__name__}: "
        raise TwinvoiceError(f"{part}: {kind}{' '.join(str(error).split())[:300]}{place}") from error


def find(name: str) -> Callable[..., object]:
    if "." not in name:
        raise TwinvoiceError("must be written as module.name")
    found = resolve_name(name)
    if not callable(found):
        raise TwinvoiceError("is neither a function nor a class")
    return found


def _files(name: str, roots: list[Path]) -> Iterator[Path]:
    """The source of each module on the way to a dotted name."""
    words = name.split(".")
    for root in roots:
        for count in range(1, len(words) + 1):
            stem = root.joinpath(*words[:count])
            yield from (file for file in (stem / "__init__.py", Path(f"{stem}.py")) if file.is_file())


def _imported(file: Path, roots: list[Path]) -> Iterator[Path]:
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            for alias in node.names:
                yield from _files(alias.name, roots)
        elif isinstance(node, ast.ImportFrom):
            for alias in node.names:
                name = f"{node.module}.{alias.name}" if node.module else alias.name
                yield from _files(name, [file.parents[node.level - 1]] if node.level else roots)


def checksum(name: str) -> str:
    """Of the module that holds `name`, the user's modules that it imports, and the installed packages' versions."""
    find(name)
    top = sys.modules[name.partition(".")[0]]
    homes = [Path(place).parent for place in getattr(top, "__path__", [top.__file__ or "."])]
    roots = [*homes, *(Path(folder).resolve() for folder in sys.path)]
    sources: dict[Path, str] = {}
    waiting = list(_files(name, homes))
    while waiting:
        if (file := waiting.pop()) not in sources:
            sources[file] = file_digest(file)
            if _is_users(file):
                waiting += filter(_is_users, _imported(file, roots))
    packages = sorted({path.name for root in roots for path in root.glob("*.dist-info")})
    return digest([sorted(sources.values()), packages])[:16]
