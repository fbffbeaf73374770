"""Alignments."""

from pathlib import Path
import numpy as np
from treefit.formats.text import create_text, open_text
from treefit.model.alignment import Alignment


def read_alignment(path, format=None, alphabet=None):
    from Bio import AlignIO, SeqIO

    with open_text(path) as stream:
        start = stream.read(6).upper()
    kind = {">": "fasta", "#N": "nexus", "# ": "stockholm", "CL": "clustal"}
    format = kind.get(start[0]) or kind.get(start[:2], "phylip-relaxed")
    with open_text(path) as stream:
        records = list(SeqIO.parse(stream, format))
    names = [r.id for r in records]
    if len(set(names)) < len(names):
        names = [r.description for r in records]
    codes = np.array([np.frombuffer(bytes(r.seq).upper(), np.uint8) for r in records])
    dna = np.isin(codes, list(b"ACGTN-?")).mean() > 0.9
    return Alignment(tuple(names), codes, "dna" if dna else "protein")


def write_fasta(alignment: Alignment, path: str | Path) -> None:
    with create_text(path) as stream:
        for name, row in zip(alignment.names, alignment.characters, strict=True):
            stream.write(f">{name}\n{row.tobytes().decode()}\n")
