"""The estimate of history."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from treefit.api.finishing import tally
from treefit.api.phylogeny import Estimate
from treefit.evaluate.support import Tally
from treefit.formats.extensions import require_extension
from treefit.formats.output import write_json
from treefit.formats.records import read_json
from treefit.formats.text import blaming
from treefit.methods.result import Result
from treefit.model.settings import Settings
from treefit.runtime.errors import InputError
from treefit.stages.files import open_input, protect
from treefit.stages.shares import read_shares, write_share
from treefit.stages.trees import is_empty, put_tree, read_fitted

log = logging.getLogger(__name__)


def phylogeny(
    settings: Settings,
    outputs: Sequence[Path | None],
    summary: Path | None = None,
    distances: Path | None = None,
    fitted: tuple[Path, Path] | None = None,
    share: tuple[int, int] | None = None,
    join: Sequence[Path] = (),
) -> None:
    """An output of None is printed. `fitted` is a tree and its summary from `treefit fit`."""
    protect([*outputs, summary], settings, distances, *(fitted or ()), *join)
    if share and len(outputs) > 1:
        raise InputError("--share writes one file, so give -o once")
    for output in () if share else outputs:
        require_extension(output, "tree")
    require_extension(summary, "JSON file")
    dataset = open_input(settings, distances)
    tallies = [Tally.from_dict(one["tally"]) for one in read_shares(join)]
    with blaming(settings.input or distances or ""):
        estimate = Estimate.of(dataset, settings)
        result = (fitted and _saved(estimate, *fitted)) or estimate.fitted()
        if share:
            counted = tally(result.tree, estimate.request, share)
            return write_share({"tally": counted.to_dict()}, share, outputs[0])
        found = estimate.finished(result, tallies)
    for output in outputs:
        put_tree(found.tree, output, settings)
    if summary:
        write_json(found.summary(), summary)
    for line in *found.details["notes"], found.verdict():
        log.info(line)
    return None


def _saved(estimate: Estimate, tree: Path, summary: Path) -> Result | None:
    """The saved tree, if the method that the data call for made it."""
    details, request = read_json(summary), estimate.request
    if is_empty(tree) or details.get("method") != request.method.name:
        return None
    saved = replace(read_fitted(tree), rooted=request.shape == "ultrametric").tidy()
    return estimate.adopted(Result(saved, details))
