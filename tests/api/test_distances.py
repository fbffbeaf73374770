import numpy as np
import pytest
from Bio.Align import MultipleSeqAlignment
from Bio.Seq import Seq
from Bio.SeqRecord import SeqRecord

from treefit import InputError, distance_matrix
from treefit.api.distances import alignment_distances

ROWS = {"a": "ACGTACGTAC", "b": "ACGTACGTAA", "c": "ACG-ACCTTA"}


def test_distances_on_demand_are_those_of_the_matrix():
    alignment = MultipleSeqAlignment(SeqRecord(Seq(row), name) for name, row in ROWS.items())
    source = alignment_distances(alignment, "p", deletion="complete")
    assert source.block(np.array([0]), np.array([1, 2])).tolist() == [[1 / 9, 3 / 9]]
    matrix = distance_matrix(alignment, "p", deletion="complete")
    assert np.array_equal(source.matrix().values, matrix.values)
    assert source.resampled(np.random.default_rng(1)).names == tuple(ROWS)


def test_a_matrix_has_no_sites():
    with pytest.raises(InputError, match="has no sites"):
        alignment_distances(1 - np.eye(3))
