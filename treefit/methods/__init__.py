"""The ways to build a tree, which `registry` lists."""
