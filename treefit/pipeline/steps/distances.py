"""The steps from the user's input to the sample's matrix."""

import numpy as np

from treefit.api.checking import check_input
from treefit.api.inputs import load_matrix
from treefit.api.problems import make_problem
from treefit.api.support import require_sites
from treefit.formats.binary import read_bands, write_band
from treefit.formats.matrices import write_matrix
from treefit.formats.text import blaming
from treefit.model.matrix import DistanceMatrix
from treefit.pipeline.folder import Record
from treefit.pipeline.steps.loading import input_options, read_source
from treefit.pipeline.steps.task import Task


def band(task: Task) -> Record:
    part, parts = task.settings["part"]
    source = require_sites(read_source(task.settings["source"]))
    write_band(source.band(part + 1, parts), task.folder.band(part))
    return {}


def check(task: Task) -> Record:
    """Results of an earlier input go first, so that none can pass for this one's."""
    for job in task.folder.finished():
        if not job.startswith("band."):
            task.folder.discard(job)
    source = task.settings["source"]
    with blaming(source["input"]):
        matrix = _matrix(task) if task.settings["matrix"] else None
        if source["points"]:
            checks = {"kind": "points", "taxa": len((matrix or read_source(source)).names)}
        else:
            checks = check_input(source["input"], input_options(source), matrix)
        if matrix:
            # Said once here, not by each method.
            make_problem(matrix)
    if matrix:
        write_matrix(matrix, task.output(task.folder.matrix))
    return {"checks": checks}


def _matrix(task: Task) -> DistanceMatrix:
    source, parts = task.settings["source"], task.settings["parts"]
    if parts:
        return DistanceMatrix.from_bands(read_bands(list(map(task.folder.band, range(parts)))))
    if not source["points"]:
        return load_matrix(source["input"], input_options(source))
    points = read_source(source)
    everyone = np.arange(len(points.names))
    return DistanceMatrix.trusted(points.block(everyone, everyone), points.names, points.unit)
