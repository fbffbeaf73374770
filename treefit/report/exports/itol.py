"""A tree and its annotation files for iTOL, the Interactive Tree Of Life."""

import re
from collections.abc import Iterable, Sequence

from treefit.report.colors import INK, Coloring
from treefit.report.exports.content import Content

INSTRUCTIONS = "Upload tree.nwk to iTOL, and then drop the other files on the tree."

_SQUARE = 1
_MIDDLE_OF_BRANCH = 0.5
#: A branch's label names this many of its mutations.
_MOST_MUTATIONS = 5
_LONGEST_FILE_NAME = 60


def itol_files(content: Content) -> dict[str, str]:
    """A strip of colours for each column, and a label on each branch that has mutations."""
    tree, files = content.tree, {}
    for at, coloring in enumerate(content.colorings, 1):
        words = "_".join(re.findall(r"[A-Za-z0-9]+", coloring.column))[:_LONGEST_FILE_NAME]
        files[f"strip{at}_{words}.txt"] = _strip(coloring, tree.names)
    if any(content.mutations):
        files["mutations.txt"] = _mutations(content)
        # Inner nodes need names, so support moves to iTOL's brackets after the length.
        support = [text.rpartition("/")[2] for text in tree.support_labels()]
        tree = tree.bare().with_values(label=content.node_names, branch={"comment": support})
        return {"tree.nwk": tree.newick() + "\n", **files}
    return {"tree.nwk": tree.newick(values=False) + "\n", **files}


def _strip(coloring: Coloring, names: Sequence[str]) -> str:
    marks = coloring.marks
    legend: list[list[object]] = [
        ["LEGEND_TITLE", coloring.column],
        ["LEGEND_SHAPES", *[_SQUARE] * len(marks)],
        ["LEGEND_COLORS", *(mark.color for mark in marks)],
        ["LEGEND_LABELS", *(mark.label for mark in marks)],
    ]
    rows = (
        [name, marks[mark].color, coloring.values[code]]
        for name, mark, code in zip(names, coloring.tip_marks, coloring.codes, strict=True)
        if mark >= 0
    )
    return _dataset("COLORSTRIP", coloring.column, legend, rows)


def _mutations(content: Content) -> str:
    rows = []
    for name, mutations in zip(content.node_names, content.mutations, strict=True):
        # iTOL reads a label as HTML.
        text = " ".join(map(str, mutations[:_MOST_MUTATIONS])).replace("<", "").replace(">", "→")
        if (more := len(mutations) - _MOST_MUTATIONS) > 0:
            text += f" and {more} more"
        if text:
            rows.append([name, text, _MIDDLE_OF_BRANCH, INK, "normal", 1, 0])
    return _dataset("TEXT", "mutations", [], rows)


def _dataset(
    kind: str, title: str, header: Iterable[Sequence[object]], rows: Iterable[Sequence[object]]
) -> str:
    table = [["DATASET_LABEL", title], ["COLOR", INK], *header, ["DATA"], *rows]
    lines = ("\t".join(re.sub(r"[\t\r\n]", " ", str(cell)) for cell in row) for row in table)
    return "\n".join([f"DATASET_{kind}", "SEPARATOR TAB", *lines, ""])
