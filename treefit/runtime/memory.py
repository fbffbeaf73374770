"""Refuse work that cannot fit in memory, before allocating for it."""

import psutil

from treefit.runtime.errors import UnsuitedError


def require_memory(size: float, work: str, way_out: str) -> None:
    """Raise unless `size` bytes fit on this machine. `way_out` says what would fit."""
    total = psutil.virtual_memory().total
    if size > total:
        raise UnsuitedError(
            f"{work} needs about {size / 1e9:,.0f} GB of memory and this machine has "
            f"{total / 1e9:,.0f} GB; {way_out}"
        )
