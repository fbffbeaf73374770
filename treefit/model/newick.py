"""A tree as Newick text. DendroPy's writer recurses, and fails on deep trees."""

import math
import re
from collections.abc import Sequence

import numpy as np

from treefit.model.arrays import Floats, Ints
from treefit.model.traversal import Layout

# Underscores are quoted too, since the standard reads a bare one as a space.
_PLAIN = re.compile(r"[A-Za-z0-9.|/+-]+")


def quoted(name: str) -> str:
    """The name as one Newick or NEXUS token."""
    return name if _PLAIN.fullmatch(name) else "'" + name.replace("'", "''") + "'"


def label(support: float) -> str:
    """An inner node's label."""
    return "" if math.isnan(support) else f"{support:.4g}"


def write(
    names: Sequence[str], parent: Ints, length: Floats, support: Floats, layout: Layout
) -> str:
    """Each leaf comes after the brackets that open at it, and before those that close at it."""
    taxa = len(names)
    lengths = ["" if math.isnan(value) else f":{value!r}" for value in length[:-1].tolist()] + [""]
    opening = np.bincount(layout.start[taxa:], minlength=taxa).tolist()
    pieces = [
        ["(" * count, quoted(names[leaf]), lengths[leaf]]
        for count, leaf in zip(opening, layout.order.tolist(), strict=True)
    ]
    for node in range(taxa, len(parent)):
        pieces[layout.stop[node] - 1].append(f"){label(support[node])}{lengths[node]}")
    return ",".join(map("".join, pieces)) + ";"
