"""BED files of sites to mask. BED counts from 0 and leaves the end out."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from treefit.formats.text import blaming, open_text
from treefit.model.alignment import Positions
from treefit.model.arrays import Bools
from treefit.model.names import listing
from treefit.runtime.errors import InputError

_FURTHEST = 2**62


class Interval(NamedTuple):
    """A line of a BED file."""

    start: int
    end: int
    line: int


def read_mask(path: str | Path, sites: int, positions: Positions | None = None) -> Bools:
    """Mark the columns of an alignment that lie in an interval, by their positions if given."""
    if positions is None:
        places = np.arange(1, sites + 1)
        return _marked(path, Positions(("",), np.zeros_like(places), places), sites)
    return _marked(path, positions, _FURTHEST)


def read_intervals(path: str | Path, contigs: tuple[str, ...]) -> list[list[Interval]]:
    """The intervals on each contig. Where there is only one, the file may call it anything."""
    found = dict[str, list[Interval]]()
    with open_text(path) as stream:
        for number, line in enumerate(stream, 1):
            words = line.strip().split("\t")
            words = [word.strip() for word in words] if len(words) > 2 else line.split()
            if not words or words[0].startswith("#") or words[0].split()[0] in ("track", "browser"):
                continue
            if len(words) < 3 or not all(word.isdecimal() for word in words[1:3]):
                if not found and len(words) > 2 and words[1].lower().endswith("start"):
                    continue
                raise InputError(f"line {number} is not BED, which has a name, a start and an end")
            start, end = (min(int(word[:19]), _FURTHEST) for word in words[1:3])
            if start >= end:
                raise InputError(
                    f"line {number}: {start} to {end} covers no site; "
                    "BED counts from 0 and leaves the end out"
                )
            found.setdefault(words[0], []).append(Interval(start, end, number))
        if len(contigs) == len(found) == 1:
            return list(found.values())
        if contigs == ("",) and found:
            raise InputError(
                f"has intervals on {listing(list(found))}, but an alignment has one set of "
                "columns; keep only the lines that belong to it"
            )
        if found and not found.keys() & contigs:
            raise InputError(
                f"has intervals on {listing(list(found))}, but the input's contigs are "
                f"{listing(contigs)}; give both the same names"
            )
    return [found.get(contig, []) for contig in contigs]


def _marked(path: str | Path, positions: Positions, sites: int) -> Bools:
    masked = np.zeros(len(positions.place), dtype=bool)
    for contig, intervals in enumerate(read_intervals(path, positions.contigs)):
        if not intervals:
            continue
        with blaming(path):
            if (last := max(intervals, key=lambda interval: interval.end)).end > sites:
                raise InputError(
                    f"line {last.line}: {last.end} is past the alignment's {sites} sites"
                )
        starts, ends, _ = np.sort(intervals, axis=0).T
        here = positions.contig == contig
        places = positions.place[here]
        masked[here] = np.searchsorted(starts, places) > np.searchsorted(ends, places)
    return masked
