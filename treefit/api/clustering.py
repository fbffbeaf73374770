"""Flat clusters from distances or from a file."""

from collections.abc import Sequence

from treefit.evaluate.clusters import Clusters, find_clusters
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
