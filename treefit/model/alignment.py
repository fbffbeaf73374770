"""Aligned sequences."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

Alphabet = Literal["dna", "protein"]


@dataclass(frozen=True, eq=False)
class Alignment:
    """One row of upper-case ASCII codes a taxon. Gaps are `-`, and DNA has T for U."""

    names: tuple[str, ...]
    characters: NDArray[np.uint8]
    alphabet: Alphabet

    @property
    def taxa(self) -> int:
        return len(self.names)

    @property
    def sites(self) -> int:
        return int(self.characters.shape[1])
