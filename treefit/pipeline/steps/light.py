"""Steps that need no kernel, and so start quickly."""

from treefit.pipeline.folder import DISTANCES, Record
from treefit.pipeline.steps.task import Task
from treefit.runtime.errors import InputError


def refusal(task: Task) -> Record:
    raise InputError(task.settings["refusal"])


def export_distances(task: Task) -> Record:
    from treefit.formats.binary import read_binary
    from treefit.formats.matrices import write_matrix

    write_matrix(read_binary(task.folder.matrix), task.output(DISTANCES))
    return {}


def summary(task: Task) -> Record:
    from treefit.pipeline.outcome import write_summary

    write_summary(task.folder.path.parent, task.settings)
    return {}
