"""`python -m treefit`."""

from treefit.cli import main

main()
