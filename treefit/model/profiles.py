"""Allele profiles, as from core-genome MLST."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Profiles:
    """The allele that each taxon has at each locus."""

    names: tuple[str, ...]
    loci: tuple[str, ...]
    #: A row a taxon and a column a locus. Each locus numbers its alleles from 1, and 0 is missing.
    alleles: NDArray[np.unsignedinteger]
    #: For each locus, what the file calls the allele of each number.
    labels: tuple[tuple[str, ...], ...]
    #: Headings of the file's columns that are not loci.
    ignored: tuple[str, ...] = ()
