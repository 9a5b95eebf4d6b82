"""A table of text, and its Markdown, CSV, LaTeX and HTML forms. In each of them text stays text."""

import csv
import html
import io
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

MINUS = "\N{MINUS SIGN}"  # a spreadsheet takes a leading hyphen for a formula
_LATEX = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "]": "{]}", "*": "{*}", MINUS: "$-$"},
}


def number(value: float, digits: int = 1) -> str:
    return f"{round(value, digits) + 0.0:.{digits}f}".replace("-", MINUS)


def with_interval(value: float, low: float, high: float, digits: int = 1, unit: str = "") -> str:
    return f"{number(value, digits)}{unit} ({number(low, digits)} to {number(high, digits)})"


class Name(str):
    """Text that a user chose, such as a speaker's name."""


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


def _one_line(text: str) -> str:
    return " ".join(text.splitlines())


def _latex(text: str) -> str:
    return "".join(_LATEX.get(character, character) for character in _one_line(text))


def _markdown(text: str) -> str:
    return re.sub(r"([\\`*\[\]<>|&$~]|(?<![^\W_])_|_(?![^\W_]))", r"\\\1", _one_line(text))


@dataclass(frozen=True)
class Table:
    name: str
    title: str
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    corpus: str | None = None  # if it is not that of the report

    def _aligned(self, rows: list[list[str]]) -> list[list[str]]:
        widths = [max(3, *map(len, column)) for column in zip(*rows, strict=True)]
        rows = [rows[0], ["-" * width for width in widths], *rows[1:]]
        return [[cell.ljust(width) for cell, width in zip(row, widths, strict=True)] for row in rows]

    def text(self) -> str:
        """For a terminal."""
        rows = self._aligned([[_one_line(cell) for cell in row] for row in (self.header, *self.rows)])
        return "\n".join([self.title, *("  ".join(row).rstrip() for row in rows), self.caption, ""])

    def markdown(self) -> str:
        rows = [[_markdown(cell) for cell in row] for row in (self.header, ["---"] * len(self.header), *self.rows)]
        lines = [f"| {' | '.join(row)} |" for row in rows]
        return "\n".join([f"**{_markdown(self.title)}.** {_markdown(self.caption)}", "", *lines, ""])

    def csv(self, corpus: str) -> str:
        return csv_text([[*self.header, "Corpus"], *([*row, self.corpus or corpus] for row in self.rows)])

    def latex(self) -> str:
        """Needs the booktabs and adjustbox packages."""
        header, *rows = (" & ".join(map(_latex, row)) + r" \\" for row in (self.header, *self.rows))
        return "\n".join(
            [
                r"\begin{table}\centering",
                rf"\caption{{{_latex(self.title)}. {_latex(self.caption)}}}",
                r"\begin{adjustbox}{max width=\linewidth}",
                rf"\begin{{tabular}}{{{'l' * len(self.header)}}}",
                *(r"\toprule", header, r"\midrule", *rows, r"\bottomrule"),
                r"\end{tabular}\end{adjustbox}",
                "\\end{table}\n",
            ]
        )

    def html(self) -> str:
        def cell(tag: str, text: str) -> str:
            marked = re.sub(r" (\(.* to .*\))$", r" <small>\1</small>", html.escape(text))
            return f"<{tag}>{marked}</{tag}>"

        rows = (
            "".join(cell("td" if n else "th", text) for text in row) for n, row in enumerate((self.header, *self.rows))
        )
        return "<table>\n" + "".join(f"<tr>{row}</tr>\n" for row in rows) + "</table>"
