"""Points: a row of coordinates each, as delimited text or NumPy's .npy."""

import logging
import re
from itertools import islice
from pathlib import Path
from statistics import mode
from tokenize import TokenError

import numpy as np

from treefit.formats.cells import Grid, Row, is_comment
from treefit.formats.numbers import is_number, is_value
from treefit.formats.text import blaming, extension, open_text
from treefit.model.arrays import Floats
from treefit.model.names import distinct_names
from treefit.runtime.errors import InputError
from treefit.runtime.memory import require_memory

log = logging.getLogger(__name__)

_NAME_HEADING = re.compile(r"|(.*[ _.])?(id|name|label|index)|sample|sampleid|taxon|strain|point")
_BATCH = 4096


def read_points(path: str | Path) -> tuple[Floats, tuple[str, ...]]:
    """The coordinates, and the names: from a first column, or else the row numbers from 0."""
    with blaming(path):
        if extension(path) == ".npy":
            mapped = map_array(path)
            require_memory(8 * mapped.size, "holding these points", "use fewer of them")
            points, names = np.array(mapped, dtype=np.float64, order="C"), list[str]()
        else:
            with open_text(path) as stream:
                points, names = _from_text(Grid(stream))
        names = names or [str(row) for row in range(len(points))]
        if not (finite := np.isfinite(points)).all():
            row, column = np.argwhere(~finite)[0]
            raise InputError(
                f"point {names[row]!r} has no finite value for coordinate {column + 1}"
            )
        if names[-1].lower() in ("total", "totals", "sum"):
            raise InputError(f"the last row, {names[-1]!r}, is no point; remove it")
        return points, distinct_names(names)


def map_array(path: str | Path) -> Floats:
    """A .npy file of points, not yet read."""
    try:
        array: Floats = np.lib.format.open_memmap(path, mode="r")
    except (ValueError, SyntaxError, TokenError, OverflowError):
        raise InputError("is not a whole .npy file of numbers") from None
    if array.ndim not in (1, 2) or array.dtype.kind not in "fiub" or not array.size:
        raise InputError(f"must hold rows of real numbers, not {array.dtype} in {array.shape}")
    return array.reshape(len(array), -1)


def text_layout(head: list[Row]) -> tuple[int, bool, int]:
    """The row of the head at which the points start, if they have names, and their cells."""

    def is_point(cells: list[str]) -> bool:
        values = cells[len(cells) > 1 :]
        return is_number(cells[0]) or (
            bool(cells[0]) and 2 * sum(map(is_value, values)) >= len(values)
        )

    candidates = [k for k, row in enumerate(head) if is_point(row.cells) and not is_comment(row)]
    if not candidates:
        raise InputError("holds no rows of numbers")
    width = mode(len(head[k].cells) for k in reversed(candidates))
    start = next(
        k for k in candidates if 2 * len(head[k].cells) > width or is_number(head[k].cells[0])
    )
    cells, later = head[start].cells, [head[k].cells for k in candidates if k > start]
    if later and _is_heading(cells, later):
        start += 1
    above = head[start - 1].cells if start else []
    firsts = [head[k].cells[0] for k in candidates if k >= start]
    headed = len(above) == width and _NAME_HEADING.fullmatch(above[0].lower().lstrip("# "))
    unheaded = 1 < len(above) == width - 1 and not is_comment(head[start - 1])
    worded = any(not is_value(cell) or re.fullmatch(r"0\d+", cell) for cell in firsts)
    # Among decimals, one cell that is no number is a slip and not a name.
    worded &= 2 * sum(map(is_number, firsts)) <= len(firsts) or not any(
        "." in cell or "-" in cell for cell in filter(is_number, firsts)
    )
    numbered = unheaded and all(map(str.isdecimal, firsts)) and len({*firsts}) == len(firsts)
    return start, width > 1 and bool(headed or numbered or worded), width


def _is_heading(cells: list[str], later: list[list[str]]) -> bool:
    """Whether a row of numbers heads the columns: after a word like `id`, or counting from 0."""
    if _NAME_HEADING.fullmatch(cells[0].lower()):
        return True
    if not is_value(cells[0]) and all(is_number(row[0]) for row in later) and len(later) > 1:
        return not all(map(is_value, cells[1:]))
    counting = len(cells) > 1 and cells == [str(k) for k in range(len(cells))]
    if counting and not any(cell.lstrip("-").isdecimal() for row in later for cell in row):
        log.warning("the first row counts from 0, so it is taken as a header and not as a point")
        return True
    return False


def _from_text(grid: Grid) -> tuple[Floats, list[str]]:
    start, named, width = text_layout(grid.head)
    rows = (r for r in grid.rows(start) if not is_comment(r) or (named and len(r.cells) == width))
    names, parts = list[str](), []
    while batch := list(islice(rows, _BATCH)):
        for row in batch:
            if len(row.cells) != width:
                raise InputError(f"{row.where} has {len(row.cells)} cells, and others {width}")
        names += (row.cells[0] for row in batch if named)
        parts.append(grid.values(batch, named, width))
    grid.numbers.finish()
    return np.concatenate(parts), names
