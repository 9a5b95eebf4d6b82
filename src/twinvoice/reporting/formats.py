"""A table, and its terminal, Markdown, CSV and LaTeX forms. In each of them text stays text."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from twinvoice.evaluation.terms import Term
from twinvoice.reporting.cells import MINUS, Amount, Cell, Name, Words, plain, terms_in

LATEX_PACKAGES = r"\usepackage{booktabs,graphicx}"
_LATEX = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "]": "{]}", "*": "{*}", MINUS: "$-$"},
}
# Each shrinks what follows it, but only if that does not fit.
_FIT_WIDTH = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}"
_FIT_HEIGHT = r"\resizebox*{!}{\ifdim\totalheight>0.8\textheight 0.8\textheight\else\totalheight\fi}"
_WIDE = 75  # characters in a row, past which LaTeX puts each interval under its figure
_LONG = 40  # characters, past which LaTeX breaks a column's text into lines


def spreadsheet_text(cell: str) -> str:
    """An apostrophe keeps `=1+1` from being run, and a name like `007` from turning into 7."""
    return (
        f"'{cell}"
        if cell.startswith(tuple("=+-@\t\r")) or (isinstance(cell, Name) and not cell[:1].isalpha())
        else cell
    )


def csv_text(rows: Iterable[Iterable[object]]) -> str:
    out = io.StringIO()
    guarded = ([spreadsheet_text(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    csv.writer(out, lineterminator="\n").writerows(guarded)
    return out.getvalue()


def _csv_fields(cell: Cell) -> dict[str, object]:
    """By what each adds to the column's heading. A term goes by its code, as in results.csv."""
    if isinstance(cell, Amount):
        digits = max(4, cell.digits or 0)
        low, high = (round(end, digits) + 0 for end in cell.interval) if cell.interval else (None, None)
        fields = {"": round(cell.value, digits) + 0, ", low": low, ", high": high}
        return fields | {", errors": cell.errors, ", trials": cell.trials, ", unit": cell.unit.strip() or None}
    if isinstance(cell, Term):
        return {"": Name(cell.code)}
    return {"": plain(cell) if isinstance(cell, tuple) else cell}


def _csv_columns(heading: Words, cells: Sequence[Cell]) -> list[list[object]]:
    """One column of a table, with an interval's ends and the counts in columns of their own."""
    fields = [_csv_fields(cell) for cell in cells]
    endings = ("", ", low", ", high", ", errors", ", trials", ", unit")
    filled = [ending for ending in endings if not ending or any(each.get(ending) is not None for each in fields)]
    return [[plain(heading) + ending, *(each.get(ending) for each in fields)] for ending in filled]


def _one_line(cell: Cell) -> str:
    return " ".join(plain(cell).splitlines())


def _latex(cell: Cell) -> str:
    return "".join(_LATEX.get(character, character) for character in _one_line(cell))


def _latex_heading(heading: Words) -> str:
    """A line for each of its clauses, which keeps the column narrow."""
    return r"\shortstack[l]{" + _latex(heading).replace(", ", r",\\") + "}"


def _latex_stacked(cell: Cell) -> str:
    if not (isinstance(cell, Amount) and cell.interval):
        return _latex(cell)
    lines = _latex(cell.figure) + r"\\[-2pt]\footnotesize " + _latex(cell.range)
    return r"\begin{tabular}[t]{@{}l@{}}" + lines + r"\end{tabular}"


def markdown_text(cell: Cell) -> str:
    return re.sub(r"([\\`*\[\]<>|&$~]|(?<![^\W_])_|_(?![^\W_]))", r"\\\1", _one_line(cell))


def _markdown_cell(cell: Cell) -> str:
    """A system also gets the name that commands know it by."""
    if isinstance(cell, Term) and cell.kind == "system" and cell.name != cell.code:
        return f"{markdown_text(cell)} (`{cell.code}`)"
    return markdown_text(cell.text(with_count=True) if isinstance(cell, Amount) else cell)


@dataclass(frozen=True)
class Table:
    name: str
    title: str
    caption: Words
    header: Sequence[Words]
    rows: Sequence[Sequence[Cell]]
    keys: int = 1  # how many columns name a row
    original: str = ""  # the paper's table that it repeats
    topic: str = ""  # the heading that it stands under on the page
    corpus: str | None = None  # if it is not that of the report

    @property
    def full_title(self) -> str:
        return f"{self.original}: {self.title}" if self.original else self.title

    @property
    def terms(self) -> list[Term]:
        return terms_in([self.caption, *self.header, *(cell for row in self.rows for cell in row)])

    def _aligned(self, rows: list[list[str]]) -> list[list[str]]:
        widths = [max(3, *map(len, column)) for column in zip(*rows, strict=True)]
        rows = [rows[0], ["-" * width for width in widths], *rows[1:]]
        return [[cell.ljust(width) for cell, width in zip(row, widths, strict=True)] for row in rows]

    def text(self) -> str:
        """For a terminal."""
        rows = self._aligned([[_one_line(cell) for cell in row] for row in (self.header, *self.rows)])
        return "\n".join([self.full_title, *("  ".join(row).rstrip() for row in rows), plain(self.caption), ""])

    def markdown(self) -> str:
        rows = [list(map(markdown_text, self.header)), ["---"] * len(self.header)]
        rows += [list(map(_markdown_cell, row)) for row in self.rows]
        lines = [f"| {' | '.join(row)} |" for row in rows]
        return "\n".join([f"**{markdown_text(self.full_title)}.** {markdown_text(self.caption)}", "", *lines, ""])

    def csv(self, corpus: str) -> str:
        columns = [column for heading, *cells in self._columns() for column in _csv_columns(plain(heading), cells)]
        columns.append(["Our corpus", *[self.corpus or corpus] * len(self.rows)])
        return csv_text(zip(*columns, strict=True))

    def _columns(self) -> list[tuple[Cell, ...]]:
        return list(zip(self.header, *self.rows, strict=True))

    def latex(self) -> str:
        widths = [max((len(plain(cell)) for cell in cells), default=0) for _, *cells in self._columns()]
        columns = "".join("p{16em}" if width > _LONG else "l" for width in widths)
        cell = _latex_stacked if sum(widths) > _WIDE else _latex
        return "\n".join(
            [
                f"% Needs {LATEX_PACKAGES}",
                r"\begin{table}\centering",
                rf"\caption{{{_latex(self.full_title)}}}\label{{tab:{self.name}}}\smallskip",
                _FIT_HEIGHT + "{%",
                _FIT_WIDTH + "{%",
                rf"\begin{{tabular}}{{{columns}}}",
                r"\toprule",
                " & ".join(map(_latex_heading, self.header)) + r" \\",
                r"\midrule",
                *(" & ".join(map(cell, row)) + r" \\" for row in self.rows),
                r"\bottomrule",
                r"\end{tabular}}}",
                rf"\par\smallskip\parbox{{\linewidth}}{{\raggedright\footnotesize {_latex(self.caption)}}}",
                "\\end{table}\n",
            ]
        )
