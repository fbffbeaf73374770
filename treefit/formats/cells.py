"""Rows of cells from delimited text, as programs and spreadsheets save it."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import NamedTuple

from treefit.formats.numbers import Numbers, is_number
from treefit.formats.text import HEAD_LINES, peek
from treefit.model.arrays import Floats
from treefit.runtime.errors import InputError


class Row(NamedTuple):
    """Cells without surrounding space, up to the last that is not blank."""

    line: int
    cells: list[str]

    @property
    def where(self) -> str:
        return f"line {self.line}"


class Grid:
    """A table's rows, less blank rows and blank leading columns. They can be gone through once."""

    def __init__(self, lines: Iterable[str], spaces: bool = True) -> None:
        """`spaces` says whether they may be the delimiter."""
        first_lines, lines = peek(lines)
        declared = re.fullmatch(r'"?sep=(.)"?\n?', first_lines[0])
        delimiter = declared[1] if declared else _delimiter(first_lines, spaces)
        rows = islice(_split(lines, delimiter), bool(declared), None)
        head = list(islice(rows, HEAD_LINES))
        if not head:
            raise InputError("is empty")
        filled = ([k for k, cell in enumerate(row.cells) if cell] for row in head)
        margin = min((columns[0] for columns in filled if len(columns) > 1), default=0)

        def trimmed(row: Row) -> Row:
            return row if any(row.cells[:margin]) else Row(row.line, row.cells[margin:])

        #: The first rows, from which to tell the layout.
        self.head = list(map(trimmed, head))
        self.numbers = Numbers(delimiter)
        self.spaced = delimiter == " "
        self._rest = map(trimmed, rows) if margin else rows

    def rows(self, start: int = 0) -> Iterator[Row]:
        """The rows from `head[start]` to the end of the file."""
        return chain(self.head[start:], self._rest)

    def values(self, rows: list[Row], start: int, stop: int) -> Floats:
        """The numbers in these columns of many short rows, with NaN where there is none."""
        blanks = [""] * stop
        parts = [(row.cells + blanks)[start:stop] for row in rows]
        try:
            span = rows[0].where if len(rows) == 1 else f"the table from {rows[0].where}"
            return self.numbers.parse(list(chain(*parts)), span).reshape(len(rows), stop - start)
        except InputError:
            for row, cells in zip(rows, parts, strict=True):
                self.numbers.parse(cells, row.where)
            raise


def is_comment(row: Row) -> bool:
    """Whether the row opens with `#`."""
    return row.cells[0].startswith("#")


def _delimiter(head: list[str], spaces: bool) -> str:
    """The mark that is on most lines, and of those the one that sets most numbers apart."""
    lines = [line for line in head if not line.startswith("#")] or head
    lines = [re.sub(r'"[^"]*"', "x", line).strip() for line in lines]

    def merit(mark: str) -> tuple[int, int]:
        split = [line.rstrip(mark).rpartition(mark)[2] for line in lines if mark in line]
        return len(split), sum(is_number(last.strip()) for last in split)

    best = max("\t;,|", key=merit)
    spaced, numbers = merit(" ")
    unmarked = 2 * merit(best)[0] < min(len(lines), spaced) or numbers > merit(best)[1] + 2
    return " " if spaces and unmarked else best


def _split(lines: Iterable[str], delimiter: str) -> Iterator[Row]:
    numbered = enumerate(lines, 1)

    def continuation(start: int) -> Iterator[str]:
        yield from (line for _, line in numbered)
        raise InputError(f"line {start} opens a quotation that never closes")

    for number, line in numbered:
        # The csv module would take most of a large matrix's time, so it gets only quoted lines.
        if '"' in line:
            line = line.strip().replace("\t", " ") if delimiter == " " else line
            text = chain([line], continuation(number))
            cells = next(csv.reader(text, delimiter=delimiter, skipinitialspace=True))
        else:
            cells = line.rstrip("\n").split(None if delimiter == " " else delimiter)
        if " " in line or not line.isascii() or (delimiter != "\t" and "\t" in line):
            cells = list(map(str.strip, cells))
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield Row(number, cells)
