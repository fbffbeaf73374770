"""Inputs."""

from dataclasses import dataclass
from pathlib import Path
from treefit.api.distances import distance_matrix
from treefit.formats.alignments import read_alignment
from treefit.formats.matrices import read_matrix
from treefit.formats.text import extension


@dataclass(frozen=True)
class InputOptions:
    format: str | None = None
    alphabet: str | None = None
    model: str | None = None
    gamma_shape: float | None = None
    deletion: str = "pairwise"
    min_overlap: int | None = None
    constant_sites: tuple[int, ...] | None = None
    mask: Path | None = None


def load_matrix(path, options=InputOptions()):
    if extension(path) in (".tsv", ".csv", ".tfm"):
        return read_matrix(path)
    return distance_matrix(read_alignment(path), options.model)


load_source = load_matrix
