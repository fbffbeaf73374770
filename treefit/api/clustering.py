"""Flat clusters from distances or from a file."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from treefit.api.inputs import InputOptions, as_source, load_input
from treefit.evaluate.clusters import Clusters, find_clusters
from treefit.formats.text import blaming
from treefit.model.alignment import Alignment
from treefit.model.settings import Effort, Settings
from treefit.model.source import DistanceSource
from treefit.runtime.threads import using_threads


def cluster_taxa(
    distances: DistanceSource,
    thresholds: Sequence[float],
    *,
    seed: int = 0,
    effort: Effort = "normal",
    threads: int | None = None,
) -> Clusters:
    """Nested clusters of the taxa that are at most each threshold apart."""
    with using_threads(threads):
        return find_clusters(distances, thresholds, Settings(seed=seed, effort=effort))


def load_for_clusters(path: Path, reading: InputOptions) -> DistanceSource:
    """The file's distances. An alignment is counted in SNPs unless a model is named."""
    with blaming(path):
        data = load_input(path, reading)
        if isinstance(data, Alignment):
            reading = replace(reading, model=reading.model or "snps")
        return as_source(data, reading)
