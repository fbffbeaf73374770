import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from treefit.formats.tables import read_table

CHECKOUT = Path(__file__).parents[2]


def blocks(language):
    page = (CHECKOUT / "docs" / "outbreaks.md").read_text(encoding="utf-8")
    return re.findall(rf"```{language}\n(.*?)```", page, re.DOTALL)


def test_the_tutorials_commands_give_what_it_shows(tmp_path, monkeypatch):
    shutil.copytree(CHECKOUT / "config" / "example" / "outbreak", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    run = subprocess.run(["sh", "-ec", "".join(blocks("sh"))], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    for line in "".join(blocks("text")).splitlines():
        assert line in run.stderr
    for shown, path in zip(blocks("tsv"), ["week1/clusters.tsv", "week2/changes.tsv"], strict=True):
        assert Path(path).read_text().split()[: len(shown.split())] == shown.split()
    assert read_table("week2/linelist.xlsx")[0]["region"] == "East"
    for table in "clusters.tsv", "changes.tsv", "neighbours.tsv":
        assert Path("results/week2", table).read_text() == Path("week2", table).read_text()
    assert "C12" in Path("results/report.html").read_text(encoding="utf-8")
    exec(blocks("python")[0], names := {})
    assert names["clusters"].changes()[1]["change"] == "merged"
