"""From awkward files to the tree that `treefit fit` writes."""

import json

import numpy as np
import pytest

from tests.formats.samples import ALIGNMENTS, MATRICES
from tests.helpers import noisy_distances, taxon_names
from treefit import DistanceMatrix, read_tree, write_matrix


@pytest.fixture
def fit(cli, tmp_path):
    def run(path, *flags, method="nj"):
        output = "-o", tmp_path / "t.nwk", "--summary", tmp_path / "s.json"
        result = cli("fit", path, *output, "--method", method, "--no-bound", *flags)
        assert result.exit_code == 0, result.stderr
        return read_tree(tmp_path / "t.nwk")

    return run


def fasta(**rows):
    return "".join(f">{name}\n{row}\n" for name, row in rows.items())


def test_one_data_set_gives_one_tree_in_every_format(cli, fit, saved, tmp_path):
    trees = {fit(saved(text)).newick() for text in ALIGNMENTS.values()}
    for name in "m.tsv", "m.csv.xz", "m.phy", "m.nex", "m.tfm":
        cli("distances", tmp_path / "input", "-o", tmp_path / name)
        trees.add(fit(tmp_path / name).newick())
    assert len(trees) == 1
    assert len({fit(saved(text)).newick() for text in MATRICES.values()}) == 1


@pytest.mark.parametrize("method", ["nj", "best"])
@pytest.mark.parametrize("rows", ["AA", "AAA", "AAAAA", "AC", "ACG", "AACCG"])
def test_identical_sequences_and_tiny_inputs_keep_every_name(fit, saved, rows, method):
    names = ["a_b", "a b", "007", "é (x:y, 'z')", "=SUM(A1)"][: len(rows)]
    text = fasta(**{f"t {name}": "ACGT" * 9 + base for name, base in zip(names, rows, strict=True)})
    tree = fit(saved(text), "--model", "snps", method=method)
    paths = tree.restricted([f"t {name}" for name in names]).path_lengths()
    np.testing.assert_allclose(paths, [[a != b for b in rows] for a in rows], atol=1e-9)


def test_zeros_that_do_not_chain_keep_taxa_apart(fit, saved):
    rows = {"a": "AAAA", "b": "CCCC", "either": "NNNN", "a2": "AAAA", "b2": "CCCC"}
    text = fasta(**{name: "ACGT" * 9 + row for name, row in rows.items()})
    tree = fit(saved(text), "--model", "snps", method="best")
    assert tree.taxa == 5 and tree.restricted(["a", "b"]).path_lengths()[0, 1] == pytest.approx(4)


def test_undefined_pairs_are_left_out_of_the_error(fit, saved, tmp_path):
    tree = fit(saved("a,b,3\na,c,5\nb,c,6\nb,d,9\nc,d,7\n"), method="best")
    assert np.isfinite(tree.length).all()
    assert json.loads((tmp_path / "s.json").read_text())["error"] < 1e-9


def test_a_sequence_with_no_distance_is_left_out_by_name(cli, saved, tmp_path):
    text = fasta(a="ACGTACGT", b="ACGTACGA", c="ACGTACCA", blank="NNNN----")
    result = cli("fit", saved(text), "--method", "nj")
    assert result.exit_code == 0 and "'blank' is left out" in result.stderr
    assert "blank" not in result.stdout


def test_groups_with_no_distance_between_them_are_refused_by_name(cli, saved, tmp_path):
    result = cli("fit", saved("a,b,1\nb,c,1\nx,y,1\n"), "-o", tmp_path / "t.nwk", "--method", "nj")
    assert (result.exit_code, (tmp_path / "t.nwk").exists()) == (2, False)
    assert "input: " in result.stderr and "'x', 'y'" in result.stderr.splitlines()[-1]


@pytest.mark.parametrize("method", ["nj", "best"])
def test_scale_and_the_order_of_taxa_change_nothing_else(fit, tmp_path, method):
    names, values, paths = taxon_names(8), noisy_distances(8, 0), []
    for scale, order in (1, names), (1e-7, names[::-1]), (1e7, names[3:] + names[:3]):
        write_matrix(DistanceMatrix(values * scale, names).reordered(order), tmp_path / "m.tsv")
        tree = fit(tmp_path / "m.tsv", "--norm", "2", method=method)
        paths.append(tree.restricted(names).path_lengths() / scale)
    np.testing.assert_allclose(paths[1:], [paths[0]] * 2, rtol=1e-6)
