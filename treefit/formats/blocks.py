"""Clustal and Stockholm, through Biopython. Both give a name and some sites on each line."""

import io
from collections import Counter
from collections.abc import Iterable
from itertools import groupby

from treefit.model.alignment import Alignment, Alphabet, require_aligned
from treefit.model.names import distinct_names
from treefit.runtime.errors import InputError


def read(lines: Iterable[str], format: str, alphabet: Alphabet | None) -> Alignment:
    """Read a file of one alignment."""
    from Bio import AlignIO

    header, *rest = "".join(lines).strip().split("\n")
    # Markup and conservation lines go: Biopython is strict about them, and they are not needed.
    markup = "#" if format == "stockholm" else " \t"
    body = [line.rstrip() for line in rest if not line.strip() or line[0] not in markup]
    if header.strip() in map(str.strip, rest):
        raise InputError("holds several alignments; give one a file")
    _check_rows(body)
    header = "# STOCKHOLM 1.0" if format == "stockholm" else "CLUSTAL\n"
    try:
        records = AlignIO.read(io.StringIO("\n".join([header, *body, ""])), format)
    except (ValueError, AssertionError, IndexError) as error:
        cause = " ".join(str(error).split())[:100]
        raise InputError(f"is not valid {format.title()}: {cause}") from None
    return Alignment.from_biopython(records, alphabet)


def _check_rows(body: list[str]) -> None:
    """Name the row at fault, which Biopython does not, and keep it from joining namesakes."""
    lengths = Counter[str]()
    for _, block in groupby(body, bool):
        rows = [words for words in map(str.split, block) if len(words) > 1]
        for name, words in zip(distinct_names(words[0] for words in rows), rows, strict=True):
            lengths[name] += len(words[1])
    if not lengths:  # On a Clustal header alone, Biopython never returns.
        raise InputError("holds no sequences")
    require_aligned(list(lengths), list(lengths.values()))
