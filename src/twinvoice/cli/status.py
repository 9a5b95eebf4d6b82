"""From whatever went wrong to a message and an exit status."""

import sys
from collections.abc import Callable

from twinvoice.errors import TwinvoiceError

ERROR = 2


def complain(error: BaseException | str) -> None:
    """One line on standard error."""
    if isinstance(error, OSError) and error.filename:
        error = f"{error.filename}: {error.strerror}"
    print("twinvoice:", *str(error).splitlines(), file=sys.stderr)


def exit_status(action: Callable[[], int | None]) -> int:
    try:
        return action() or 0
    except (TwinvoiceError, OSError) as error:
        complain(error)
    except KeyboardInterrupt:
        return 130
    except Exception:  # a fault of ours; Python's own exit code, 1, would read as a rejected claim
        import traceback

        traceback.print_exc()
    return ERROR
