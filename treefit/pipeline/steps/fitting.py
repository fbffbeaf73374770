"""The steps that fit trees and prove the bound.

A status lists its trees as entries: the label, method, polish and shape, and then either the file,
error and scores, or the reason why the tree was `skipped`.
"""

import logging
import math
from typing import Any

from treefit.api.fitting import Fit, fit_tree
from treefit.evaluate.scores import score
from treefit.formats.binary import read_binary
from treefit.formats.output import write_text
from treefit.formats.trees import write_tree
from treefit.methods.registry import METHODS
from treefit.model.matrix import DistanceMatrix
from treefit.model.source import DistanceSource
from treefit.pipeline.folder import BEST_FIT, Record, fit_job
from treefit.pipeline.steps.loading import distances, problem, stored_tree
from treefit.pipeline.steps.task import Task
from treefit.runtime.errors import InputError, UnsuitedError

log = logging.getLogger(__name__)

_MOST_TAXA_RESCORED = 20_000
_SCORES = ("taxa", "l1", "l2", "linf", "distortion")


def fit(task: Task) -> Record:
    """A method that turns out not to suit the sample is skipped, and the run goes on."""
    settings, name = task.settings, task.settings["method"]
    for label in name, f"{name}.polished":
        task.folder.tree(label).unlink(missing_ok=True)
    source = distances(task.folder, settings["source"])
    own = {"label": name, "method": name, "polish": "none", "shape": settings["shape"]}
    try:
        fitted = _fit(task, source, **_from_parts(task))
    except InputError as reason:
        # Where limits are in real conflict, `best` refuses the sample.
        if not (isinstance(reason, UnsuitedError) or "limits" in settings):
            raise
        log.warning(f"skipped: {reason}")
        return {"state": "skipped", "trees": [own | {"skipped": str(reason)}]}
    _require_finished(task, fitted)
    if fitted.polish == "none":
        return {"trees": [_save(task, fitted, source, name)]}
    unheeded = [key for key in ("weights", "limits") if key in settings]
    if fitted.raw and (METHODS[name].constrained or not unheeded):
        own = _save(task, fitted.raw, source, name)
    else:
        own["skipped"] = f"only its polished tree honours the {' and '.join(unheeded)}"
    return {"trees": [own, _save(task, fitted, source, f"{name}.polished")]}


def best(task: Task) -> Record:
    """The search's tree, the first lowest of its parts', or else the methods' lowest."""
    if not task.settings["search"]:
        found = min(_starts(task).values(), key=_error)
    elif parts := task.parts("best_part"):
        found = min(parts, key=lambda part: part["rank"])["trees"][0]
    else:
        return _search(task, BEST_FIT)
    write_text((task.folder.path / found["file"]).read_text("utf-8"), task.output(BEST_FIT))
    return {"trees": [found | {"label": "best", "method": "best", "file": BEST_FIT}]}


def best_part(task: Task) -> Record:
    return _search(task, f"work/{task.name}.tre")


def bound(task: Task) -> Record:
    from treefit.api.bounding import lower_bound

    matrix, settings = read_binary(task.folder.matrix), task.settings
    proved = lower_bound(matrix, **problem(settings, matrix.names), **settings["options"])
    return {"lower_bound": proved.value, "shape": settings["shape"]}


def _search(task: Task, file: str) -> Record:
    matrix = read_binary(task.folder.matrix)
    starts = {name: stored_tree(task.folder, entry) for name, entry in _starts(task).items()}
    fitted = _fit(task, matrix, starts=starts, part=tuple(task.settings.get("part", (0, 1))))
    _require_finished(task, fitted)
    return {"trees": [_save(task, fitted, matrix, "best", file)], "rank": fitted.rank}


def _error(entry: Record) -> float:
    """A tree with too many leaves to score comes last."""
    return math.inf if entry["error"] is None else float(entry["error"])


def _starts(task: Task) -> dict[str, Record]:
    """Each method's last tree, which is the polished one where there are two."""
    entries = (task.folder.read(fit_job(name))["trees"][-1] for name in task.settings["starts"])
    starts = {entry["method"]: entry for entry in entries if "file" in entry}
    if not (starts or task.settings["search"]):
        raise InputError("every method was skipped; the logs of `fit` say why")
    return starts


def _fit(task: Task, source: DistanceSource, **more: Any) -> Fit:
    settings = task.settings
    if not isinstance(source, DistanceMatrix):
        from treefit.api.streaming import fit_source

        return fit_source(
            source, settings["method"], float(settings["norm"]), **settings["options"]
        )
    arguments = problem(settings, source.names) | settings["options"] | more
    return fit_tree(
        source, settings["method"], polish=settings.get("polish"), bound=False, **arguments
    )


def _from_parts(task: Task) -> dict[str, Any]:
    if not task.settings["parts"]:
        return {}
    from treefit.pipeline.steps.roots import joined

    return {"made": joined(task)}


def _require_finished(task: Task, fitted: Fit) -> None:
    """Keep an interrupted fit's tree, but under no name that a finished one has."""
    path = task.folder.path / f"{task.name}.interrupted.nwk"
    if fitted.interrupted:
        write_tree(fitted.tree, path, "interrupted: the best tree so far")
        raise InputError(f"{task.name} was interrupted; its tree so far is {path.name}")
    path.unlink(missing_ok=True)


def _save(task: Task, fitted: Fit, source: DistanceSource, label: str, file: str = "") -> Record:
    write_tree(fitted.tree, task.output(file or task.folder.tree(label)))
    summary = fitted.summary()
    # Without a matrix a second pass over the pairs would cost as much as the fit.
    again = isinstance(source, DistanceMatrix) or fitted.tree.taxa <= _MOST_TAXA_RESCORED
    scores = (
        score(fitted.tree, source) if again else summary | {f"l{summary['norm']}": fitted.error}
    )
    return {
        "label": label,
        "file": task.files[-1],
        "rooted": fitted.tree.rooted,
        **{key: summary[key] for key in ("method", "polish", "shape", "error", "seconds")},
        **{key: scores.get(key) for key in _SCORES},
        "summary": summary,
    }
