"""The calls of many samples at the sites of a genome's SNPs."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from treefit.model.alignment import Alignment, Positions
from treefit.model.arrays import Bools

#: A call has one bit for each base that it holds, in this order. It is 0 if it is missing.
BASES = "ACGT"

_LETTERS = np.full(2 ** len(BASES), ord("N"), dtype=np.uint8)
_LETTERS[1 << np.arange(len(BASES))] = list(BASES.encode())


@dataclass(frozen=True, eq=False)
class Variants:
    """Only the SNPs are held, and never a genome for each sample."""

    names: tuple[str, ...]
    #: A row a site and a column a sample.
    calls: NDArray[np.uint8]
    #: The reference's base at each site, as a call.
    reference: NDArray[np.uint8]
    positions: Positions
    #: The length of each contig, or nothing if the file does not give them all.
    lengths: tuple[int, ...]
    #: The number of records that were skipped, by cause.
    skipped: Mapping[str, int]

    def of_sites(self, kept: Bools) -> "Variants":
        """Only the sites that are marked."""
        contigs, contig, place = self.positions
        positions = Positions(contigs, contig[kept], place[kept])
        return replace(
            self, calls=self.calls[kept], reference=self.reference[kept], positions=positions
        )

    def tally(self) -> tuple[int, int, int, int]:
        """How many calls are of the reference's base, of one other, of several, and missing."""
        reference = np.count_nonzero(self.calls == self.reference[:, None])
        single = np.count_nonzero(np.bitwise_count(self.calls) == 1)
        called = np.count_nonzero(self.calls)
        return (
            int(reference),
            int(single - reference),
            int(called - single),
            self.calls.size - int(called),
        )

    def alignment(self) -> Alignment:
        """The sites as DNA, with N for a call that is missing or has several bases."""
        characters = _LETTERS[np.ascontiguousarray(self.calls.T)]
        return Alignment(self.names, characters, "dna", positions=self.positions)
