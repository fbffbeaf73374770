"""Better lengths and better topologies for a given tree."""

from treefit.polish.refitting import refit
from treefit.polish.searching import search

__all__ = ["refit", "search"]
