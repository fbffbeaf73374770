"""Distances from an alignment: the choice of sites and of the model."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from treefit.distance.catalogue import SUBSTITUTIONS, find_model
from treefit.distance.sites import Sites
from treefit.distance.source import AlignmentDistances
from treefit.formats.bed import read_mask
from treefit.model.alignment import Alignment
from treefit.model.arrays import Bools
from treefit.runtime.errors import InputError

LEAST_OVERLAP = 30

#: Counts of sites are held in 32 bits.
MOST_SITES = 2**31 - 1


def alignment_distances(
    alignment: Any,
    model: str | None = None,
    *,
    gamma_shape: float | None = None,
    deletion: str = "pairwise",
    min_overlap: int | None = None,
    constant_sites: int | Sequence[int] | None = None,
    mask: str | Path | Bools | None = None,
) -> AlignmentDistances:
    """Pack an alignment for distances on demand, in O(n sites).

    The default model is jc69 for DNA, poisson for protein, and snps for variable sites only.
    `constant_sites` is a total or counts of A, C, G and T. `mask` is a BED file, or an array
    that is true for the columns to leave out.
    """
    if not isinstance(alignment, Alignment):
        alignment = Alignment.from_biopython(alignment)
    if alignment.sites > MOST_SITES:
        raise InputError(f"has {alignment.sites:,} sites, and the most is {MOST_SITES:,}")
    if deletion not in ("pairwise", "complete"):
        raise InputError(f"deletion is pairwise or complete, not {deletion!r}")
    if min_overlap is not None and min_overlap < 1:
        raise InputError("the least overlap must be 1 site or more")
    sites = Sites.of(alignment)
    only_snps, notes = constant_sites is None and _has_only_variable_sites(sites), []
    default = "snps" if only_snps else "jc69" if alignment.alphabet == "dna" else "poisson"
    chosen = find_model(model or default, alignment.alphabet, gamma_shape)
    if only_snps and not model:
        notes.append(_snp_note("the model is snps"))
    elif only_snps and chosen.unit == SUBSTITUTIONS:
        notes.append(_snp_note(f"{chosen.name} overstates its distances"))
    if mask is not None:
        sites = _masked(sites, mask)
    least = min_overlap or min(LEAST_OVERLAP, -(-len(sites.columns) // 4))
    if deletion == "complete":
        sites = sites.keeping(~sites.gappy)
        if (left := len(sites.columns)) < least:
            leaves = f"{left} columns, under the least overlap of {least}" if left else "no column"
            raise InputError(f"complete deletion leaves {leaves}; use --deletion pairwise")
    if constant_sites is not None:
        sites = sites.with_constant(np.atleast_1d(constant_sites).tolist())
    return AlignmentDistances(sites, chosen.name, gamma_shape, least, tuple(notes))


def _snp_note(effect: str) -> str:
    return (
        f"The alignment holds variable sites only, so {effect}; "
        "--constant-sites gives a substitution model the missing count."
    )


def _has_only_variable_sites(sites: Sites) -> bool:
    """Whether this is a SNP alignment: no constant column, and nearly all with two bases."""
    columns = np.bincount(sites.variety, minlength=3)
    two_bases = columns[2] >= 0.9 * columns[2:].sum() > 0
    return bool(sites.alignment.alphabet == "dna" and not columns[1] and two_bases)


def _masked(sites: Sites, mask: str | Path | Bools) -> Sites:
    count = sites.alignment.sites
    masked = read_mask(mask, count) if isinstance(mask, str | Path) else np.asarray(mask)
    if masked.dtype != bool or masked.shape != (count,):
        raise InputError(f"a mask needs a true or false value for each of the {count} sites")
    if masked.all():
        raise InputError("the mask leaves no column")
    return sites.keeping(~masked)
