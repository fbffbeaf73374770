"""The tree and the table that Microreact takes."""

import csv
import io
from dataclasses import replace

from treefit.formats.tables import table_text
from treefit.report.exports.content import Content

INSTRUCTIONS = "Drop tree.nwk and metadata.csv together on Microreact's upload page."

_CALENDAR = "year", "month", "day"


def microreact_files(content: Content) -> dict[str, str]:
    """The table has `id`, each column with its `__colour`, and a timeline's and a map's columns."""
    tree = content.tree
    table: dict[str, list[object]] = {"id": list(tree.names)}
    if content.dates:
        parts = [[*map(int, content.calendar_parts(leaf)), "", "", ""] for leaf in range(tree.taxa)]
        table |= {name: [part[at] for part in parts] for at, name in enumerate(_CALENDAR)}
    if content.places:
        for at, name in enumerate(("latitude", "longitude")):
            table[name] = [content.places.get(taxon, ("", ""))[at] for taxon in tree.names]
    for coloring in content.colorings:
        heading = coloring.column
        while heading.lower() in map(str.lower, table):
            heading += " (given)"
        table[heading] = [coloring.values[code] if code >= 0 else "" for code in coloring.codes]
        table[f"{heading}__colour"] = [
            coloring.marks[mark].color if mark >= 0 else "" for mark in coloring.tip_marks
        ]
    rows = (dict(zip(table, row, strict=True)) for row in zip(*table.values(), strict=True))
    text = table_text(rows, delimiter=",")
    # The table guards a name that a spreadsheet would run, and the tree must spell it alike.
    names = tuple(row["id"] for row in csv.DictReader(io.StringIO(text)))
    newick = replace(tree, names=names).newick(values=False)
    return {"tree.nwk": newick + "\n", "metadata.csv": text}
