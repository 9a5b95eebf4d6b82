"""What a table's cell or a sentence is made of: text, terms that have a definition, and numbers."""

from collections.abc import Iterable
from dataclasses import dataclass

from twinvoice.evaluation.terms import Term

MINUS = "\N{MINUS SIGN}"
NOT_RUN = "n/a"


def number(value: float, digits: int = 1) -> str:
    return f"{round(value, digits) + 0.0:.{digits}f}".replace("-", MINUS)


def with_interval(value: float, low: float, high: float, digits: int = 1, unit: str = "") -> str:
    return f"{number(value, digits)}{unit} ({number(low, digits)} to {number(high, digits)})"


class Name(str):
    """Text that a user chose, such as a speaker's name."""


@dataclass(frozen=True)
class Amount:
    """A number, which each format lays out in its own way."""

    value: float
    digits: int | None = None  # by default, as many as it has
    interval: tuple[float, float] | None = None
    errors: int | None = None
    trials: int | None = None
    unit: str = ""  # where the column's heading cannot give it

    @property
    def figure(self) -> str:
        text = f"{self.value:g}".replace("-", MINUS) if self.digits is None else number(self.value, self.digits)
        return text + self.unit

    @property
    def range(self) -> str:
        return " to ".join(number(end, self.digits or 0) for end in self.interval or ())

    @property
    def count(self) -> str:
        return "" if self.errors is None else f"{self.errors} {'error' if self.errors == 1 else 'errors'}"

    def text(self, *, with_count: bool = False) -> str:
        details = "; ".join(filter(None, [self.range, self.count if with_count else ""]))
        return f"{self.figure} ({details})" if details else self.figure


Phrase = tuple[str | Term, ...]
Words = str | Term | Phrase
Cell = Words | Amount | None  # None where the run has no figure


def pieces(words: Words) -> Phrase:
    return words if isinstance(words, tuple) else (words,)


def joined(parts: Iterable[Words], between: str = "") -> Phrase:
    """Empty parts are left out."""
    spaced = [piece for part in parts if part for piece in (between, *pieces(part))]
    return tuple(piece for piece in spaced[1:] if piece)


def listed(parts: Iterable[Words]) -> Phrase:
    """As in "a, b and c"."""
    *first, last = parts
    return joined([joined(first, ", "), last], " and ")


def plain(cell: Cell) -> str:
    if cell is None:
        return NOT_RUN
    if isinstance(cell, Amount):
        return cell.text()
    return "".join(piece.name if isinstance(piece, Term) else piece for piece in pieces(cell))


def terms_in(cells: Iterable[Cell]) -> list[Term]:
    worded = (cell for cell in cells if isinstance(cell, Term | tuple))
    return [piece for cell in worded for piece in pieces(cell) if isinstance(piece, Term)]
