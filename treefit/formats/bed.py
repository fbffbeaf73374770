"""BED files of alignment columns to mask."""

from pathlib import Path

import numpy as np

from treefit.formats.text import open_text
from treefit.model.arrays import Bools
from treefit.model.names import listing
from treefit.runtime.errors import InputError


def read_mask(path: str | Path, sites: int) -> Bools:
    """Mark the columns of each interval. BED counts from 0 and leaves the end out."""
    masked, chromosomes = np.zeros(sites, dtype=bool), dict[str, None]()
    with open_text(path) as stream:
        for number, line in enumerate(stream, 1):
            words = line.strip().split("\t")
            words = [word.strip() for word in words] if len(words) > 2 else line.split()
            if not words or words[0].startswith("#") or words[0].split()[0] in ("track", "browser"):
                continue
            if len(words) < 3 or not all(word.isdecimal() for word in words[1:3]):
                if not chromosomes and len(words) > 2 and words[1].lower().endswith("start"):
                    continue
                raise InputError(f"line {number} is not BED, which has a name, a start and an end")
            start, end = int(words[1]), int(words[2])
            if start >= end:
                raise InputError(
                    f"line {number}: {start} to {end} covers no site; "
                    "BED counts from 0 and leaves the end out"
                )
            if end > sites:
                raise InputError(f"line {number}: {end} is past the alignment's {sites} sites")
            masked[start:end], chromosomes[words[0]] = True, None
        if len(chromosomes) > 1:
            raise InputError(
                f"has intervals on {listing(list(chromosomes))}, but an alignment has one set of "
                "columns; keep only the lines that belong to it"
            )
    return masked
