"""Matrices with one pair a line, as snp-dists, Mash and R write them."""

from array import array
from itertools import islice

import numpy as np

from treefit.formats.cells import Grid, Row, is_comment
from treefit.formats.numbers import is_number, is_value, is_zero
from treefit.formats.triangles import unknown_square
from treefit.model.matrix import DistanceMatrix
from treefit.runtime.errors import InputError

_DISTANCE_COLUMNS = {"distance", "dist", "d", "snps", "snp_distance", "value"}
_BATCH = 4096


def suits(head: list[Row]) -> bool:
    """Whether most rows are two names and a value, and not the rows of a tiny matrix."""
    rows = [row.cells[_numbered(head) :] for row in head if len(row.cells) > 2]
    rows = [cells for cells in rows if len(cells) > 2 and is_value(cells[2])]
    if 2 * sum(not is_value(cells[1]) for cells in rows) > len(rows):
        return True
    zero = [list(map(is_zero, row)) for row in rows[:3]]
    tiny = len(rows) in (2, 3) and all(row[k - len(rows)] for k, row in enumerate(zero))
    whole = all(len(cells) == 3 and "." not in cells[0] + cells[1] for cells in rows)
    return bool(rows) and whole and not tiny and 2 * len(rows) > len(head)


def _numbered(head: list[Row]) -> bool:
    """R and pandas put row numbers first, under a blank heading."""
    return len(head[0].cells) == 4 and not head[0].cells[0] and is_number(head[-1].cells[0])


def read(grid: Grid) -> DistanceMatrix:
    """Pairs that are not listed are unknown. The value is the third cell, unless a header says."""
    left = int(_numbered(grid.head))
    column, start = left + 2, 0
    for row in grid.head:
        if len(row.cells) > column and is_value(row.cells[column]):
            break
        named = [k for k, cell in enumerate(row.cells) if cell.lower() in _DISTANCE_COLUMNS]
        column, start = max([column, *named[-1:]]), start + 1
        if len(row.cells) > column:
            break
    index: dict[str, int] = {}
    ends, values = array("q"), [np.empty(0)]
    rows = (row for row in grid.rows(start) if len(row.cells) > 1 or not is_comment(row))
    while batch := list(islice(rows, _BATCH)):
        for row in batch:
            pair = row.cells[left : left + 2]
            if len(pair) < 2 or not all(pair):
                raise InputError(f"{row.where} does not name two taxa")
            ends.extend(index.setdefault(name, len(index)) for name in pair)
        values.append(grid.values(batch, column, column + 1).ravel())
    grid.numbers.finish(alike=True)
    names, (first, second) = list(index), np.array(ends).reshape(-1, 2).T
    given = np.concatenate(values)
    numeric = np.array([is_number(name) for name in names], dtype=bool)
    if len(first) > 1 and numeric[second].all() and not numeric[first].any():
        raise InputError("has a name and then numbers on each line; coordinates need --points")
    square, known = unknown_square(len(names)), ~np.isnan(given)
    square[first[known], second[known]] = given[known]
    for k in np.flatnonzero(known & (square[first, second] != given))[:1]:
        raise InputError(
            f"{names[first[k]]!r} to {names[second[k]]!r} is given twice, "
            f"as {given[k]:g} and {square[first[k], second[k]]:g}"
        )
    return DistanceMatrix.trusted(square, names)
