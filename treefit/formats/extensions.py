"""What the end of a file's name promises."""

from pathlib import Path
from typing import Literal

from treefit.runtime.errors import InputError

COMPRESSIONS = (".gz", ".bz2", ".xz")

Content = Literal["table", "tree", "alignment", "FASTA file", "JSON file", "sketch"]

#: The extensions under which each content can be written, the usual ones first.
_WRITTEN: dict[Content, str] = {
    "table": ".tsv .csv .xlsx",
    "tree": ".nwk .nex .newick .nexus .nxs .tre .tree .phy",
    "alignment": ".fasta .nex .fa .fas .fna .faa .nexus .nxs",
    "FASTA file": ".fasta .fa .fas .fna .faa",
    "JSON file": ".json",
    "sketch": ".sketch",
}
_OTHER_FORMATS = (
    ".xls .xlsm .xlsb .ods .doc .docx .pdf .svg .png .jpg .jpeg .html .xml .phyloxml .nexml "
    ".parquet .feather .rds .npy .npz .h5 .tfm .vcf .bcf .meg .sto .phylip .yaml .yml .zip"
)
_KNOWN = {*" ".join([*_WRITTEN.values(), _OTHER_FORMATS]).split()}


def extension(path: str | Path) -> str:
    """The suffix that names the format: `.tsv` for `a.TSV.gz`."""
    path = Path(str(path).lower())
    return (path.with_suffix("") if path.suffix in COMPRESSIONS else path).suffix


def require_extension(path: str | Path | None, content: Content) -> None:
    """Refuse an output whose name promises a format in which this content is not written.

    An extension that promises nothing, such as `.txt` or `.out`, gets the usual format.
    """
    if path is None:
        return
    own, promised = _WRITTEN[content].split(), extension(path)
    if promised != (last := Path(path).suffix.lower()) and promised in (".xlsx", ".json"):
        promised += last
    elif promised in own or promised not in _KNOWN:
        return
    raise InputError(
        f"{path}: the {content} cannot be written as {promised}; "
        f"end its name in {' or '.join(own[:3])}"
    )
