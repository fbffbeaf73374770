"""Where compiled kernels are kept.

numba takes a kernel to be fresh while its own file is unchanged, though it holds the code of the
kernels that it calls. So each state of all the layers with kernels gets a folder of its own. Each
user does too, since loading a kernel runs whatever its files say.
"""

import hashlib
import logging
import os
import shutil
import sys
import time
from contextlib import suppress
from functools import cache
from pathlib import Path

import numba
import numpy as np

_PACKAGE = Path(__file__).parents[1]
#: These layers have no kernels, and none of those that have can import them.
ABOVE_KERNELS = {"cli", "pipeline", "stages", "api", "inputs", "report"}
#: The kernels of another installation are deleted once it has not run for this long.
_IDLE_SECONDS = 60 * 24 * 3600


@cache
def kernel_folder() -> Path | None:
    """This package's folder, under the first place that this user can write."""
    home = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"))  # noqa: PTH111
    chosen = [Path(numba.config.CACHE_DIR)] if numba.config.CACHE_DIR else []
    installation = _digest(repr((sys.prefix, _PACKAGE, numba.config.BOUNDSCHECK)).encode())
    contents = package_digest(_PACKAGE)
    for place in *chosen, _PACKAGE / "__pycache__", home:
        with suppress(OSError):
            return claim_folder(place, installation, contents)
    logging.getLogger(__name__).warning(
        "no folder for compiled kernels can be written, so every run compiles them again; "
        "set NUMBA_CACHE_DIR to one that can"
    )
    return None


def package_digest(package: Path) -> str:
    """A digest of all that decides a kernel's code, but for the processor, which numba notes."""
    sources = []
    for folder, folders, files in os.walk(package):
        folders[:] = sorted(set(folders) - {"__pycache__", *ABOVE_KERNELS})
        sources += [Path(folder, name) for name in sorted(files) if name.endswith((".py", ".json"))]
    versions = repr((sys.version, numba.__version__, np.__version__)).encode()
    return _digest(b"\0".join([versions, *(source.read_bytes() for source in sources)]))


def claim_folder(place: Path, installation: str, contents: str) -> Path:
    """Make or find the folder, or raise OSError. Making one deletes those that are out of date."""
    own = place.absolute() / f"treefit-kernels-{os.getuid()}"
    own.mkdir(0o700, parents=True, exist_ok=True)
    if own.stat().st_uid != os.getuid():
        raise PermissionError(f"{own} belongs to another user")
    folder = own / f"{installation}-{contents}"
    if not folder.exists():
        for other in set(own.iterdir()) - {folder}:
            with suppress(FileNotFoundError):  # Another job may be deleting it too.
                idle = time.time() - other.stat().st_mtime > _IDLE_SECONDS
                if idle or other.name.startswith(installation):
                    shutil.rmtree(other, ignore_errors=True)
        folder.mkdir(exist_ok=True)
    os.utime(folder)
    return folder


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]
