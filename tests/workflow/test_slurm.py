import os
import shutil
import subprocess

import pytest
import yaml

from tests.workflow.runs import BATCH, CHECKOUT, Project


@pytest.mark.skipif(
    "TREEFIT_TEST_SLURM" not in os.environ,
    reason="no test Slurm is running; `tests/workflow/slurm.sh make test` starts one",
)
def test_slurm_gives_the_trees_of_a_local_run(finished, tmp_path):
    project = Project(tmp_path, tmp_path / "out $x")
    shutil.copy(finished.home / "a.fasta", tmp_path)
    project.simulate("a$b {c}.fasta", taxa=7, seed=7)
    profile = yaml.safe_load((CHECKOUT / "workflow/profiles/slurm/config.yaml").read_text())
    profile |= {
        "slurm-status-command": "squeue",
        "slurm-init-seconds-before-status-checks": 2,
        "seconds-between-status-checks": 2,
        "retries": 0,
        "default-resources": {"slurm_partition": "local"},
    }
    (tmp_path / "profile").mkdir()
    (tmp_path / "profile/config.yaml").write_text(yaml.safe_dump(profile))
    project.run("a.fasta", "a$b {c}.fasta", "--profile", "profile")
    listing = ["squeue", "--states=all", "--noheader", "--format=%T %C %Z"]
    jobs = subprocess.check_output(listing, text=True).splitlines()
    assert jobs == 2 * [f"COMPLETED 1 {project.out}"]
    assert project.results("a") == finished.results("a")
    # A large sample's steps are jobs of their own.
    apart = Project(tmp_path, tmp_path / "apart")
    target = "a_b_c/distances.tsv"
    apart.run("a$b {c}.fasta", "--profile", "profile", "--set", "batch_samples=8", "--", target)
    assert len(subprocess.check_output(listing, text=True).splitlines()) == 4
    assert (apart.out / target).read_bytes() == (project.out / target).read_bytes()
    local = Project(tmp_path, tmp_path / "local")
    local.run("a$b {c}.fasta", *BATCH)
    assert project.results("a_b_c") == local.results("a_b_c") != {}
