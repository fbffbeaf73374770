"""Which code the jobs run."""

import hashlib
import os
import sys
from functools import cache
from itertools import chain

from treefit import __version__
from treefit.pipeline import PACKAGE, WORKFLOW


@cache
def code_version() -> str:
    """The version and a hash of the source, so that an edited package counts as a new one."""
    digest = hashlib.sha256()
    for folder, folders, files in chain(os.walk(PACKAGE), os.walk(WORKFLOW / "rules")):
        folders[:] = sorted(set(folders) - {"__pycache__", "bundled"})
        for name in sorted(name for name in files if not name.startswith(".")):
            digest.update(name.encode() + (PACKAGE / folder / name).read_bytes())
    return f"{__version__}+{digest.hexdigest()[:12]}"


def expose_command(conda: bool) -> None:
    """Make `treefit` in a rule's shell run this package, under conda's Python or this one."""
    os.environ["PATH"] = os.pathsep.join([str(PACKAGE / "pipeline" / "bin"), *os.get_exec_path()])
    os.environ["TREEFIT_PYTHON"] = "python" if conda else sys.executable
