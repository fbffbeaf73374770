"""From a user's file to distances."""

import logging
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from treefit.api.distances import alignment_distances
from treefit.distance.source import AlignmentDistances
from treefit.formats.readers import Input, read_input
from treefit.formats.text import blaming
from treefit.model.alignment import Alignment, Alphabet
from treefit.model.matrix import DistanceMatrix
from treefit.runtime.errors import InputError

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class InputOptions:
    """How to read a file and, if it is an alignment, how to take its distances."""

    format: str | None = None
    alphabet: Alphabet | None = None
    model: str | None = None
    gamma_shape: float | None = None
    deletion: str = "pairwise"
    min_overlap: int | None = None
    constant_sites: tuple[int, ...] | None = None
    mask: Path | None = None

    def for_alignments(self) -> dict[str, Any]:
        """The settings of `alignment_distances` that are not at their defaults."""
        chosen = (f.name for f in fields(self) if getattr(self, f.name) != f.default)
        return {name: getattr(self, name) for name in chosen if name not in ("format", "alphabet")}


DEFAULTS = InputOptions()


def load_input(path: str | Path, options: InputOptions = DEFAULTS) -> Alignment | DistanceMatrix:
    """What the file holds."""
    return open_input(path, options).data


def open_input(path: str | Path, options: InputOptions = DEFAULTS) -> Input:
    """What the file holds, with the format that was recognised."""
    with blaming(path):
        found = read_input(path, options.format, options.alphabet)
        if found.data.taxa < 2:
            raise InputError("holds one taxon, and distances need two or more")
        return found


def load_source(
    path: str | Path, options: InputOptions = DEFAULTS
) -> AlignmentDistances | DistanceMatrix:
    """The file's distances. An alignment stays packed, in O(taxa x sites) memory."""
    with blaming(path):
        return as_source(load_input(path, options), options)


def load_matrix(path: str | Path, options: InputOptions = DEFAULTS) -> DistanceMatrix:
    """The file's distances as a matrix."""
    with blaming(path):
        source = load_source(path, options)
        return source if isinstance(source, DistanceMatrix) else source.matrix()


def as_source(
    data: Alignment | DistanceMatrix, options: InputOptions
) -> AlignmentDistances | DistanceMatrix:
    """The distances under these options, with a warning for each thing the user should know."""
    source, notes = source_and_notes(data, options)
    for note in notes:
        log.warning(note)
    return source


def source_and_notes(
    data: Alignment | DistanceMatrix, options: InputOptions
) -> tuple[AlignmentDistances | DistanceMatrix, list[str]]:
    """The same, with the warnings handed back."""
    settings = options.for_alignments()
    if isinstance(data, Alignment):
        source = alignment_distances(data, **settings)
        return source, list(source.notes)
    flags = ", ".join(f"--{name.replace('_', '-')}" for name in settings)
    return data, [f"The input is a matrix already, so {flags} changes nothing."] if flags else []
