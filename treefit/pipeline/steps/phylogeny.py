"""The steps that give the estimate of history its support and its root."""

from treefit.evaluate.rooting import Rooting
from treefit.evaluate.support import Tally, with_support
from treefit.formats.trees import write_tree
from treefit.model.matrix import DistanceMatrix
from treefit.model.tree import Tree
from treefit.pipeline.folder import PHYLOGENY, Folder, Record, fit_job
from treefit.pipeline.steps.loading import problem, read_source, stored_tree
from treefit.pipeline.steps.task import Task
from treefit.runtime.errors import InputError


def bootstrap(task: Task) -> Record:
    """Replicate k is the same in any batch, and tallies are integers, so batches change nothing."""
    from treefit.api import support
    from treefit.api.fitting import fit_tree

    settings, fit = task.settings, task.settings["fit"]
    entry = _estimate(task.folder, fit["method"])
    source = read_source(settings["source"])
    arguments = problem(fit, source.names) | settings["search"] | fit["options"]

    def build(matrix: DistanceMatrix) -> Tree:
        return fit_tree(
            matrix, fit["method"], polish=entry["polish"], bound=False, **arguments
        ).tree

    part, parts = settings["part"]
    batch = range(settings["replicates"])[part::parts]
    tree = stored_tree(task.folder, entry)
    tally = support.bootstrap(tree, source, build, batch, settings["seed"], settings["transfer"])
    return {"tally": tally.to_dict()}


def phylogeny(task: Task) -> Record:
    settings = task.settings
    entry = _estimate(task.folder, settings["method"])
    tree = stored_tree(task.folder, entry)
    tallies = [Tally.from_dict(batch["tally"]) for batch in task.parts("bootstrap")]
    outgroup = settings.get("outgroup", [])
    outgroup = [outgroup] if isinstance(outgroup, str) else outgroup
    midpoint = settings["midpoint"] and not (outgroup or tree.rooted)
    tree = Rooting(outgroup, midpoint, settings["ladderize"]).apply(
        with_support(tree, tallies) if tallies else tree
    )
    write_tree(tree, task.output(PHYLOGENY))
    return {
        "rooted": tree.rooted,
        "facts": {
            "phylogeny_method": settings["method"],
            "replicates": sum(tally.replicates for tally in tallies),
            "transfer": any(tally.transfer for tally in tallies),
            "outgroup": outgroup,
            "midpoint": midpoint,
        },
    }


def _estimate(folder: Folder, method: str) -> Record:
    """The method's own tree, or its polished one where only that honours weights and limits."""
    entries: list[Record] = folder.read(fit_job(method))["trees"]
    for entry in entries:
        if "file" in entry:
            return entry
    raise InputError(f"no phylogeny: {entries[0]['skipped']}; set `phylogeny` to another method")
