"""A named, square matrix of distances."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from treefit.model.arrays import Floats, Ints
from treefit.model.names import distinct_names


class DistanceMatrix:
    """Symmetric, non-negative distances that need not be a metric.

    An undefined pair holds infinity if it is saturated, and NaN if nothing is known of it.
    """

    def __init__(
        self, square: ArrayLike, names: Sequence[str] | None = None, unit: str = ""
    ) -> None:
        self.values: Floats = np.ascontiguousarray(square, dtype=np.float64)
        self.names = distinct_names(map(str, range(len(self.values))) if names is None else names)
        self.unit = unit

    @property
    def taxa(self) -> int:
        return len(self.names)

    def block(self, rows: Ints, columns: Ints) -> Floats:
        """The distances between two lists of taxa."""
        return self.values[np.ix_(rows, columns)]
