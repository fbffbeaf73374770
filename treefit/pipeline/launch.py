"""Running Snakemake on a result folder."""

import fcntl
import logging
import os
import signal
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import IO

from treefit.formats.output import write_json
from treefit.formats.records import read_record
from treefit.model.names import listing
from treefit.pipeline import PACKAGE, ROOT, SNAKEFILE, WORKFLOW
from treefit.pipeline.folder import PRIVATE
from treefit.pipeline.outcome import FAILURES, NO_SPACE, is_full
from treefit.pipeline.plan import Plan
from treefit.pipeline.watching import relaying_signals, show_progress
from treefit.runtime.errors import INPUT_FAULT, INTERRUPTED, InputError
from treefit.runtime.fork_server import serving
from treefit.runtime.memory import memory_allowance
from treefit.stages.config import Config

log = logging.getLogger(__name__)

_PROFILES = WORKFLOW / "profiles"
#: The share of the machine's memory that jobs may declare together.
_MEMORY_FOR_JOBS = 0.9
#: Jobs are forked from one process if no sample's sites and matrix have more cells than this.
#: Snakemake's benchmarks cannot see the memory of such a job, which matters only for larger ones.
_MOST_CELLS_FORKED = 3_000_000
#: What is slow to import, of all that the jobs of every run need.
_PRELOADED = (
    *(f"treefit.stages.{name}" for name in ("bound", "phylogeny", "page")),
    *(f"treefit.methods.{name}" for name in ("best", "lp.fitting", "pivot")),
    *("treefit.cli.options", "Bio.SeqIO", "dendropy", "matplotlib.backends.backend_pdf"),
)
#: `python -m snakemake`, spared the garbage collections of its imports.
_SNAKEMAKE = (
    "from treefit.runtime.collecting import collect_rarely; collect_rarely(); "
    "from snakemake.cli import main; main()"
)


def run(
    config: Config,
    root: Path,
    cores: int | None = None,
    profile: str | None = None,
    arguments: Sequence[str] = (),
) -> int:
    """Run the workflow, and return the exit code: 2 if every failure is an input's, else 1 or 0.

    Snakemake's own output is shown only if it is given `arguments`, or fails by itself.
    """
    root = root.absolute()
    named = {"--profile", "--executor", "-e"} & {word.split("=")[0] for word in arguments}
    if profile is None and not (named or "SNAKEMAKE_PROFILE" in os.environ):
        profile = "laptop"
    # A queue should not see a small sample's steps one by one, however few the samples are.
    plan = Plan(config if profile == "laptop" else {"batch_samples": 0} | config, root)
    command = [sys.executable, "-P", "-c", _SNAKEMAKE, "--snakefile", SNAKEFILE]
    command += _profile_flags(profile)
    command += ["--cores", str(cores)] if cores else []
    if dropped := listing(plan.dropped(plan.prepare())):
        log.warning(f"treefit: left from an earlier run, and no part of this one: {dropped}")
    small = all(s.taxa * (s.taxa + s.size.sites) <= _MOST_CELLS_FORKED for s in plan.samples)
    # Snakemake's arguments may send jobs to other machines or environments.
    forked = small and profile == "laptop" and not arguments and sys.platform == "linux"
    with _lock(root) as lock:
        plan.facts.save()
        (root / FAILURES).unlink(missing_ok=True)
        # Jobs read this again on their nodes, where the sheet may since have been edited.
        path = root / PRIVATE / "config.json"
        write_json(plan.config | {"output": "."}, path)
        for name in plan.names:
            for scrap in (root / name).glob("**/.*.partial.*"):
                scrap.unlink()
        # Snakemake's lock would outlive a kill, and keep the same command from resuming.
        command += ["--configfile", str(path), "--directory", str(root), "--nolock", *arguments]
        with relaying_signals() as stopped, ExitStack() as running:
            environment, held = _environment(root), [lock.fileno()]
            if forked:
                with suppress(OSError):  # Not every temporary folder can hold a socket.
                    held += running.enter_context(serving(_PRELOADED, environment))
            process = subprocess.Popen(
                command,
                env=environment,
                pass_fds=held,
                stderr=None if arguments else subprocess.PIPE,
                text=True,
                errors="replace",
                # It would end on a hangup with its cluster jobs still queued, so that is relayed.
                preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN),
            )
            with process:
                said = show_progress(process.stderr, root) if process.stderr else []
                process.wait()
        if stopped.is_set() and process.returncode:
            log.warning("treefit: stopped; the same command resumes the run")
            return INTERRUPTED
        return _conclude(root, process.returncode, said)


def _conclude(root: Path, code: int, said: Sequence[str]) -> int:
    if code and is_full(root):
        raise InputError(f"{root}: {NO_SPACE}")
    failures = read_record(root / FAILURES)["failures"] if (root / FAILURES).exists() else []
    # Where no job is to blame, only Snakemake knows what went wrong.
    explained = code == 0 or any(one["input_fault"] or one["log"] for one in failures)
    sys.stderr.writelines(line for line in said if line.startswith("treefit: ") or not explained)
    if code == 0:
        return 0
    return INPUT_FAULT if failures and all(one["input_fault"] for one in failures) else 1


def _profile_flags(profile: str | None) -> list[str]:
    flags = ["--workflow-profile", str(_PROFILES / "default")]
    if profile == "laptop":
        flags += ["--resources", f"mem_mb={int(memory_allowance().size * _MEMORY_FOR_JOBS / 1e6)}"]
    if profile == "slurm" and not find_spec("snakemake_executor_plugin_slurm"):
        raise InputError("the slurm profile needs the package snakemake-executor-plugin-slurm")
    shipped = {name: str(_PROFILES / name) for name in ("laptop", "slurm")}
    return [*flags, "--profile", shipped.get(profile, profile)] if profile else flags


@contextmanager
def _lock(root: Path) -> Iterator[IO[str]]:
    """Hold the folder for as long as this process or its Snakemake lives."""
    try:
        (root / PRIVATE).mkdir(parents=True, exist_ok=True)
        file = (root / PRIVATE / "lock").open("a")
    except OSError as error:
        raise InputError(f"{root}: cannot write: {error.strerror}") from None
    with file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"{root}: another run is using this folder") from None
        except OSError:
            log.warning(f"{root}: this file system has no locks; start no second run here")
        yield file


def _environment(root: Path) -> dict[str, str]:
    variables = dict(os.environ)
    if PACKAGE.parent == ROOT:
        # A checkout need not be installed, and another treefit may be.
        paths = [str(ROOT), *filter(None, [variables.get("PYTHONPATH")])]
        variables["PYTHONPATH"] = os.pathsep.join(paths)
    caches = Path(variables.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    with suppress(OSError):
        caches.mkdir(parents=True, exist_ok=True)
    if not os.access(caches, os.W_OK):
        # Snakemake, numba and matplotlib all keep caches there.
        variables["XDG_CACHE_HOME"] = str(root / PRIVATE / "cache")
        variables.setdefault("MPLCONFIGDIR", str(root / PRIVATE / "cache" / "matplotlib"))
    return variables
