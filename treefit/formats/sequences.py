"""What the alignment readers share."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from treefit.model.alignment import require_aligned
from treefit.runtime.errors import InputError


def code_points(row: str) -> NDArray[np.uint32]:
    """A row of text as an array."""
    return np.frombuffer(row.encode("utf-32-le"), dtype="<u4")


def with_matches(rows: Sequence[str], symbol: str = ".") -> Iterator[str]:
    """Put the first row's letter for each match symbol. If that row has any, they are gaps."""
    for row in rows:
        if symbol in row and symbol not in rows[0] and len(row) == len(rows[0]):
            points = code_points(row)
            matched = np.where(points == ord(symbol), code_points(rows[0]), points)
            yield matched.tobytes().decode("utf-32-le")
        else:
            yield row


def with_unknowns(rows: Sequence[str], gap: str, missing: str) -> list[str]:
    """Put the usual symbols for the ones that a file declares."""
    usual = {gap[:1]: "-", missing[:1]: "?"}
    table = str.maketrans({old: new for old, new in usual.items() if old not in ("", "-", "?")})
    return [row.translate(table) if table else row for row in rows]


def require_size(names: Sequence[str], lengths: Sequence[int], taxa: int, sites: int) -> None:
    """Refuse rows that are not what the header promised."""
    require_aligned(names, lengths)
    if len(names) != taxa:
        raise InputError(f"the header says {taxa:,} taxa, but there are {len(names):,}")
    if lengths and lengths[0] != sites:
        raise InputError(f"the header says {sites} sites, but {names[0]!r} has {lengths[0]}")
