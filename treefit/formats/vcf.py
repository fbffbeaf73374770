"""VCF and BCF, through cyvcf2."""

import gzip
import shutil
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

import numpy as np
from numpy.typing import NDArray
from xopen import xopen

from treefit.formats.text import blaming, open_text
from treefit.model.alignment import Positions
from treefit.model.names import distinct_names
from treefit.model.variants import BASES, Variants
from treefit.runtime.errors import InputError
from treefit.runtime.memory import require_memory

Calls = NDArray[np.uint8]

_VCF, _BCF, _GZIP = "##fileformat=VCF", b"BCF\x02", b"\x1f\x8b"
_BITS = {case(base): 1 << k for k, base in enumerate(BASES) for case in (str.upper, str.lower)}
#: Marks a call that has a missing allele, or one that is not a base.
_UNKNOWN = 1 << len(BASES)
#: ALT's ways to say that a record has no variant.
_NO_ALLELE = {"<NON_REF>", "<*>", "<X>", "."}
_FIXED_COLUMNS = 9

#: The calls are held this many times over while they become an alignment.
_COPIES = 3
_SITES_PER_CHECK = 4096


def is_vcf(path: str | Path) -> bool:
    """Whether the file is VCF or BCF. A pipe is not looked at, since that would drain it."""
    if not Path(path).is_file():
        return False
    with suppress(InputError), open_text(path) as stream:
        if stream.read(len(_VCF)) == _VCF:
            return True
    return is_bcf(path)


def is_bcf(path: str | Path) -> bool:
    """Whether the file is BCF, compressed or not."""
    if not Path(path).is_file():
        return False
    with blaming(path), xopen(path, "rb", threads=0) as stream:
        return stream.read(len(_BCF)) == _BCF


def count(path: str | Path) -> tuple[int, int]:
    """The samples and the records, in one quick pass."""
    if is_bcf(path):
        with blaming(path), _opened(path) as reader:
            return len(reader.samples), sum(1 for _ in _records(reader))
    with open_text(path, streamed=True) as stream:
        return len(_samples(stream)), sum(1 for _ in stream)


def read_variants(path: str | Path) -> Variants:
    """The SNPs that pass their filters. Records of one site are merged into one column."""
    with blaming(path), _opened(path) as reader:
        names = distinct_names(reader.samples)
        if not names:
            raise InputError("has no samples, only sites; give a VCF with a column for each sample")
        cells, reference, skipped = bytearray(), bytearray(), Counter[str]()
        sites: dict[tuple[str, int], int] = {}
        for record in _records(reader):
            if cause := _cause_to_skip(record):
                skipped[cause] += 1
                continue
            calls = _calls(record)
            site = sites.setdefault((record.CHROM, record.POS), len(sites))
            if site < len(reference):
                span = slice(site * len(names), (site + 1) * len(names))
                earlier = np.frombuffer(cells[span], dtype=np.uint8)
                cells[span] = _merged(earlier, calls, reference[site]).tobytes()
                continue
            cells += calls.data
            reference.append(_BITS[record.REF])
            if not len(sites) % _SITES_PER_CHECK:
                require_memory(
                    _COPIES * len(cells), "holding its SNPs", "keep fewer samples or sites"
                )
        lengths = _declared_lengths(reader)
    contigs = tuple(dict.fromkeys([*lengths, *(contig for contig, _ in sites)]))
    index = {contig: k for k, contig in enumerate(contigs)}
    places = np.array([(index[contig], at) for contig, at in sites], dtype=np.int64).reshape(-1, 2)
    return Variants(
        names,
        np.frombuffer(cells, dtype=np.uint8).reshape(len(sites), len(names)),
        np.frombuffer(reference, dtype=np.uint8),
        Positions(contigs, *places.T),
        tuple(lengths.values()) if len(lengths) == len(contigs) else (),
        skipped,
    )


@contextmanager
def _opened(path: str | Path) -> Iterator[Any]:
    """htslib reads plain and gzipped files. Any other text goes through a scratch copy."""
    from cyvcf2.cyvcf2 import VCF, set_htslib_log_level

    set_htslib_log_level(0)
    with NamedTemporaryFile("w", encoding="utf-8", suffix=".vcf") as scratch:
        source = Path(path).absolute()
        if not _suits_htslib(source):
            with open_text(path, streamed=True) as stream:
                shutil.copyfileobj(stream, scratch)
            scratch.flush()
            source = Path(scratch.name)
        if not is_bcf(source):
            with open_text(source) as text:
                distinct_names(_samples(text))
        try:
            reader = VCF(str(source))
        except Exception:  # cyvcf2 raises nothing more specific.
            raise InputError("has no valid VCF header") from None
        try:
            yield reader
        finally:
            reader.close()


def _suits_htslib(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as stream:
        opening = stream.read(len(_BCF))
    if opening.startswith(_GZIP):
        with gzip.open(path) as expanded:
            opening = expanded.read(len(_BCF))
    return opening in (_BCF, _VCF.encode()[: len(_BCF)])


def _samples(lines: Iterator[str]) -> list[str]:
    """Read the header, up to the line that names the samples."""
    line = next((line for line in lines if not line.startswith("##")), "")
    if not line.startswith("#CHROM\t"):
        raise InputError("has no line that opens with #CHROM and has tabs between its headings")
    return line.rstrip("\n").split("\t")[_FIXED_COLUMNS:]


def _records(reader: Any) -> Iterator[Any]:
    number, last = 0, None
    try:
        for number, last in enumerate(reader, 1):  # noqa: B007
            yield last
    except Exception:  # cyvcf2 raises nothing more specific.
        after = f", after {last.CHROM}:{last.POS}," if last is not None else ""
        raise InputError(
            f"record {number + 1:,}{after} is damaged or cut short; it needs {_FIXED_COLUMNS} "
            f"columns and then a call for each of the {len(reader.samples):,} samples"
        ) from None


def _cause_to_skip(record: Any) -> str | None:
    if _NO_ALLELE.issuperset(record.ALT):
        return "with no variant"
    if record.REF not in _BITS or not any(allele in _BITS for allele in record.ALT):
        return "that are not SNPs"
    return "that fail their FILTER" if record.FILTER else None


def _calls(record: Any) -> Calls:
    """The bases of each sample, at any ploidy. A sample that fails its own filter has none."""
    if "GT" not in record.FORMAT:
        raise InputError(f"the record at {record.CHROM}:{record.POS} has no genotypes (GT)")
    # cyvcf2 gives -1 for a missing allele, and -2 past a sample's ploidy.
    alleles = record.genotype.array()[:, :-1]
    bases = [_BITS.get(allele, _UNKNOWN) for allele in (record.REF, *record.ALT)]
    if alleles.max() >= len(bases):
        raise InputError(f"a call at {record.CHROM}:{record.POS} has an allele that ALT lacks")
    bits = np.array([*bases, 0, _UNKNOWN], dtype=np.uint8)
    calls: Calls = np.bitwise_or.reduce(bits[np.ascontiguousarray(alleles.T)])
    calls[calls >= _UNKNOWN] = 0
    if "FT" in record.FORMAT:
        calls[~np.isin(record.format("FT"), ("PASS", ".", ""))] = 0
    return calls


def _merged(first: Calls, second: Calls, reference: int) -> Calls:
    """Where a site's alternatives have a record each, the others' carriers stand as reference."""
    both = first | second
    others = both & ~np.uint8(reference)
    several = np.bitwise_count(others) > 1
    merged = np.where(first == reference, second, np.where(second == reference, first, both))
    return np.where(several, others, merged)


def _declared_lengths(reader: Any) -> dict[str, int]:
    headers = (line.info(extra=True) for line in reader.header_iter() if line.type == "CONTIG")
    declared = {line["ID"]: line.get(b"length", b"") for line in headers}
    return {contig: int(length) for contig, length in declared.items() if length.isdigit()}
