"""What a file is, from its first lines."""

import re
from pathlib import Path

from treefit.formats.text import COMPRESSIONS
from treefit.runtime.errors import InputError

ALIGNMENT_FORMATS = (
    *("fasta", "a2m", "a3m", "clustal", "stockholm", "nexus", "mega"),
    *("phylip", "phylip-interleaved", "phylip-sequential", "phylip-relaxed", "paml"),
)
MATRIX_FORMATS = ("table", "molten", "phylip-dist", "nexus-dist", "mega-dist", "binary")
FORMATS = ALIGNMENT_FORMATS + MATRIX_FORMATS

_SUFFIXES = re.compile(
    r"\.(fasta|fas?|fna|faa|ffn|fsa|fst|afa|mfa|aln|a[23]m|clw|clustal|sto|stk|sth|stockholm|"
    r"phy|phylip|paml|nex|nexus|nxs|meg|mega|dist|mldist|mat|tsv|csv|tab|txt|tfm|npy)$",
    re.IGNORECASE,
)

_OPENINGS = (
    (r"#nexus\b", "nexus"),
    (r"#\s*stockholm\b", "stockholm"),
    (r"#mega", "mega"),
    (r"clustal\b[^\t,]*$|(muscle|probcons|msaprobs|kalign|biopython)\b.*alignment", "clustal"),
    (r"0*[1-9]\d*$", "phylip-dist"),
)
_OTHER_FILES = (
    (r"##fileformat=vcf", "a VCF file"),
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
    if next((line for line in head if line[0] not in "#;"), "").lstrip(" ").startswith(">"):
        return "fasta"
    numbers_follow = head[1:] and re.fullmatch(r"\s*\S+(\s+(NA|[-+.,\deE]*\d))+\s*", head[1])
    if re.fullmatch(r"\d+\s+\d+(\s+[A-Za-z]{1,2})*", first) and not numbers_follow:
        return "phylip"
    for pattern, kind in _OTHER_FILES:
        if re.match(pattern, head[0].strip(" \n"), re.IGNORECASE):
            raise InputError(f"is {kind}, not an alignment or a matrix")
    if first.startswith("@") and head[2:] and head[2].startswith("+"):
        raise InputError("holds FASTQ reads, not an alignment or a matrix")
    return "table"


def sample_name(path: str | Path) -> str:
    """The file's name less its format and compression suffixes: `OG1.2` for `OG1.2.fa.gz`."""
    path = Path(path)
    name = path.stem if path.suffix.lower() in COMPRESSIONS else path.name
    return _SUFFIXES.sub("", name) or name
