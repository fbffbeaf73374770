import os
import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

from treefit import read_tree
from treefit.report.words import supported

TUTORIAL = Path(__file__).parents[2] / "docs" / "tutorial.md"


def test_the_tutorials_commands_give_a_rooted_supported_figure(tmp_path):
    blocks = re.findall(r"```sh\n(.*?)```", TUTORIAL.read_text(encoding="utf-8"), re.DOTALL)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    run = subprocess.run(
        ["sh", "-ec", "".join(blocks)],
        cwd=tmp_path,
        env=os.environ | {"PATH": path},
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stderr
    tree = read_tree(tmp_path / "phylogeny.nwk")
    good, branches = supported(tree, 70)
    assert tree.rooted and good > branches / 2
    texts = set(ElementTree.parse(tmp_path / "phylogeny.svg").getroot().itertext())
    assert texts >= {*tree.names, "100", "cattle"}
    assert "normalized_rf" in run.stdout
