"""FASTA, A2M, A3M and XMFA, through Biopython."""

from collections.abc import Iterable, Iterator
from itertools import chain
from string import ascii_lowercase

from treefit.formats import xmfa
from treefit.formats.sequences import code_points, with_matches
from treefit.model.alignment import Alignment, Alphabet
from treefit.model.names import names_from_titles

_NO_INSERTS = str.maketrans("", "", ascii_lowercase + ".")

#: Rows in which HH-suite keeps structure, not sequence.
_ANNOTATIONS = {"ss_pred", "ss_conf", "ss_dssp", "sa_dssp", "aa_dssp", "aa_pred"}


def read(lines: Iterable[str], format: str, alphabet: Alphabet | None) -> tuple[Alignment, str]:
    """The alignment, and its format: rows that line up only without lower case are A3M."""
    lines = iter(lines)
    preamble = list[str]()
    for line in lines:
        preamble.append(line)
        if line.lstrip().startswith(">"):
            break
    titles, rows = records(chain(preamble[-1:], lines))
    if format == "xmfa" or (any("=" in row for row in rows) and xmfa.suits(titles)):
        return xmfa.joined(preamble, titles, rows, alphabet), "xmfa"
    if format == "a3m" or (len(set(map(len, rows))) > 1 and _only_inserts_differ(rows)):
        rows, format = [row.translate(_NO_INSERTS) for row in rows], "a3m"
    sequences = with_matches(rows) if format == "fasta" and _dots_match(rows) else _drain(rows)
    return Alignment.from_sequences(names_from_titles(titles), sequences, alphabet), format


def records(lines: Iterable[str]) -> tuple[list[str], list[str]]:
    """The headers and the sequences, aligned or not."""
    from Bio.SeqIO.FastaIO import SimpleFastaParser

    titles, rows = [], []
    for title, row in SimpleFastaParser(line.lstrip() or "\n" for line in lines if line[0] != ";"):
        if "".join(title.split()[:1]) not in _ANNOTATIONS:
            titles.append(title)
            rows.append(row.replace("\t", ""))
    return titles, rows


def _only_inserts_differ(rows: list[str]) -> bool:
    matched = {len(row.translate(_NO_INSERTS)) for row in rows}
    return len(matched) == 1 and all(row != row.lower() for row in rows)


def _dots_match(rows: list[str]) -> bool:
    """Editors that write dots for the first row's letters never spell one of them out."""
    if not any("." in row for row in rows) or len(set(map(len, rows))) > 1:
        return False
    first = code_points(rows[0])
    letters = (first >= ord("A")) & (first != ord("N")) & (first != ord("X"))
    return not any((letters & (code_points(row) == first)).any() for row in rows[1:])


def _drain(rows: list[str]) -> Iterator[str]:
    """Let go of each row as it is used, so that a large file is not held twice."""
    rows.reverse()
    while rows:
        yield rows.pop()
