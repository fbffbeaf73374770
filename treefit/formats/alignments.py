"""Reading and writing alignments."""

from pathlib import Path

from treefit.formats.extensions import require_extension
from treefit.formats.readers import read_input
from treefit.formats.text import blaming, create_text
from treefit.model.alignment import Alignment, Alphabet
from treefit.runtime.errors import InputError


def read_alignment(
    path: str | Path, format: str | None = None, alphabet: Alphabet | None = None
) -> Alignment:
    """Read FASTA, PHYLIP, NEXUS, Clustal, Stockholm, A2M, A3M or MEGA, compressed or not."""
    with blaming(path):
        data = read_input(path, format, alphabet).data
        if not isinstance(data, Alignment):
            raise InputError("is a distance matrix, not an alignment")
        return data


def write_fasta(alignment: Alignment, path: str | Path) -> None:
    """Write FASTA, a line a sequence."""
    require_extension(path, "alignment")
    with create_text(path) as stream:
        for name, row in zip(alignment.names, alignment.characters, strict=True):
            stream.write(f">{name}\n{row.tobytes().decode()}\n")
