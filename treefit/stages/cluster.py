"""Nested clusters at given distances."""

import logging
from dataclasses import replace
from pathlib import Path

from treefit.api.clustering import cluster_taxa
from treefit.formats.output import write_json
from treefit.formats.text import blaming
from treefit.inputs.registry import open_dataset
from treefit.model.settings import Settings
from treefit.runtime.errors import InputError
from treefit.stages.files import protect, put_table

log = logging.getLogger(__name__)


def cluster(settings: Settings, output: Path | None = None, summary: Path | None = None) -> None:
    if not settings.thresholds:
        raise InputError("give the distances to cluster at, as in -t 5,12")
    protect([output, summary], settings)
    dataset = open_dataset(settings.input, replace(settings, model=settings.model or "snps"))
    with blaming(settings.input or ""):
        work = settings.changed("work", "threads")
        clusters = cluster_taxa(dataset.distances, settings.thresholds, **work)
    if summary:
        write_json(clusters.summary(), summary)
    put_table(clusters.rows(), output)
    for note in clusters.notes:
        log.warning(note)
    log.info(
        f"pairs on the wrong side of a threshold: single linkage {clusters.single.wrong.sum():,}, "
        f"fitted {clusters.fitted.wrong.sum():,}; no hierarchy has under {clusters.lower_bound:,}"
    )
