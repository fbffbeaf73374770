"""Sample sheets, and tables of what is known about each taxon."""

import os
from collections.abc import Sequence
from pathlib import Path

from treefit.formats.cells import Grid
from treefit.formats.tables import header_row, records
from treefit.formats.text import open_text
from treefit.model.names import distinct_names, listing, respell
from treefit.runtime.errors import InputError

REQUIRED = ("sample", "input")
PATHS = ("input", "reference", "metadata", "mask")

_NO_VALUE = ("", "NA", "N/A", "#N/A", "NULL", "NaN", "-")


def read_sheet(path: str | Path) -> list[dict[str, str]]:
    """A row a sample, with keys in lower case, no blank cells, and paths made absolute."""
    with open_text(path) as stream:
        grid = Grid(stream, spaces=False)
        headers = (k for k, row in enumerate(grid.head) if {*REQUIRED} <= {*map(_key, row.cells)})
        if (start := next(headers, None)) is None:
            found = listing(grid.head[header_row(grid.head)].cells)
            raise InputError(f"needs the columns 'sample' and 'input', but has {found}")
        samples = []
        for row, cells in records(grid, start, _key, comments=True):
            if lacking := [column for column in REQUIRED if not cells[column]]:
                raise InputError(f"{row.where} has no {lacking[0]}")
            sample = {k: v for k, v in cells.items() if k in REQUIRED or (k and v not in _NO_VALUE)}
            for column in sample.keys() & PATHS:
                sample[column] = str(_located(sample[column], Path(path).absolute().parent))
            samples.append(sample)
        if not distinct_names(sample["sample"] for sample in samples):
            raise InputError("lists no samples")
        return samples


def read_metadata(path: str | Path, names: Sequence[str]) -> dict[str, dict[str, str]]:
    """For each column, the value of each taxon that has one. Taxa are spelled as in `names`.

    The column of names is the one that holds most of them.
    """
    with open_text(path) as stream:
        grid = Grid(stream, spaces=False)
        rows = [cells for _, cells in records(grid, header_row(grid.head))]
        known = set(names)
        spelled = {key: respell([row[key] for row in rows], names) for key in (rows or [{}])[0]}
        key = max(spelled, key=lambda column: len(known.intersection(spelled[column])), default="")
        if not known.intersection(spelled.get(key, ())):
            raise InputError(f"no column holds the names of the taxa, such as {names[0]!r}")
        taxa = [(name, row) for name, row in zip(spelled[key], rows, strict=True) if name in known]
        distinct_names(name for name, _ in taxa)
        return {
            column: {name: row[column] for name, row in taxa if row[column]}
            for column in spelled
            if column not in (key, "")
        }


def _key(heading: str) -> str:
    return "_".join(heading.lstrip("#").lower().replace("-", " ").split())


def _located(cell: str, folder: Path) -> Path:
    """A sheet that was typed on Windows has backslashes."""
    path = folder / os.path.expanduser(cell)  # noqa: PTH111, since Path's raises on an unknown user
    return (
        folder / cell.replace("\\", "/") if "\\" in cell and not os.access(path, os.F_OK) else path
    )
