"""A distance matrix."""

from treefit.model.dataset import Dataset
from treefit.model.matrix import DistanceMatrix
from treefit.model.quality import Quality
from treefit.model.settings import Settings

_FOR_MATRICES = {"input", "format", "values", "exclude"}


def prepare(matrix: DistanceMatrix, format: str, settings: Settings) -> Dataset:
    unused = [name for name in settings.changed("reading") if name not in _FOR_MATRICES]
    flags = ", ".join(f"--{name.replace('_', '-')}" for name in unused)
    notes = (f"The input is a matrix already, so {flags} changes nothing.",) if flags else ()
    return Dataset("matrix", format, matrix, Quality.unchecked(matrix.names), notes)
