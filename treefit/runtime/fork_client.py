"""Have `fork_server.py` run a command. As a script, this starts without any library."""

import marshal
import os
import signal
import socket
import sys

FOLDER_VARIABLE, SOCKET = "TREEFIT_FORK_SERVER", "socket"
#: Standard output and standard error.
STREAMS = 1, 2
#: A shell gives a command that a signal ended this code, plus the signal's number.
_SIGNALLED = 128


def _run(arguments: list[str]) -> int:
    request = os.getcwd(), dict(os.environ), arguments  # noqa: PTH109, since pathlib loads slowly
    os.chdir(os.environ[FOLDER_VARIABLE])
    # Ctrl-C ends this process until the command has started, and from then on reaches the command.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    with socket.socket(socket.AF_UNIX) as server:
        server.connect(SOCKET)
        socket.send_fds(server, [b"?"], STREAMS)
        server.sendall(marshal.dumps(request))
        server.recv(1)
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        code = int(server.makefile().read() or -signal.SIGKILL)
    return code if code >= 0 else _SIGNALLED - code


if __name__ == "__main__":
    sys.exit(_run(sys.argv[1:]))
