"""Tables of lower and upper limits on the path lengths of named pairs."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from treefit.formats.cells import Grid, Row, is_comment
from treefit.formats.numbers import is_value
from treefit.formats.text import open_text
from treefit.model.arrays import Ints
from treefit.model.limits import Limits
from treefit.model.names import listing, respell
from treefit.runtime.errors import InputError

_SIDES = (r"(lower|low|min|minimum)\b", r"(upper|high|max|maximum)\b")


def read_limits(path: str | Path, names: Sequence[str]) -> Limits:
    """Each row has two names, a lower limit and an upper one. Either limit may be blank.

    Under a header, the limits are the columns `lower` and `upper`, in any order.
    """
    with open_text(path) as stream:
        grid = Grid(stream)
        start, ends, sides = _columns(grid.head, {name.replace(" ", "_") for name in names})
        rows = [r for r in grid.rows(start) if not is_comment(r) or r.cells[0] in names]
        if not rows:
            raise InputError("lists no limits")
        for row in rows:
            if len(row.cells) <= max(ends) or (not start and len(row.cells) > 4):
                raise InputError(f"{row.where} must have two names, a lower and an upper limit")
            if grid.spaced and len(row.cells) <= max(k for k in sides if k is not None):
                raise InputError(f"{row.where} lacks a limit; between spaces, write NA for none")
        lower, upper = (
            np.full(len(rows), np.nan) if k is None else grid.values(rows, k, k + 1).ravel()
            for k in sides
        )
        grid.numbers.finish()
        lower, upper = np.where(np.isnan(lower), 0, lower), np.where(np.isnan(upper), np.inf, upper)
        first, second = _indices([[row.cells[k] for row in rows] for k in ends], names)
        for fault, wrong in (
            ("pairs a taxon with itself", first == second),
            ("has a negative limit", (lower < 0) | (upper < 0)),
            ("has an infinite lower limit", np.isinf(lower)),
            ("has a lower limit above its upper one", lower > upper),
        ):
            if wrong.any():
                raise InputError(f"{rows[wrong.argmax()].where} {fault}")
        return Limits(first, second, lower, upper)


def _columns(head: list[Row], taxa: set[str]) -> tuple[int, list[int], list[int | None]]:
    """The row at which the pairs start, the columns of their names, and those of their limits."""
    for index, (_, cells) in enumerate(head):
        if len(cells) > 1 and cells[0].replace(" ", "_") in taxa and all(map(is_value, cells[2:])):
            break
        headings = [cell.lower().replace("_", " ") for cell in cells]
        sides = [next((k for k, h in enumerate(headings) if re.match(s, h)), None) for s in _SIDES]
        ends = [k for k, heading in enumerate(headings) if heading and k not in sides][:2]
        if sides != [None, None] and len(ends) == 2:
            return index + 1, ends, sides
    return 0, [0, 1], [2, 3]


def _indices(columns: list[list[str]], names: Sequence[str]) -> Ints:
    given = list(dict.fromkeys(name for column in columns for name in column))
    index = {name: position for position, name in enumerate(names)}
    spelling = dict(zip(given, respell(given, names), strict=True))
    if unknown := [name for name in given if spelling[name] not in index]:
        raise InputError(f"names taxa that the input lacks: {listing(unknown)}")
    return np.array([[index[spelling[name]] for name in column] for column in columns])
