import json
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest

from tests.helpers import random_tree
from tests.report.conftest import HOSTILE
from treefit import DistanceMatrix, InputError, fit_tree
from treefit.api.checking import check_dataset
from treefit.formats.trees import parse_newick
from treefit.inputs.registry import open_dataset
from treefit.report import words
from treefit.report.page import render_page
from treefit.report.sample import Candidate, Sample
from treefit.report.section import render_section

FIGURES = "phylogeny", "errors", "residuals", "fitted", "agreement", "tanglegram"


def test_figures_are_files_with_the_same_bytes_each_time(sample, tmp_path):
    first, second = (render_section(sample, tmp_path / run) for run in "ab")
    assert json.loads(json.dumps(first)) == second
    for name in (f"{figure}.{kind}" for figure in FIGURES for kind in ("svg", "pdf")):
        assert (tmp_path / "a" / name).read_bytes() == (tmp_path / "b" / name).read_bytes()
    texts = set(ElementTree.parse(tmp_path / "a" / "phylogeny.svg").getroot().itertext())
    assert texts >= set(HOSTILE[:5])
    assert "stranger" in first["html"] and "Jukes and Cantor" in first["html"]


def test_the_answer_in_words():
    tree = parse_newick("((a:1,b:1)69.9:1,((c:1,d:1)100:1,(e:1,f:1)70:1)69.9:1);")
    best = Candidate("best", "full", error=4.21, lower_bound=3.94999, gap=0.0658)
    sample = Sample("x", replicates=100, candidates=[Candidate("nj", error=4.95), best])
    assert "2 of its 3 inner branches are well supported" in words.about_phylogeny(sample, tree)
    text = words.about_fit(sample, best)
    assert "error 4.21, 15% below neighbour joining's; no tree can go below 3.949 " in text
    assert "fit, not truth" in text


@pytest.mark.parametrize(("taxa", "distance"), [(2, 1), (3, 0), (5, 0)])
def test_tiny_and_identical_inputs(taxa, distance):
    matrix = DistanceMatrix(distance * (1 - np.eye(taxa)))
    tree = fit_tree(matrix, "nj", bound=False).tree
    candidates = [Candidate(name, tree=tree, error=0.0, lower_bound=0.0) for name in ("best", "nj")]
    sample = Sample("x", source=matrix, phylogeny=tree, candidates=candidates, reference=tree)
    html = render_section(sample)["html"]
    assert "no inner branch" in html and "fits every defined distance exactly" in html


def test_groups_failures_and_samples_with_no_tree():
    group = Sample("study", members=["one", "two"], phylogeny=random_tree(6, 0))
    empty = Sample("empty", candidates=[Candidate("lp", skipped="too many taxa")])
    page = render_page([render_section(one) for one in (group, empty, Sample("x", "unaligned"))])
    for text in "group of 2", "Combined from one, two", "too many taxa", "Failed: unaligned":
        assert text in page


def test_a_saturated_pair_that_is_close_is_flagged_at_the_top():
    tree = parse_newick("((a:1,b:1):5,(c:1,d:1):5,e:1);")
    distances = tree.path_lengths()
    distances[0, 1] = distances[1, 0] = np.inf
    sample = Sample("x", source=DistanceMatrix(distances, tree.names), phylogeny=tree)
    html = render_section(sample)["html"]
    assert html.index("a and b: path length 2") < html.index("<h2>")


def test_the_input_checks_are_shown(tmp_path):
    rows = {"one": "ACGT" * 40, "<twin>": "ACGT" * 40, "other": "ACGA" * 40, "far": "TCGA" * 40}
    rows |= {"left": "ACGT" * 10 + "-" * 120, "right": "-" * 120 + "ACGA" * 10}
    (tmp_path / "in.fasta").write_text("".join(f">{name}\n{row}\n" for name, row in rows.items()))
    checks = check_dataset(open_dataset(tmp_path / "in.fasta"))
    html = render_section(Sample("x", checks=checks))["html"]
    for text in "160 sites", "left (75% missing)", "&lt;twin&gt;", "left and right", "Tree-like":
        assert text in html


def test_a_section_from_a_later_version_is_refused():
    section = render_section(Sample("x", "failed"))
    with pytest.raises(InputError, match="another version"):
        render_page([section | {"version": 2}])


def test_an_unknown_colour_column_is_refused(sample):
    with pytest.raises(InputError, match="no column 'host'"):
        render_section(replace(sample, color_by="host"))
