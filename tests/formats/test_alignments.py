import bz2
import gzip
import lzma
import os
import subprocess
import sys

import pytest

from tests.formats.samples import ALIGNMENTS, NAMES, ROWS, each, nexus
from treefit import InputError, read_alignment
from treefit.formats.recognise import sample_name
from treefit.formats.sizes import input_size


def rows_of(alignment):
    return tuple(row.tobytes().decode() for row in alignment.characters)


@pytest.mark.parametrize("layout", ALIGNMENTS)
def test_every_layout_gives_the_same_alignment(saved, layout):
    text = ALIGNMENTS[layout]
    for copy in text, "\ufeff" + text.replace("\n", "\r\n"), "\n" + text.rstrip():
        alignment = read_alignment(saved(copy))
        assert (alignment.names, rows_of(alignment), alignment.alphabet) == (NAMES, ROWS, "dna")


@pytest.mark.parametrize("layout", ALIGNMENTS)
def test_the_size_is_what_reading_finds(saved, layout):
    assert input_size(saved(ALIGNMENTS[layout]))[:3] == ("alignment", 4, 24)


def test_the_size_needs_no_compiler():
    code = "import sys, treefit.formats.sizes; sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.parametrize("module", [gzip, bz2, lzma])
def test_compression_is_recognised_and_a_cut_file_refused(saved, module):
    packed = module.compress(ALIGNMENTS["nexus"].encode())
    assert rows_of(read_alignment(saved(packed))) == ROWS
    with pytest.raises(InputError, match="input: cannot read"):
        read_alignment(saved(packed[:-20]))


@pytest.mark.parametrize(
    "layout",
    [name for name in ALIGNMENTS if not any(s in name for s in ("no labels", "dots", "a3m"))],
)
def test_a_short_row_is_named_with_both_lengths(saved, layout):
    text = ALIGNMENTS[layout].replace("TAGGCATTACGT", "TAGGCATTACG").replace("uaggcauu", "uaggcau")
    with pytest.raises(InputError, match=r"not aligned: 'dog-2' has 23 sites.* has 24"):
        read_alignment(saved(text.replace("T....A......", "T....A.....")))


@pytest.mark.parametrize("layout", [name for name in ALIGNMENTS if "description" not in name])
def test_true_duplicates_are_refused_by_name(saved, layout):
    text = ALIGNMENTS[layout].replace("dog-2     ", "007       ").replace("dog-2", "007")
    with pytest.raises(InputError, match="repeat: '007'"):
        read_alignment(saved(text))


def test_whole_headers_are_names_where_first_words_repeat(saved):
    alignment = read_alignment(saved(">Python regius \nAC\n>Python sebae\nAC\n>Boa x\nAC\n"))
    assert alignment.names == ("Python regius", "Python sebae", "Boa x")


def test_strict_names_keep_their_spaces(saved):
    text = "2 8\nHomo sap. ACGTACGT\nSeq 1     ACGTACGA\n"
    assert read_alignment(saved(text)).names == ("Homo sap.", "Seq 1")


def test_nexus_names_stay_distinct_and_as_written(saved):
    matrix = "".join(
        f"{n} {r}\n" for n, r in zip(["a_b", "'a b'", "A_b", "5'x"], ROWS, strict=True)
    )
    assert read_alignment(saved(nexus("", matrix))).names == ("a_b", "a b", "A_b", "5'x")


def test_dots_are_gaps_where_rows_spell_out_their_matches(saved):
    assert rows_of(read_alignment(saved(">a\nACGTACGT\n>b\nACGT....\n")))[1] == "ACGT----"


@pytest.mark.parametrize(
    ("row", "alphabet"),
    [
        ("N" * 90 + "-" * 90 + "ACGT", "dna"),
        ("ACGTRYKMACGTSWAC", "dna"),
        ("ACGT" * 30 + "I", "dna"),
        ("MKVLAAGIVGLLLAQ", "protein"),
        ("MKVHARNDSWY", "protein"),
        ("X" * 90 + "ACDEFG", "protein"),
    ],
)
def test_the_alphabet_is_recognised(saved, row, alphabet):
    assert read_alignment(saved(f">a\n{row}\n>b\n{row}\n")).alphabet == alphabet


def test_the_format_and_alphabet_can_be_given(saved):
    path = saved(">a\nACGuU\n>b\nAcCGU\n")
    assert rows_of(read_alignment(path)) == ("ACGTT", "ACCGT")
    assert rows_of(read_alignment(path, "a3m", "protein")) == ("ACGU", "ACGU")


def test_an_ambiguous_phylip_layout_needs_the_format(saved):
    path = saved("2 14\nAAAAAAAAAACC\nCCCCCCCCCCGG\nGGGGGGGGGGTT\nTTTTTTTTTTAA\n")
    with pytest.raises(InputError, match="both interleaved and sequential"):
        read_alignment(path)
    assert read_alignment(path, "phylip-interleaved").names[1] == "C" * 10
    assert read_alignment(path, "phylip-sequential").names[1] == "G" * 10


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        ("CLUSTAL W\n\n", "no sequences"),
        (">a\n>b\n", "no sequences"),
        (">\nAC\n>b\nAC\n", "taxon 1 has no name"),
        (">a\nAC1T\n>b\nACGT\n", "'a' has '1' at site 3"),
        (">a\nACGT\n>b\nAC\u2013T\n", "'b' has '\u2013' at site 3"),
        (">é\nAC\n".encode("latin-1"), "not UTF-8"),
        ("1000000000 1000\na ACGT\n", "1,000,000,000 taxa"),
        ("3 24\n" + each("{0} {1}\n"), "says 3 taxa, but there are 4"),
        ("4 25\n" + each("{0} {1}\n"), "says 25 sites"),
        (ALIGNMENTS["nexus"].replace("=4", "=1000000000"), "1,000,000,000 taxa"),
        (ALIGNMENTS["nexus"].replace("=4", "=3"), "says 3 taxa"),
        (ALIGNMENTS["nexus"][:-20], "cut short"),
        (ALIGNMENTS["nexus"].replace("dna", "continuous"), "holds continuous characters"),
        (ALIGNMENTS["stockholm"] * 2, "several alignments"),
        (ALIGNMENTS["phylip, strict"] * 2, "several alignments"),
        ("(a,b,(c,d));\n", "is a tree"),
        ("##fileformat=VCFv4.2\n", "VCF"),
        ("@r1\nACGT\n+\nIIII\n", "FASTQ"),
        ("some words\nand more\n", "not an alignment or a distance matrix"),
        (",a,b\na,0,1\nb,1,0\n", "is a distance matrix"),
    ],
)
def test_a_fault_names_the_file_and_the_cause(saved, text, cause):
    with pytest.raises(InputError, match=f"input: .*{cause}"):
        read_alignment(saved(text))


def test_a_file_too_large_for_memory_is_refused_unread(saved):
    path = saved(ALIGNMENTS["fasta"] * 9)
    os.truncate(path, 10**12)
    with pytest.raises(InputError, match="input: reading it needs about 2,000 GB"):
        read_alignment(path)


def test_a_missing_file_and_a_folder_are_refused(tmp_path):
    for path, cause in (tmp_path / "none", "No such file"), (tmp_path, "directory"):
        with pytest.raises(InputError, match=cause):
            read_alignment(path)


def test_a_sample_is_named_without_known_suffixes():
    names = map(sample_name, ["x/OG1.2.fa.gz", "OG1.2", "a.FASTA", "a.tsv.csv", ".fa"])
    assert list(names) == ["OG1.2", "OG1.2", "a", "a.tsv", ".fa"]


@pytest.mark.parametrize("header", ["CLUSTAL", "# STOCKHOLM 1.0"])
def test_many_blocks_are_joined_in_order(saved, header):
    row = ROWS[0] * 6
    text = header + "\n\n" + "".join(f"a  {base}\nb  {base}\n\n" for base in row)
    assert rows_of(read_alignment(saved(text))) == (row, row)
