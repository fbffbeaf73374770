"""Aligned sequences."""

from treefit.inputs.distances import alignment_distances
from treefit.model.alignment import Alignment
from treefit.model.dataset import Dataset
from treefit.model.quality import Quality
from treefit.model.settings import Settings

#: The settings that are keywords of `alignment_distances`.
MEASURING = "model", "gamma_shape", "deletion", "min_overlap", "constant_sites", "mask"


def prepare(alignment: Alignment, format: str, settings: Settings) -> Dataset:
    """Pack the sequences under their model, in O(taxa x sites) memory."""
    alignment = alignment.locus(settings.locus) if settings.locus else alignment
    sites = alignment_distances(alignment, **settings.changed(*MEASURING))
    return Dataset("alignment", format, sites, Quality.unchecked(sites.names), sites.notes, sites)
