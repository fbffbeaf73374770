"""Tables of allele profiles, from chewBBACA, EnteroBase, BIGSdb and their like."""

import re
from array import array
from operator import getitem
from pathlib import Path

import numpy as np

from treefit.formats import molten
from treefit.formats.cells import Grid, Row, is_comment, open_grid
from treefit.formats.numbers import is_missing, is_number, is_value, is_zero
from treefit.formats.readers import text_format
from treefit.formats.tables import TOTALS, header_row
from treefit.formats.workbooks import is_workbook
from treefit.model.names import distinct_names
from treefit.model.profiles import Profiles
from treefit.runtime.errors import InputError
from treefit.runtime.memory import require_memory

#: A number, which chewBBACA marks `INF-` when it is new and `*` when it is local, or a hash.
_ALLELE = re.compile(
    r"(?:INF-)?(?:(\*?)0*([1-9]\d*)(?:\.0+)?|(-\d{6,}|(?=.*\d)[0-9a-fA-F]{8,}|[\w+/=]{22,}))"
)
#: chewBBACA's classes, EnteroBase's negative numbers, BIGSdb's letters and its several alleles,
#: and the partial and inexact matches of other callers.
_NO_ALLELE = re.compile(
    r"P?LNF|PLOT[35]?|LOTSC|NIPH(EM)?|A[LS]M|PAMA|0+(\.0+)?|-\d+(\.0+)?|[INSX]|\[[IS]\]|"
    r"\d+(\s*;\s*\d+)+|~\d+|\d+[?*]|new.*|\?.*|failed",
    re.IGNORECASE,
)

#: Headings of the samples' names, the likeliest first.
_NAMES = (
    r"file|name|(sample|isolate|strain|genome|assembly)( ?(name|id))?",
    r"id|barcode|uberstrain|key|accession",
)
#: Headings of numbers that are not alleles. A locus tag such as CT_001 is not one.
_OTHER = re.compile(
    r"(?!.* \d{3,}$)(.* )?(st|cgst|rst|wgst|cc|ct|id|year|month|day|age|date|lineage|"
    r"sublineage|cluster|contigs|n50|coverage|length|size)( .*)?|hc ?\d+.*|"
    r".*\b(complex|sequence) type\b.*|"
    r"clonal complex.*|.*\b(missing|called|good targets)\b.*|lin ?code.*"
)
_EXPONENT = re.compile(r"\d(\.\d+)?[eE]\+0?[0-5]")
_FRACTION = re.compile(r"[.,]0*[1-9]")
_AXIS = re.compile(r"[xyz]|(x|v|pc|dim|umap|tsne|feature|pixel|col|column|axis) ?\d+")

#: A table is recognised from this many loci or more, as judged by so many of its columns.
_FEWEST_LOCI, _JUDGED_COLUMNS = 5, 200
#: Fewer columns of whole numbers than this may be measurements, as they are beside fractions.
SURE_LOCI = 50
_ROWS_PER_CHECK = 1024
_BYTES_PER_CELL = 8


class _Locus(dict[str, int]):
    """Numbers each cell as it first appears: 0 if missing, and otherwise its allele from 1."""

    def __init__(self) -> None:
        self.alleles: dict[str, int] = {}
        #: The numbers of cells that are neither an allele nor a code for a missing one.
        self.foreign: list[int] = []

    def __missing__(self, cell: str) -> int:
        if allele := _ALLELE.fullmatch(_in_full(cell)):
            label = allele[3] or allele[1] + allele[2]
        elif _is_no_allele(_in_full(cell)):
            return self.setdefault(cell, 0)
        else:
            label = cell
            self.foreign.append(len(self.alleles) + 1)
        return self.setdefault(cell, self.alleles.setdefault(label, len(self.alleles) + 1))


def is_profiles(path: str | Path) -> bool:
    """Whether the file is a table of alleles under the names of loci. A pipe is not looked at."""
    try:
        if not is_workbook(path) and text_format(path) != "table":
            return False
        with open_grid(path) as grid:
            return suits(grid.head)
    except InputError:
        return False


def suits(head: list[Row]) -> bool:
    """Whether these rows are profiles, and no matrix, list of pairs or points."""
    headings, *rows = (row.cells for row in head[_header(head) :])
    if not rows or len(rows[0]) == 1 or rows[0][0] in headings[1:] or molten.is_headed(headings):
        return False
    shift = max(map(len, rows)) - len(headings) == 1
    # A matrix has zeros down its diagonal, whatever its rows and columns are called.
    for first in 0, 1:
        if len(rows) > 1 and all(is_zero("".join(r[k : k + 1])) for k, r in enumerate(rows, first)):
            return False
    loci, measured = 0, False
    for k in range(max(0, len(headings) - _JUDGED_COLUMNS), len(headings)):
        cells = [_in_full(cell) for row in rows for cell in row[k + shift : k + shift + 1]]
        words = _words(headings[k])
        if words and not (is_number(words) or _AXIS.fullmatch(words) or _OTHER.fullmatch(words)):
            alleles = sum(bool(_ALLELE.fullmatch(cell)) for cell in cells)
            foreign = len(cells) - alleles - sum(map(_is_no_allele, cells))
            loci += alleles > 2 * foreign
            measured = measured or any(is_number(c) and _FRACTION.search(c) for c in cells)
    names = {row[0].casefold() for row in rows}
    square = 2 * sum(heading.casefold() in names for heading in headings) > len(names)
    return loci >= (SURE_LOCI if measured else _FEWEST_LOCI) and not square


def count(path: str | Path) -> tuple[int, int]:
    """The samples and the columns after the first, in one quick pass."""
    with open_grid(path, streamed=True) as grid:
        start = _header(grid.head)
        return sum(1 for _ in grid.rows(start + 1)), len(grid.head[start].cells) - 1


def read_profiles(path: str | Path) -> Profiles:
    """A row a sample. Columns that are not loci, such as the ST or the country, are left out."""
    with open_grid(path, streamed=True) as grid:
        start = _header(grid.head)
        headings = _headings(grid, start)
        loci, codes, lines = [_Locus() for _ in headings], array("I"), []
        texts = {k: list[str]() for k in _name_columns(headings, grid.head[-1].cells[0])}
        for row in grid.rows(start + 1):
            if len(row.cells) == 1 and is_comment(row):
                continue
            if len(row.cells) > len(headings) or 0 < row.width < len(headings):
                width = max(row.width, len(row.cells))
                raise InputError(
                    f"{row.where} has {width:,} cells under {len(headings):,} headings"
                )
            cells = row.cells + [""] * (len(headings) - len(row.cells))
            codes.fromlist(list(map(getitem, loci, cells)))
            lines.append(row.line)
            for k, column in texts.items():
                column.append(cells[k])
            if not len(lines) % _ROWS_PER_CHECK:
                require_memory(_BYTES_PER_CELL * len(codes), "reading it", "keep fewer samples")
        if not lines:
            raise InputError("lists no samples")
        key = next((k for k, c in texts.items() if all(c) and len(set(c)) == len(c)), None)
        names = distinct_names(texts[next(iter(texts)) if key is None else key])
        if names[-1].lower() in TOTALS:
            raise InputError(f"the last row, {names[-1]!r}, is no sample; remove it")
        table = np.frombuffer(codes, dtype=np.uint32).reshape(len(names), -1)
        table = table.astype(np.promote_types(np.uint16, np.min_scalar_type(table.max())))
        kept = [k for k in range(len(headings)) if k not in texts]
        kept = _loci_among(kept, headings, loci, table)
        for k in (k for k in kept if loci[k].foreign):
            at = int((table[:, k] == loci[k].foreign[0]).argmax())
            raise InputError(
                f"line {lines[at]}: {names[at]!r} has {list(loci[k].alleles)[table[at, k] - 1]!r} "
                f"at {headings[k]!r}, which is no allele; write 0 for a missing one"
            )
        if not kept:
            raise InputError("has no column of alleles")
        ignored = sorted(set(range(len(headings))) - {*kept, key})
        return Profiles(
            names,
            distinct_names(headings[k] for k in kept),
            table.take(kept, axis=1),
            tuple(("", *loci[k].alleles) for k in kept),
            tuple(headings[k] for k in ignored if headings[k]),
        )


def _header(head: list[Row]) -> int:
    """The row of headings, which from R is one cell shorter than the others."""
    start = header_row(head)
    cells, above = head[start].cells, head[max(start - 1, 0)].cells
    return start - (len(above) == len(cells) - 1 and any(map(is_number, cells)))


def _headings(grid: Grid, start: int) -> list[str]:
    """R's write.table gives the column of names no heading."""
    headings, below = grid.head[start].cells, grid.head[start + 1 :]
    unheaded = below and all(max(r.width, len(r.cells)) == len(headings) + 1 for r in below)
    return (
        ["", *headings]
        if unheaded and any(len(r.cells) > len(headings) for r in below)
        else headings
    )


def _name_columns(headings: list[str], first_cell: str) -> list[int]:
    """The columns that may hold the samples' names, the likeliest first."""
    words = list(map(_words, headings))
    found = [k for pattern in _NAMES for k, word in enumerate(words) if re.fullmatch(pattern, word)]
    numbered = 0 in found or is_value(first_cell) or _OTHER.fullmatch(words[0])
    return found if found and numbered else [0, *found]


def _loci_among(
    columns: list[int], headings: list[str], loci: list[_Locus], table: np.ndarray
) -> list[int]:
    """Leave out columns of text, and those of other numbers by their heading or their place."""

    def is_text(k: int) -> bool:
        foreign = np.isin(table[:, k], loci[k].foreign).sum() if loci[k].foreign else 0
        return bool(2 * foreign > np.count_nonzero(table[:, k]))

    text = set(filter(is_text, columns))
    # Databases put all that they know of a sample before its loci.
    first = max((k for k in text if 2 * k < len(headings)), default=-1)
    return [
        k
        for k in columns
        if k > first and k not in text and headings[k] and not _OTHER.fullmatch(_words(headings[k]))
    ]


def _in_full(cell: str) -> str:
    """1200 for `1.2E+03`. Past a few digits, such a cell is a hash that has lost some."""
    return f"{float(cell):.6f}" if _EXPONENT.fullmatch(cell) else cell


def _is_no_allele(cell: str) -> bool:
    return is_missing(cell) or bool(_NO_ALLELE.fullmatch(cell))


def _words(heading: str) -> str:
    return " ".join(re.sub(r"[\W_]", " ", heading).lower().split())
