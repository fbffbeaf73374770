"""Trees to and from DendroPy's, without recursion."""

from dataclasses import replace
from typing import Any

import numpy as np

from treefit.model.annotations import Remark, interpret, read_value
from treefit.model.names import distinct_names
from treefit.model.tree import Tree
from treefit.model.values import SUPPORT_TEXT, Value, row_of


def from_dendropy(tree: Any) -> Tree:
    """Inner labels and annotations are read as they are in a file."""
    leaves = list(tree.leaf_node_iter())
    nodes = leaves + list(tree.preorder_internal_node_iter())
    number = {node: index for index, node in enumerate(nodes)}
    parent = np.array([number.get(node.parent_node, -1) for node in nodes])
    length = np.array([node.edge.length for node in nodes], dtype=np.float64)
    labels = [str(node.taxon.label if node.taxon else node.label or "") for node in nodes]
    remarks = [
        Remark(index, {entry.name: _value(entry.value) for entry in part.annotations}, on_branch)
        for index, node in enumerate(nodes)
        for part, on_branch in ((node, False), (node.edge, True))
        if part.has_annotations
    ]
    found = interpret(labels, remarks, len(leaves))
    names = distinct_names(labels[: len(leaves)])
    built = Tree(names, parent, length, bool(tree.is_rooted), *found).renumbered()
    return built if tree.weight is None else replace(built, weight=float(tree.weight))


def to_dendropy(tree: Tree, namespace: Any = None) -> Any:
    """Values become annotations of nodes and edges."""
    import dendropy

    if namespace is None:
        namespace = dendropy.TaxonNamespace(tree.names, is_case_sensitive=True)
    taxa = {taxon.label: taxon for taxon in namespace}
    nodes = [dendropy.Node(taxon=taxa[name]) for name in tree.names]
    nodes += [dendropy.Node(label=text or None) for text in tree.labels()]
    for node in np.argsort(tree.layout.start[:-1], kind="stable").tolist():
        nodes[tree.parent[node]].add_child(nodes[node])
        if not np.isnan(tree.length[node]):
            nodes[node].edge.length = float(tree.length[node])
    for index, made in enumerate(nodes if tree.node_values or tree.branch_values else []):
        for part, columns in (made, tree.node_values), (made.edge, tree.branch_values):
            for name, value in row_of(columns, index).items():
                if name != SUPPORT_TEXT:
                    part.annotations.add_new(name, value)
    result = dendropy.Tree(seed_node=nodes[-1], taxon_namespace=namespace, is_rooted=tree.rooted)
    result.weight = tree.weight
    return result


def _value(value: object) -> Value:
    if isinstance(value, list | tuple):
        return read_value("{" + ",".join(map(str, value)) + "}")
    return read_value(str(value))
