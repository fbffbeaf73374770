"""Send a file to the reader of its format."""

from pathlib import Path
from typing import NamedTuple

from treefit.formats import binary, blocks, fasta, matrix_table, mega, nexus, phylip, phylip_matrix
from treefit.formats.recognise import ALIGNMENT_FORMATS, recognise
from treefit.formats.text import blaming, extension, open_text, peek
from treefit.model.alignment import Alignment, Alphabet
from treefit.model.matrix import DistanceMatrix, make_symmetric
from treefit.runtime.memory import require_memory


class Input(NamedTuple):
    """What a file holds, and the format that it was read in."""

    data: Alignment | DistanceMatrix
    format: str


def read_input(
    path: str | Path,
    format: str | None = None,
    alphabet: Alphabet | None = None,
    prefer_matrix: bool = False,
) -> Input:
    """Read an alignment or a distance matrix, in one pass. A NEXUS file may hold both."""
    found = read_unchecked(path, format, alphabet, prefer_matrix)
    if isinstance(found.data, DistanceMatrix) and found.format != "binary":
        with blaming(path):
            make_symmetric(found.data.values, found.data.names)
    return found


def read_unchecked(
    path: str | Path, format: str | None, alphabet: Alphabet | None, prefer_matrix: bool
) -> Input:
    """The same, with a matrix as the file gives it: maybe half empty, and maybe no distances."""
    if format == "binary" or binary.is_binary(path):
        return Input(binary.read_binary(path), "binary")
    with open_text(path) as stream:
        head, lines = peek(stream)
        name = recognise(head, format)
        if format is None and name == "fasta" and extension(path) == ".a3m":
            name = "a3m"
        if name in ALIGNMENT_FORMATS and Path(path).is_file():
            size = Path(path).stat().st_size
            require_memory(
                2 * size, "reading it", "keep its variable sites and give --constant-sites"
            )
        match name:
            case "fasta" | "a2m" | "a3m":
                return Input(*fasta.read(lines, name, alphabet))
            case "clustal" | "stockholm":
                return Input(blocks.read(lines, name, alphabet), name)
            case "nexus" | "nexus-dist":
                data = nexus.read("".join(lines), alphabet, prefer_matrix or name != "nexus")
                return Input(data, "nexus" if isinstance(data, Alignment) else "nexus-dist")
            case "mega" | "mega-dist":
                data = mega.read("".join(lines), alphabet, name != "mega")
                return Input(data, "mega" if isinstance(data, Alignment) else "mega-dist")
            case "phylip-dist":
                return Input(phylip_matrix.read(lines), name)
            case "table" | "molten":
                return Input(*matrix_table.read(lines, format and name))
            case _:
                return Input(phylip.read(lines, name, alphabet), name)
