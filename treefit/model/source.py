"""Distances that are computed or looked up as they are needed."""

from typing import Protocol

from treefit.model.arrays import Floats, Ints


class DistanceSource(Protocol):
    """A matrix, a packed alignment under a model, or points."""

    @property
    def names(self) -> tuple[str, ...]: ...

    @property
    def unit(self) -> str: ...

    def block(self, rows: Ints, columns: Ints) -> Floats:
        """A new array of distances: infinity if saturated, NaN if otherwise undefined."""
