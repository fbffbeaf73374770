import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import treefit
from treefit.runtime.kernel_folder import ABOVE_KERNELS, claim_folder

CALLER = """
from treefit.callee import base
from treefit.runtime.jit import kernel

@kernel
def value():
    return base() + 1

@kernel
def hashed(text):
    return hash(text)
"""
CALLEE = "from treefit.runtime.jit import kernel\n\n@kernel\ndef base():\n    return {}\n"

#: Prints the value, whether it was cached, and whether the lock was held at each file's saving.
PROGRAM = """
import fcntl, sys
from treefit.caller import value
from treefit.runtime.kernel_folder import kernel_folder

def locked():
    with open(kernel_folder() / "lock", "a") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False

held = set()
sys.addaudithook(lambda e, a: e == "os.rename" and ".nb" in str(a[1]) and held.add(locked()))
print(value(), bool(value.stats.cache_hits), sorted(held), locked())
"""


@pytest.fixture
def run(tmp_path):
    """Run a program on a package that has treefit's runtime, with a callee that gives `base`."""
    package = tmp_path / "treefit"
    ignored = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(treefit.__file__).parent / "runtime", package / "runtime", ignore=ignored)
    (package / "__init__.py").touch()
    (package / "caller.py").write_text(CALLER)
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache"), "PYTHONPATH": ""}

    def run(base, program=PROGRAM):
        (package / "callee.py").write_text(CALLEE.format(base))
        command = [sys.executable, "-B", "-c", program]
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True).strip()

    return run


def test_a_change_in_another_file_reaches_the_caller_and_old_kernels_go(run, tmp_path):
    assert [run(1), run(1), run(5)] == [
        "2 False [True] False",
        "2 True [] False",
        "6 False [True] False",
    ]
    assert len(list(tmp_path.glob("cache/*/*"))) == 1


def test_kernels_on_disk_are_loaded_ahead_and_no_other_is_compiled(run):
    program = (
        "from treefit import caller; from treefit.runtime.kernel_cache import load_kernels;"
        "load_kernels(); print(len(caller.value.signatures), len(caller.hashed.signatures))"
    )
    assert [run(1, program), run(1)[0], run(1, program)] == ["0 0", "2", "1 0"]


def test_the_layers_that_the_digest_leaves_out_have_no_kernels():
    files = Path(treefit.__file__).parent.glob("*/**/*.py")
    compiling = {
        path.relative_to(Path(treefit.__file__).parent).parts[0]
        for path in files
        if "runtime.jit" in path.read_text()
    }
    assert "methods" in compiling and not compiling & ABOVE_KERNELS


def test_a_cached_kernel_that_hashes_finds_its_symbols(run):
    program = "from treefit.caller import hashed; print(hashed('a') == hash('a'))"
    assert [run(1, program), run(1, program)] == ["True", "True"]


def test_a_warm_job_gives_the_same_tree_and_loads_no_compiler(cli, tmp_path):
    cli("simulate", "-o", tmp_path / "in.fasta", "--taxa", 9)
    words = ["fit", str(tmp_path / "in.fasta"), "--method", "nj", "--model", "jc69"]
    program = (
        f"import sys; from treefit.cli import main; main({words}, standalone_mode=False);"
        "print({'numba.np.linalg', 'scipy.linalg', 'psutil'} & set(sys.modules))"
    )
    here = cli(*words).stdout
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == here + "set()\n"


def test_other_installations_stay_until_they_are_long_idle(tmp_path):
    idle, busy = claim_folder(tmp_path, "idle", "1"), claim_folder(tmp_path, "busy", "1")
    os.utime(idle, (0, 0))
    new = claim_folder(tmp_path, "new", "1")
    assert set(new.parent.iterdir()) == {busy, new}


def test_a_second_user_never_shares_a_folder(tmp_path, monkeypatch):
    first = claim_folder(tmp_path, "one", "1")
    assert first.parent.stat().st_mode & 0o077 == 0
    other = os.getuid() + 1
    monkeypatch.setattr(os, "getuid", lambda: other)
    # The folder of that name is made by this user, and so is not the other's to trust.
    with pytest.raises(PermissionError, match=f"treefit-kernels-{other} belongs to another"):
        claim_folder(tmp_path, "one", "1")
