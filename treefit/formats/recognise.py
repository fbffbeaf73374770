"""What a file is, from its first lines."""

import re
from pathlib import Path

from treefit.formats.extensions import COMPRESSIONS
from treefit.formats.numbers import is_value
from treefit.formats.text import HEAD_LINES
from treefit.runtime.errors import InputError

ALIGNMENT_FORMATS = (
    *("fasta", "a2m", "a3m", "xmfa", "clustal", "stockholm", "nexus", "mega"),
    *("phylip", "phylip-interleaved", "phylip-sequential", "phylip-relaxed", "paml"),
)
MATRIX_FORMATS = ("table", "molten", "phylip-dist", "nexus-dist", "mega-dist", "binary")
FORMATS = (*ALIGNMENT_FORMATS, *MATRIX_FORMATS, "vcf", "bcf", "profiles")

_SUFFIXES = re.compile(
    r"\.(fasta|xmfa|fas?|fna|faa|ffn|fsa|fst|afa|mfa|aln|a[23]m|clw|clustal|sto|stk|sth|stockholm|"
    r"phy|phylip|paml|nex|nexus|nxs|meg|mega|dist|mldist|mat|tsv|csv|tab|txt|xlsx|tfm|npy|"
    r"vcf|bcf|sketch)$",
    re.IGNORECASE,
)

_OPENINGS = (
    (r"#nexus\b", "nexus"),
    (r"#\s*stockholm\b", "stockholm"),
    (r"#mega", "mega"),
    (r"clustal\b[^\t,]*$|(muscle|probcons|msaprobs|kalign|biopython)\b.*alignment", "clustal"),
    (r"(clustal\b.*)?\bt-coffee\b.*(version|cpu=|nseq=)|clustal\b.*\b(cpu|nseq)=", "clustal"),
    (r"#\s*formatversion\b", "xmfa"),
)
#: PHYLIP's programs write sites in groups of this many.
_PHYLIP_BLOCK = 10

_OTHER_FILES = (
    (r"##fileformat=vcf", "a VCF file (on a pipe, give --format vcf)"),
    (r"locus {3}", "a GenBank file"),
    (r"(\[[^]]*\]\s*)*\(([^\t]*;|\(|$)", "a tree"),
)


def recognise(head: list[str], format: str | None = None) -> str:
    """The format that was asked for, or else the one that these lines open."""
    if format is not None:
        if format.lower() not in FORMATS:
            raise InputError(f"no format is named {format!r}; choose from {', '.join(FORMATS)}")
        return format.lower()
    first = head[0].strip()
    for pattern, name in _OPENINGS:
        if re.match(pattern, first, re.IGNORECASE):
            return name
    if re.fullmatch(r"0*[1-9]\d*", first) and not _is_nameless_triangle(head):
        return "phylip-dist"
    if next((line for line in head if line[0] not in "#;"), "").lstrip(" ").startswith(">"):
        return "fasta"
    counts = re.fullmatch(r"(\d{1,18})\s+(\d{1,18})(\s+[A-Za-z]{1,2})*", first)
    if counts and not (head[1:] and _holds_distances(head[1], int(counts[1]), int(counts[2]))):
        return "phylip"
    for pattern, kind in _OTHER_FILES:
        if re.match(pattern, head[0].strip(" \n"), re.IGNORECASE):
            raise InputError(f"is {kind}, not an alignment or a matrix")
    if first.startswith("@") and head[2:] and head[2].startswith("+"):
        raise InputError("holds FASTQ reads, not an alignment or a matrix")
    return "table"


def _is_nameless_triangle(head: list[str]) -> bool:
    """Whether a whole number on the first line is a distance, and not the number of taxa."""
    rows = [line.split() for line in head]
    growing = all(len(row) == k and all(map(is_value, row)) for k, row in enumerate(rows, 1))
    # With numbers for names, a triangle that has its diagonal grows in the same way.
    with_diagonal = len({row[-1] for row in rows[1:]}) == 1 and float(rows[0][0]) >= len(rows) - 1
    named = len(rows) == HEAD_LINES or float(rows[0][0]) == len(rows) - 1
    return growing and len(rows) > 1 and not (with_diagonal and named)


def _holds_distances(line: str, taxa: int, sites: int) -> bool:
    """Whether the line under two counts has numbers, and not a row of numbered states."""
    if not re.fullmatch(r"\s*\S+(\s+(NA|[-+.,\deE]*\d))+\s*", line):
        return False
    words = line.split()[1:]
    states = "".join(words)
    whole = len(states) == sites > 1 and (taxa != sites or len(words) == 1)
    wrapped = len(words[0]) >= _PHYLIP_BLOCK
    return not (taxa > 1 and re.fullmatch(r"[\d-]+", states) and (whole or wrapped))


def sample_name(path: str | Path) -> str:
    """The file's name less its format and compression suffixes: `OG1.2` for `OG1.2.fa.gz`."""
    path = Path(path)
    name = path.stem if path.suffix.lower() in COMPRESSIONS else path.name
    return _SUFFIXES.sub("", name) or name
