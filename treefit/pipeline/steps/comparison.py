"""The step that compares a sample's trees."""

from contextlib import nullcontext

from treefit.evaluate.compare import COLUMNS, compare_trees
from treefit.formats.tables import write_table
from treefit.formats.text import blaming
from treefit.formats.trees import read_tree
from treefit.pipeline.folder import COMPARISON, Record
from treefit.pipeline.steps.loading import stored_tree, tree_entries
from treefit.pipeline.steps.task import Task


def compare(task: Task) -> Record:
    """Above the size that can be compared, the table has no rows."""
    entries = (
        tree_entries(task.folder, task.settings["methods"]) if task.settings["feasible"] else []
    )
    trees = {
        entry["label"]: stored_tree(task.folder, entry) for entry in entries if "file" in entry
    }
    if (reference := task.settings.get("reference")) and trees:
        trees["reference"] = read_tree(reference)
    with blaming(reference) if reference else nullcontext():
        rows = compare_trees(trees)
    write_table(rows, task.output(COMPARISON), COLUMNS)
    return {"rows": rows}
