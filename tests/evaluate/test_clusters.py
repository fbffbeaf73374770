import json

import numpy as np
import pytest
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import pdist, squareform

from tests.helpers import rough_distances, taxon_names
from tests.levels.oracles import integer_optimum
from treefit.api.clustering import cluster_taxa
from treefit.evaluate import clusters
from treefit.levels.program import LevelProgram
from treefit.model.matrix import DistanceMatrix


def outbreak(taxa, seed):
    points = np.random.default_rng(seed).integers(0, 14, (taxa, 2))
    return DistanceMatrix(pdist(points, "cityblock"), taxon_names(taxa))


def apart(labels):
    return pdist(labels[:, None], "hamming") > 0


def check_counts(found, matrix):
    d = matrix.condensed()
    for clustering in found.single, found.fitted:
        sides = np.array([apart(labels) for labels in clustering.labels])
        assert (sides[:-1] >= sides[1:]).all()
        wrong = (sides != (d > np.array(found.thresholds)[:, None])) & ~np.isnan(d)
        assert wrong.sum(axis=1).tolist() == clustering.wrong.tolist()
    assert found.lower_bound <= found.fitted.wrong.sum() <= found.single.wrong.sum()


@pytest.mark.parametrize("seed", range(15))
def test_against_enumeration_with_twins_and_undefined_pairs(seed):
    distances = rough_distances(6, seed)
    distances[1, 2] = distances[2, 1] = np.nan
    distances[3, 4] = distances[4, 3] = np.inf
    twice = np.r_[np.arange(6), seed % 6]
    matrix, thresholds = DistanceMatrix(distances[np.ix_(twice, twice)]), [0, 2, 3.5]
    d = matrix.condensed()
    ranks = (d > np.array(thresholds)[:, None]).sum(axis=0)
    by_rank = np.abs(np.arange(4.0)[:, None] - ranks) * ~np.isnan(d)
    found = cluster_taxa(matrix, thresholds)
    check_counts(found, matrix)
    least = integer_optimum(LevelProgram.from_costs(7, by_rank))
    assert least - 1 <= found.lower_bound <= least == found.fitted.wrong.sum()


def test_single_linkage_is_scipys_and_order_and_threads_change_nothing():
    matrix = outbreak(70, 0)
    found = cluster_taxa(matrix, [3, 1, 2], threads=1)
    check_counts(found, matrix)
    assert 0.95 * found.fitted.wrong.sum() <= found.lower_bound < found.single.wrong.sum() / 2
    merges = linkage(matrix.condensed(), "single")
    for threshold, labels in zip([1, 2, 3], found.single.labels, strict=True):
        assert (apart(labels) == apart(fcluster(merges, threshold, "distance"))).all()
        assert (np.diff(np.bincount(labels)[1:]) <= 0).all()
    backwards = cluster_taxa(matrix.reordered(matrix.names[::-1]), [1, 2, 3], threads=2)
    assert backwards.rows()[::-1] == found.rows()


def test_a_group_too_large_for_the_lp_is_named(monkeypatch):
    monkeypatch.setattr(clusters, "MOST_TAXA", 10)
    matrix = outbreak(60, 1)
    found = cluster_taxa(matrix, [2, 5])
    check_counts(found, matrix)
    assert found.lower_bound == 0 and "60 taxa is too large" in found.notes[0]
    assert found.fitted.wrong.sum() < found.single.wrong.sum()


def test_taxa_with_no_known_distance_stay_alone():
    matrix = DistanceMatrix(squareform([1, np.nan, np.nan]), "abc")
    assert [row["fitted_5"] for row in cluster_taxa(matrix, [5]).rows()] == [1, 1, 2]


def test_the_command_counts_snps(cli, tmp_path):
    changes = {"a": 0, "b": 4, "=c": 8, "d": 30}
    fasta = "".join(f">{name}\n{'C' * k}{'A' * (60 - k)}\n" for name, k in changes.items())
    (tmp_path / "in.fa").write_text(fasta)
    run = cli("cluster", tmp_path / "in.fa", "-t", "5,12", "--summary", tmp_path / "s.json")
    rows = [line.split("\t") for line in run.stdout.splitlines()]
    assert rows[0] == ["taxon", "single_5", "single_12", "fitted_5", "fitted_12"]
    assert [row[:2] for row in rows[1:]] == [["a", "1"], ["b", "1"], ["'=c", "1"], ["d", "2"]]
    summary = json.loads((tmp_path / "s.json").read_text())
    assert summary["single_linkage"]["wrong_pairs"] == summary["lower_bound"] == 1
    for thresholds in "five", "-1", "nan", ",":
        run = cli("cluster", tmp_path / "in.fa", "-t", thresholds, "-o", tmp_path / "out.tsv")
        assert run.exit_code == 2 and not (tmp_path / "out.tsv").exists()


def test_an_outbreak(cli, corpus, tmp_path):
    source = corpus / "real" / "listeria_cgmlst.tsv"
    cli("cluster", source, "-t", "7,14", "--summary", tmp_path / "s.json")
    summary = json.loads((tmp_path / "s.json").read_text())
    assert summary["taxa"] == 861 and not summary["notes"]
    assert 1 <= summary["fitted"]["wrong_pairs"] / summary["lower_bound"] < 1.02
