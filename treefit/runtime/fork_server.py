"""A process that has loaded the libraries and kernels, and forks a copy of itself for each command.

Loading them takes longer than most commands on a small input. `fork_client.py` stands in for the
command: it lends the copy its folder, environment and output, and ends as the copy does. Only
Linux can safely fork a process that has loaded these libraries.
"""

import gc
import marshal
import multiprocessing
import os
import runpy
import shutil
import signal
import socket
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import chdir, contextmanager, suppress
from importlib import import_module
from multiprocessing.connection import wait
from tempfile import TemporaryDirectory

from treefit.runtime.fork_client import FOLDER_VARIABLE, SOCKET, STREAMS

_Forked = multiprocessing.get_context("fork").Process


@contextmanager
def serving(modules: Sequence[str], environment: dict[str, str]) -> Iterator[list[int]]:
    """Start a server in this environment, and add to that what a client needs to find it.

    If this process is killed, the server lives while another holds the file descriptors given.
    """
    # Only this user can enter the folder.
    with TemporaryDirectory(prefix="treefit-") as folder, socket.socket(socket.AF_UNIX) as listener:
        with chdir(folder):  # A socket's whole path may be too long for an address.
            listener.bind(SOCKET)
        listener.listen(socket.SOMAXCONN)
        with subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, folder, str(listener.fileno()), *modules],
            env={k: v for k, v in environment.items() if k != "PYTHONDONTWRITEBYTECODE"},
            pass_fds=[listener.fileno()],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        ) as server:
            listener.close()
            assert server.stdin
            environment[FOLDER_VARIABLE] = folder
            try:
                yield [server.stdin.fileno()]
            finally:
                server.kill()


def _serve(listener: socket.socket, modules: Sequence[str]) -> None:
    signal.signal(signal.SIGHUP, signal.SIG_IGN)  # The jobs get a hangup as an interrupt.
    gc.disable()
    with suppress(Exception):  # The command that needs the module will meet the fault, and say so.
        for module in modules:
            import_module(module)
        import_module("treefit.runtime.kernel_cache").load_kernels()
    gc.freeze()
    gc.enable()
    while sys.stdin not in wait([sys.stdin, listener]):  # type: ignore[list-item]
        with listener.accept()[0] as client:
            _Forked(target=_attend, args=[listener, client]).start()


def _attend(listener: socket.socket, client: socket.socket) -> None:
    """Tell the client how its command ends, or end the command if the client does first."""
    listener.close()  # Or clients would wait for a server that has been killed.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    _, streams, _, _ = socket.recv_fds(client, 1, len(STREAMS))
    request = marshal.load(client.makefile("rb"))
    command = _Forked(target=_run, args=[client, streams, *request])
    command.start()
    if client in wait([client, command.sentinel]):
        command.kill()
    command.join()
    client.sendall(str(command.exitcode).encode())


def _run(
    client: socket.socket,
    streams: list[int],
    folder: str,
    environment: dict[str, str],
    arguments: list[str],
) -> None:
    for lent, own in zip(streams, STREAMS, strict=True):
        os.dup2(lent, own)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    sys.argv[1:] = arguments
    signal.signal(signal.SIGINT, signal.default_int_handler)
    client.sendall(b"!")
    runpy.run_module("treefit", run_name="__main__")


if __name__ == "__main__":
    _serve(socket.socket(fileno=int(sys.argv[2])), sys.argv[3:])
    shutil.rmtree(sys.argv[1])  # Its owner was killed.
