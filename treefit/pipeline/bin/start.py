"""Run the command line of the package that holds this file, whatever else is installed.

Its parent folder stays off `sys.path`, or the launcher's libraries would hide a conda job's.
"""

import sys
from importlib.machinery import PathFinder
from importlib.util import module_from_spec
from pathlib import Path
from runpy import run_module

spec = PathFinder.find_spec("treefit", [str(Path(__file__).parents[3])])
assert spec and spec.loader
sys.modules["treefit"] = module_from_spec(spec)
spec.loader.exec_module(sys.modules["treefit"])

run_module("treefit", run_name="__main__")
