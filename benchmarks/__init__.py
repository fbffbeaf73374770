"""Scripts that measure treefit. Run one as `python -m benchmarks.NAME`."""
