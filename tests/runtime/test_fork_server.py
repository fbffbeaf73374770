import os
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from treefit.pipeline import PACKAGE
from treefit.runtime.fork_client import FOLDER_VARIABLE
from treefit.runtime.fork_server import serving

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="jobs are forked only on Linux")

COMMAND = PACKAGE / "pipeline" / "bin" / "treefit"
PLAIN = os.environ | {"TREEFIT_PYTHON": sys.executable}
PIPES = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}


@pytest.fixture
def served():
    """A client's environment. The server must outlive a module that fails to load."""
    environment = dict(PLAIN)
    with serving(["treefit.cli.options", "no_such_module"], environment):
        yield environment


@pytest.fixture
def waiting(served, tmp_path):
    """A client, and the process in which its command waits to read a pipe."""
    os.mkfifo(pipe := tmp_path / "settings.yaml")
    client = subprocess.Popen([COMMAND, "fit", "--config", pipe], env=served, **PIPES)
    with pipe.open("w"):
        family = psutil.Process().children(recursive=True)
        (server,) = (one for one in family if is_server(one) and one.ppid() == os.getpid())
        yield client, server.children(recursive=True)[-1]
    client.communicate()


def is_server(process):
    return "treefit.runtime.fork_server" in process.cmdline()


@pytest.mark.parametrize(("name", "code"), [("é $x.tsv", 0), ("missing.tsv", 2)])
def test_a_forked_command_does_what_a_new_process_does(served, tmp_path, name, code):
    (tmp_path / "é $x.tsv").write_text("\ta\tb\tc\na\t0\t1\t2\nb\t1\t0\t2\nc\t2\t2\t0\n")
    forked, plain = (
        subprocess.run([COMMAND, "distances", name], cwd=tmp_path, env=one, check=False, **PIPES)
        for one in (served, PLAIN)
    )
    assert forked.returncode == plain.returncode == code
    assert (forked.stdout, forked.stderr) == (plain.stdout, plain.stderr) != ("", "")


def test_a_client_ends_as_its_killed_command_does(waiting):
    client, command = waiting
    command.kill()
    assert client.wait() == 128 + signal.SIGKILL


def test_a_command_ends_with_its_client(waiting):
    client, command = waiting
    client.kill()
    assert psutil.wait_procs([command], timeout=60) == ([command], [])


def test_only_its_user_can_reach_the_server_and_nothing_is_left():
    environment = dict(PLAIN)
    with serving([], environment):
        folder = Path(environment[FOLDER_VARIABLE])
        assert folder.stat().st_mode & 0o077 == 0
    assert not folder.exists() and not any(map(is_server, psutil.Process().children()))


def test_the_server_of_a_killed_run_ends(tmp_path):
    program = (
        "import os; from treefit.runtime.fork_server import serving\n"
        "with serving([], dict(os.environ)): print(flush=True); input()"
    )
    run = [sys.executable, "-c", program]
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    with psutil.Popen(run, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment) as owner:
        owner.stdout.readline()
        (server,) = owner.children()
        owner.kill()
    assert psutil.wait_procs([server], timeout=60) == ([server], [])
    assert not list(tmp_path.iterdir())
