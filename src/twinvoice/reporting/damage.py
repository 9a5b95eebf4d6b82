"""Files that are each well formed may still not belong together."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from twinvoice.corpora.manifest import first_few
from twinvoice.errors import TwinvoiceError
from twinvoice.reporting.inventory import is_as_written, read_inventory


@contextmanager
def blaming_damage(folder: Path) -> Iterator[None]:
    """A failure to compute from an altered report names what was altered."""
    try:
        yield
    except TwinvoiceError:
        raise
    except (LookupError, ValueError, TypeError, ArithmeticError, AssertionError, RecursionError) as error:
        listed = read_inventory(folder)
        altered = [name for name in listed if not is_as_written(folder / name, listed[name])]
        cause = f"altered: {first_few(altered)}" if altered else f"{error!r:.200}"
        raise TwinvoiceError(f"{folder}: its scores and evidence do not fit together ({cause})") from error
