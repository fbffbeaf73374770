import os
import shutil
import signal
import subprocess

import pytest

from tests.workflow.runs import CHECKOUT, Project, kill_all, step_process, wait_for
from treefit.formats.matrices import read_matrix

# The look at its size reads only two rows, so it takes a job to find the fault.
UNALIGNED = ">a\nACGTACGT\n>b\nACGTACGA\n>c\nACGT\n"


def visible_files(folder):
    paths = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return [str(path) for path in paths if path.parts[0] not in (".snakemake", ".treefit")]


@pytest.mark.parametrize(
    ("text", "cause"), [(None, "No such file"), ("", "empty"), ("what is this?\n", "")]
)
def test_an_unreadable_input_is_refused_at_once(project, cli, text, cause):
    if text is not None:
        (project.home / "bad.fasta").write_text(text)
    done = cli("run", project.home / "bad.fasta", "-o", project.out)
    assert done.exit_code == 2
    assert done.stderr.startswith(f"treefit: {project.home}/bad.fasta: ") and cause in done.stderr
    assert done.stderr.count("\n") == 1
    assert not project.out.exists()


def test_a_fault_that_a_job_finds_reaches_the_terminal(project):
    (project.home / "bad.fasta").write_text(UNALIGNED)
    (message,) = project.call(
        "treefit", "-q", "run", "bad.fasta", "-o", "out", code=2
    ).stderr.splitlines()
    assert "bad.fasta: " in message and "aligned" in message
    assert visible_files(project.out) == ["bad/logs/check.log"]


def test_bad_samples_do_not_stop_the_others(finished, resumed, tmp_path):
    (tmp_path / "bad.fasta").write_text(UNALIGNED)
    before = resumed.statuses()
    done = resumed.run("a.fasta", tmp_path / "bad.fasta", "missing.fasta", code=2)
    page, failures = (resumed.out / "report.html").read_text(), resumed.manifest()["failures"]
    assert list(failures) == ["bad", "missing"]
    for cause in "aligned", "No such file":
        assert cause in done.stderr and cause in page
    assert resumed.scores() == finished.scores()
    assert resumed.statuses().items() <= before.items()
    # Once they are dropped, the report must not go on naming them.
    resumed.run("a.fasta")
    assert (resumed.out / "report.html").read_bytes() == (finished.out / "report.html").read_bytes()


def test_a_missing_outgroup_is_named(resumed):
    done = resumed.run("a.fasta", "--outgroup", "$(touch x) {y}", code=2)
    assert "treefit: a: the outgroup names '$(touch x) {y}'" in done.stderr
    assert not any(
        (resumed.out / name).exists() for name in ("report.html", "a/phylogeny.nwk", "x")
    )


def test_old_results_do_not_pass_for_those_of_a_spoilt_input(resumed, tmp_path):
    (tmp_path / "a.fasta").write_text(UNALIGNED)
    resumed.run(tmp_path / "a.fasta", code=2)
    assert resumed.results("a") == {}
    assert not (resumed.out / "scores.tsv").exists()


def test_resuming_after_a_kill_in_a_fit_and_a_second_run_meanwhile(finished, tmp_path, cli):
    project = Project(finished.home, tmp_path / "out")
    process = project.start("a.fasta")
    wait_for(process, lambda: step_process(process, "best")).suspend()
    second = cli("run", project.home / "a.fasta", "-o", project.out)
    kill_all(process)
    assert (second.exit_code, second.stderr) == (
        2,
        f"treefit: {project.out}: another run is using this folder\n",
    )
    done = {
        job: when for job, when in project.statuses().items() if job[1].startswith(("fit", "check"))
    }
    assert len(done) == 3 and not (project.out / "a/best-fit.nwk").exists()
    project.run("a.fasta")
    assert done.items() <= project.statuses().items()
    assert project.results("a") == finished.results("a")


def test_resuming_after_a_kill_in_a_write(project):
    project.simulate("big.fasta", taxa=700, seed=1)
    words, table = ("big.fasta", "--", "big/distances.tsv"), project.out / "big/distances.tsv"
    process = project.start(*words)
    wait_for(process, lambda: list(project.out.glob("big/.*.partial.distances.tsv")))
    kill_all(process)
    assert not table.exists()
    checked = project.statuses()
    project.run(*words)
    assert checked.items() < project.statuses().items()
    assert read_matrix(table).taxa == 700
    assert not list(project.out.glob("big/.*"))


def test_a_job_that_the_system_kills_is_reported(resumed):
    (resumed.out / "a/comparison.tsv").unlink()
    process = resumed.start("a.fasta")
    wait_for(process, lambda: step_process(process, "compare")).kill()
    assert "treefit: a: compare was stopped" in process.communicate()[1]
    assert process.returncode == 1


@pytest.mark.parametrize("inherited", [signal.SIG_DFL, signal.SIG_IGN], ids=["typed", "background"])
def test_asking_a_run_to_stop_stops_its_jobs(resumed, inherited):
    (resumed.out / "a/best-fit.nwk").unlink()
    process = resumed.start("a.fasta", preexec_fn=lambda: signal.signal(signal.SIGINT, inherited))
    job = wait_for(process, lambda: step_process(process, "best"))
    process.terminate()
    assert process.communicate()[1].endswith("stopped; the same command resumes the run\n")
    assert process.returncode == 130 and not job.is_running()
    assert not (resumed.out / "a/best-fit.nwk").exists()


def test_an_interrupted_search_is_not_taken_for_a_finished_one(resumed, monkeypatch):
    from treefit.pipeline.steps import run_step
    from treefit.runtime.errors import InputError
    from treefit.runtime.stopping import stoppable

    status = resumed.out / "a/work/best.json"
    settings = resumed.out / f".treefit/settings/{resumed.status('a', 'best')['digest']}.json"
    status.unlink()
    (resumed.out / "a/best-fit.nwk").unlink()
    monkeypatch.setenv("NUMBA_NUM_THREADS", "1")
    with stoppable(None), pytest.raises(InputError, match="interrupted"):
        os.kill(os.getpid(), signal.SIGINT)
        run_step("best", settings, status, 1)
    assert not status.exists() and not (resumed.out / "a/best-fit.nwk").exists()
    assert "interrupted" in (resumed.out / "a/best.interrupted.nwk").read_text()
    assert ("a", "best") in resumed.pending("a.fasta")


def test_a_full_disk(project):
    project.simulate("big.fasta", taxa=400, seed=1)
    project.out.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=1m", "tmpfs", project.out]
    if subprocess.run(mount, capture_output=True, check=False).returncode:
        pytest.skip("mounting a small disk needs root")
    try:
        done = project.run("big.fasta", code=2)
        assert "No space left on device" in done.stderr and "Traceback" not in done.stderr
        assert visible_files(project.out) == ["big/logs/check.log"]
    finally:
        subprocess.run(["umount", project.out], check=True)


def test_an_install_and_a_home_that_cannot_be_written(project, tmp_path):
    # Root may write anywhere, but nobody can make a folder where a file stands.
    copy = tmp_path / "copy"
    for name in "treefit", "workflow", "envs":
        shutil.copytree(CHECKOUT / name, copy / name, ignore=shutil.ignore_patterns("__pycache__"))
    for source in copy.glob("treefit/**/__init__.py"):
        source.with_name("__pycache__").touch()
    (tmp_path / "home").touch()
    project.environment |= {"PYTHONPATH": str(copy), "HOME": str(tmp_path / "home")}
    for variable in "NUMBA_CACHE_DIR", "XDG_CACHE_HOME":
        project.environment.pop(variable, None)
    (project.home / "m.tsv").write_text("\ta\tb\tc\na\t0\t1\t2\nb\t1\t0\t2\nc\t2\t2\t0\n")
    project.run("m.tsv", "--method", "upgma", "--polish", "none", "--", "m/work/fit.upgma.json")
    assert (project.out / "m/trees/upgma.nwk").read_text() == "((a:0.5,b:0.5):0.5,c:1.0);\n"
    assert list(project.out.glob(".treefit/cache/**/*.nbi"))
