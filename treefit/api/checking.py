"""What `treefit check` finds, as plain data."""

from typing import Any

import numpy as np
import psutil

from treefit.distance.source import AlignmentDistances
from treefit.evaluate import checks
from treefit.methods.registry import METHODS
from treefit.model.dataset import Dataset
from treefit.model.matrix import DistanceMatrix
from treefit.model.names import listing

VERSION = 1

#: A sequence is gappy if it lacks more than this share of the sites.
GAPPY = 0.5


def check_dataset(dataset: Dataset) -> dict[str, Any]:
    """Describe an input of any kind."""
    source, distances, notes = dataset.source, dataset.distances, list(dataset.notes)
    found: dict[str, Any] = {"kind": dataset.kind, "identical": []}
    if dataset.sites:
        found |= _of_alignment(dataset.sites)
        if dataset.sites.sites < found["sites"]:
            notes.append(f"{dataset.sites.sites:,} of the {found['sites']:,} columns are used.")
    elif isinstance(source, DistanceMatrix):
        found["identical"] = checks.identical_rows(source.names, source.values)
    undefined = checks.undefined_pairs(distances, checks.unknown_cause(source))
    delta, clock = checks.tree_and_clock_scores(distances)
    return {
        "version": VERSION,
        "format": dataset.format,
        "taxa": dataset.taxa,
        "unit": source.unit,
        **dataset.summary(),
        **found,
        "undefined": {
            "count": undefined.count,
            "saturated": undefined.saturated,
            "unknown": undefined.unknown,
            "pairs": [{"a": a, "b": b, "cause": cause} for a, b, cause in undefined.pairs],
            "isolated": undefined.isolated,
        },
        "delta": delta,
        "clock": clock,
        "methods": _costs(dataset.taxa),
        "notes": notes + _notes_on(undefined, dataset.taxa),
    }


def _of_alignment(source: AlignmentDistances) -> dict[str, Any]:
    sites = source.selection
    alignment = sites.alignment
    missing = checks.missing_shares(alignment)
    gappy = np.argsort(-missing, kind="stable")[: (missing > GAPPY).sum()]
    return {
        "alphabet": alignment.alphabet,
        "sites": alignment.sites,
        "variable_sites": len(sites.variable),
        "model": source.model,
        "gamma_shape": source.gamma_shape,
        "least_overlap": source.least_overlap,
        "gappy": [{"name": source.names[k], "missing": float(missing[k])} for k in gappy],
        "identical": checks.identical_rows(source.names, alignment.characters),
    }


def _notes_on(undefined: checks.UndefinedPairs, taxa: int) -> list[str]:
    notes = [undefined.note()] if undefined.count else []
    if undefined.isolated:
        notes.append(
            f"No distance is defined for {listing(undefined.isolated)}, so no tree can be fitted; "
            "remove them, or try --model p or a lower --min-overlap."
        )
    if undefined.surveyed < taxa:
        notes.append(f"Undefined pairs were sought among a sample of {undefined.surveyed:,} taxa.")
    return notes


def _costs(taxa: int) -> list[dict[str, Any]]:
    """Estimates for every method that takes a matrix."""
    available = psutil.virtual_memory().total
    return [
        {
            "method": method.name,
            "seconds": method.seconds(taxa),
            "memory": method.memory(taxa),
            "fits": taxa <= method.max_taxa and method.memory(taxa) <= available,
        }
        for method in METHODS.values()
        if method.needs == "distances"
    ]
