"""Every mutation on a tree, as a table."""

from collections.abc import Iterator

import numpy as np

from treefit.report.exports.content import Content

COLUMNS = "branch", "taxa", "first_taxon", "last_taxon", "site", "from", "to"


def mutation_rows(content: Content) -> Iterator[dict[str, object]]:
    """From the root down. A branch leads to the common ancestor of its first and last taxon."""
    tree = content.tree
    order, start, stop, _ = tree.layout
    for node in np.lexsort((-stop, start)).tolist():
        ends = tree.names[order[start[node]]], tree.names[order[stop[node] - 1]]
        branch = content.node_names[node], int(stop[node] - start[node]), *ends
        for mutation in content.mutations[node]:
            yield dict(zip(COLUMNS, (*branch, *mutation), strict=True))
