"""Better lengths and better topologies for a given tree."""
