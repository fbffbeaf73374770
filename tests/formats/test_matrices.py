import numpy as np
import pytest

from tests.formats.samples import ALIGNMENTS, CSV, MATRICES, NAMES, SQUARE, TSV, distances, rows
from treefit import DistanceMatrix, InputError, read_alignment, read_matrix, write_matrix
from treefit.formats.matrices import read_weights
from treefit.formats.sizes import input_size

UNDEFINED = DistanceMatrix([[0, np.inf, 1], [np.inf, 0, np.nan], [1, np.nan, 0]], "abc", "SNPs")


@pytest.mark.parametrize("layout", MATRICES)
def test_every_layout_gives_the_same_matrix(saved, layout):
    text = MATRICES[layout]
    for copy in text, "\ufeff" + text.replace("\n", "\r\n"), "\n" + text.rstrip("\n"):
        matrix = read_matrix(saved(copy))
        assert (matrix.names, matrix.values.tolist()) == (NAMES, SQUARE)
    assert input_size(saved(text))[:3] == ("matrix", 4 - (layout == "no empty row or column"), 0)


@pytest.mark.parametrize(
    ("text", "names", "condensed"),
    [
        (",c,a,b\na,2,0,1\nb,3,1,0\nc,0,2,3\n", "abc", [1, 2, 3]),
        (",a,b\na,0,7\nb,7,0\n", "ab", [7]),
        ("a,0,7\nb,7,0\n", "ab", [7]),
        ("a,b,7\n", "ab", [7]),
        ("0 5 7\n5 0 3\n7 3 0\n", "012", [5, 7, 3]),
        ("0\n5 0\n7 3 0\n", "012", [5, 7, 3]),
        ("0.5\n7\t3\n", "012", [0.5, 7, 3]),
        ("0.5 7 2\n3 4\n6\n", "0123", [0.5, 7, 2, 3, 4, 6]),
        ("1,\n2,5\n3,7,3\n", "123", [5, 7, 3]),
        ("1234567,0,2,3\n02,2,0,1\n3,3,1,0\n", ["1234567", "02", "3"], [2, 3, 1]),
        ("1,2,5\n1,3,7\n2,3,3\n", "123", [5, 7, 3]),
        (",1,2,3\n1,0,2,3\n2,2,0,1\n3,3,1,0\n", "123", [2, 3, 1]),
        ("1,0,2,3\n2,2,0,1\n3,3,1,0\n", "123", [2, 3, 1]),
        ("\t1\t2\n1\t0\t4\n2\t4\t0\n", "12", [4]),
        (",a,b,c\na,0,NA,2\nb,,0,3\nc,2,,0\n", "abc", [np.nan, 2, 3]),
        ("a,b,1\nb,c,2\na,c,\n", "abc", [1, np.nan, 2]),
        ("a\tb\t1 234\nb\tc\t5\n", "abc", [1234, np.nan, 5]),
        ('a,b,"1,234.5"\nb,c,0.5\n', "abc", [1234.5, np.nan, 0.5]),
        ("a;b;1.234.567,5\nb;c;0,5\n", "abc", [1234567.5, np.nan, 0.5]),
        (",e\u0301,b\né,0,1\nb,1,0\n", "éb", [1]),
        (",b,c\na,1,2\nb,,3\n", "abc", [1, 2, 3]),
        (",a,b,c\na\nb,1\nc,2,3\n", "abc", [1, 2, 3]),
        (",a,b\na\nb,1\nc,2,3\n", "abc", [1, 2, 3]),
        (";a;b\na;0;1,234\nb;1,234;0\n", "ab", [1.234]),
        ("a\t0\nb\t12\t0\nc\t1.2340\t1.240\t0\n", "abc", [12, 1.234, 1.24]),
        ("3\nSeq 1\nSeq 2     4\nSeq 3     5 6\n", ["Seq 1", "Seq 2", "Seq 3"], [4, 5, 6]),
        ("2\nHomo sapiens x  0 1\nPan  1 0\n", ["Homo sapiens x", "Pan"], [1]),
        (",k;a,k;b\nk;a,0,0.5\nk;b,0.5,0\n", ["k;a", "k;b"], [0.5]),
        (",a,b,c\na,0,1,9\nb,1,0,1\nc,9,1,0\n", "abc", [1, 9, 1]),
        (",a,b\na,0,0.3333\nb,0.3334,0\n", "ab", [0.33335]),
    ],
)
def test_small_and_odd_matrices(saved, text, names, condensed):
    matrix = read_matrix(saved(text))
    assert matrix.names == tuple(names)
    np.testing.assert_allclose(matrix.condensed(), condensed, rtol=1e-15)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (",a,b,c\na,0,1,2\nb,1.5,0,3\nc,2,9,0\n", "not symmetric: 'b' to 'c' is 3, but 9"),
        (",a,b\na,0,1e-9\nb,2e-9,0\n", "not symmetric"),
        (",a,b\na,0,-1e-9\nb,-1e-9,0\n", "'a' to 'b' is negative"),
        (",a,b\na,1,0.9\nb,0.9,1\n", "diagonal is 1, so these are similarities"),
        ("2\na 100\nb 97 100\n", "diagonal is 100"),
        (",a,b\na,0,1\nb,1,3\n", "'b' to itself is 3"),
        (CSV.replace("4.5", "4.x", 1), "line 3: '4.x' is not a number"),
        (CSV.replace("0.5", "oops", 1), "line 2: 'oops' is not a number"),
        (CSV.replace("\nB", "\nC"), "column but no row for 'B'"),
        (CSV[: CSV.rindex("dog-2")], "column but no row for 'dog-2'"),
        (CSV + "Total,4.75,7,3.251,7.501\n", "row but no column for 'Total'"),
        (CSV.replace("B", "007"), "repeat: '007'"),
        (CSV.replace(",4.5\n", ",4.5,6\n"), "'B' has 5 values under 4 names"),
        (TSV.replace("4.5", "4,5"), "one decimal mark"),
        ("\ta\tb\na\t0\t1,234\nb\t1,234\t0\n", "'1,234' may be a decimal or thousands"),
        (";a;b\na;0;1.234\nb;1.234;0\n", "'1.234' may be a decimal or thousands"),
        ("a\t0\nb\t12\t0\nc\t1.234\t1.240\t0\n", "write it as 1.2340 or 1234"),
        ("a;b;12\na;c;1,234\n", "write it as 1,2340 or 1234"),
        ("a,b,1\na,c,2\na,b,3\n", "'a' to 'b' is given twice"),
        ("1000000000\na 0\n", "1,000,000,000 taxa needs about .* fkw"),
        (distances("; dimensions ntax=1000000000", ""), "1,000,000,000 taxa needs about"),
        ("5\n" + rows(), "says 5 taxa, but there are 4"),
        ("3\na 0 1 2\nb 1 0\nc 2 3 0\n", "'b' has 2 values and should have 3"),
        (MATRICES["mega, upper"] + " 7", "need 6 distances, but there are 7"),
        ("0.5,1.5\n2.5,3.5\n4.5,5.5\n6.5,7.5\n", "--points"),
        (ALIGNMENTS["fasta"], "is an alignment"),
    ],
)
def test_a_fault_names_the_file_and_the_cause(saved, text, cause):
    with pytest.raises(InputError, match=f"input: .*{cause}"):
        read_matrix(saved(text))


@pytest.mark.parametrize("diagonal", ["0", "1", "Inf", "NA"])
def test_weights_may_have_any_diagonal(saved, diagonal):
    for text in ",a,b\na,D,2\nb,2,D\n", "2\na D\nb 2 D\n", "a,a,D\na,b,2\n":
        assert read_weights(saved(text.replace("D", diagonal))).values.tolist() == [[0, 2], [2, 0]]


def test_nexus_with_both_gives_what_was_asked_for(saved):
    path = saved(ALIGNMENTS["nexus"] + MATRICES["nexus, lower"].removeprefix("#nexus"))
    assert (read_matrix(path).values.tolist(), read_alignment(path).sites) == (SQUARE, 24)


def test_tsv_has_an_empty_corner_and_na_for_undefined_pairs(tmp_path):
    write_matrix(UNDEFINED, tmp_path / "m.tsv")
    assert (tmp_path / "m.tsv").read_text() == "\ta\tb\tc\na\t0\tNA\t1\nb\tNA\t0\tNA\nc\t1\tNA\t0\n"


@pytest.mark.parametrize("name", ["m.csv", "m.tsv.gz", "m.phy", "m.nex"])
def test_undefined_pairs_stay_undefined_in_text(tmp_path, name):
    write_matrix(UNDEFINED, tmp_path / name)
    np.testing.assert_array_equal(read_matrix(tmp_path / name).condensed(), [np.nan, 1, np.nan])


def test_the_binary_form_keeps_everything_and_is_mapped_copy_on_write(tmp_path):
    write_matrix(UNDEFINED, tmp_path / "m.tfm")
    matrix = read_matrix(tmp_path / "m.tfm")
    assert (matrix.names, matrix.unit, type(matrix.values)) == (tuple("abc"), "SNPs", np.ndarray)
    assert isinstance(matrix.values.base, np.memmap)
    matrix.values[:] = 7
    np.testing.assert_array_equal(read_matrix(tmp_path / "m.tfm").values, UNDEFINED.values)


def test_a_later_or_cut_binary_form_is_refused(tmp_path, saved):
    write_matrix(UNDEFINED, tmp_path / "m.tfm")
    whole = (tmp_path / "m.tfm").read_bytes()
    with pytest.raises(InputError, match="version 2 of the format"):
        read_matrix(saved(whole.replace(b'"version": 1', b'"version": 2')))
    with pytest.raises(InputError, match="cut short"):
        read_matrix(saved(whole[:-8]))


@pytest.mark.parametrize("name", ["m.xlsx", "m.tfm.gz"])
def test_an_unknown_extension_writes_nothing(tmp_path, name):
    with pytest.raises(InputError, match="must end in"):
        write_matrix(UNDEFINED, tmp_path / name)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("  a b c\nb 1\nc 2 3\nd 4 5 6\n", "abcd"),
        ('"6","7","8","9"\n0,1,2,4\n1,0,3,5\n2,3,0,6\n4,5,6,0\n', "6789"),
    ],
    ids=["print(dist)", "write.csv(row.names=FALSE)"],
)
def test_what_r_prints(saved, text, names):
    matrix = read_matrix(saved(text))
    assert matrix.names == tuple(names)
    assert matrix.condensed().tolist() == [1, 2, 4, 3, 5, 6]


def test_points_in_the_plane_are_not_taken_for_pairs(saved):
    with pytest.raises(InputError, match="--points"):
        read_matrix(saved("id,x,y\ns1,0,0\ns2,1,0.5\ns3,5,5\n"))
