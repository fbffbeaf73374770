"""Aligned sequences."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from string import ascii_uppercase
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from treefit.model.arrays import Ints
from treefit.model.names import distinct_names, names_from_titles
from treefit.runtime.errors import InputError

Alphabet = Literal["dna", "protein"]

#: The states in the order of their codes. Purines come first, so that one bit marks them.
STATES = {"dna": "AGCT", "protein": "ARNDCQEGHILKMFPSTWYV"}

_ALLOWED = (ascii_uppercase + "-?*!").encode()
_GAPS = bytes.maketrans(b".~", b"--")
_CELLS_PER_PASS = 2**18


@dataclass(frozen=True, eq=False)
class Alignment:
    """One row of upper-case ASCII codes a taxon. Gaps are `-`, and DNA has T for U."""

    names: tuple[str, ...]
    characters: NDArray[np.uint8]
    alphabet: Alphabet

    @classmethod
    def from_sequences(
        cls, names: Sequence[str], sequences: Iterable[str], alphabet: Alphabet | None = None
    ) -> "Alignment":
        """Check and normalise rows of text, in linear time. The alphabet is recognised."""
        if alphabet is not None and alphabet not in STATES:
            raise InputError(f"the alphabet is dna or protein, not {alphabet!r}")
        names = distinct_names(names)
        cells, lengths = bytearray(), []
        for name, sequence in zip(names, sequences, strict=True):
            row = sequence.encode("ascii", "replace").upper().translate(_GAPS)
            if not sequence.isascii() or row.translate(None, _ALLOWED):
                site = next(k for k, c in enumerate(sequence) if c > "~" or row[k] not in _ALLOWED)
                raise InputError(
                    f"{name!r} has {sequence[site]!r} at site {site + 1}, "
                    "which is neither DNA nor protein"
                )
            cells += row
            lengths.append(len(row))
        require_aligned(names, lengths)
        if not cells:
            raise InputError("holds no sequences")
        flat = np.frombuffer(cells, dtype=np.uint8)
        parts = [flat[k : k + _CELLS_PER_PASS] for k in range(0, len(flat), _CELLS_PER_PASS)]
        alphabet = alphabet or _recognise(np.sum([np.bincount(p, None, 128) for p in parts], 0))
        for part in parts if alphabet == "dna" else ():
            part[part == ord("U")] = ord("T")
        return cls(names, flat.reshape(len(names), -1), alphabet)

    @classmethod
    def from_biopython(cls, alignment: Any, alphabet: Alphabet | None = None) -> "Alignment":
        """Convert a MultipleSeqAlignment, a Bio.Align.Alignment or a list of SeqRecords."""
        if hasattr(alignment, "sequences"):
            records, rows = alignment.sequences, [alignment[k] for k in range(len(alignment))]
        else:
            records = list(alignment)
            rows = [str(record.seq) for record in records]
        names = [getattr(record, "id", str(k)) for k, record in enumerate(records)]
        if len(set(names)) < len(names):
            notes = (r.description.removeprefix("<unknown description>") for r in records)
            pairs = zip(names, notes, strict=True)
            names = names_from_titles([n if n.startswith(i) else f"{i} {n}" for i, n in pairs])
        return cls.from_sequences(names, rows, alphabet)

    @property
    def taxa(self) -> int:
        return len(self.names)

    @property
    def sites(self) -> int:
        return int(self.characters.shape[1])


def require_aligned(names: Sequence[str], lengths: Sequence[int]) -> None:
    """Refuse rows of unequal length, naming one that is out of step with most."""
    if len(set(lengths)) > 1:
        usual = Counter(lengths).most_common(1)[0][0]
        odd = next(row for row, length in enumerate(lengths) if length != usual)
        raise InputError(
            f"the sequences are not aligned: {names[odd]!r} has {lengths[odd]} sites, "
            f"but {names[lengths.index(usual)]!r} has {usual}"
        )


def _recognise(tally: Ints) -> Alphabet:
    """N, X and gaps say nothing. Only the letters of `amino` are no nucleotide code."""
    bases, ambiguous, amino = (tally[list(s)].sum() for s in (b"ACGTU", b"BDHKMRSVWY", b"EFILPQZ"))
    letters = bases + ambiguous + amino
    return "dna" if amino <= 0.02 * letters and bases >= 0.5 * letters else "protein"
