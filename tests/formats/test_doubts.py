"""Files that could be misread: each gives the right values, or a message that names the doubt."""

import gzip
from datetime import date

import numpy as np
import pytest
from xlsxwriter import Workbook

from treefit import DistanceMatrix, InputError, read_alignment, read_matrix, write_matrix
from treefit.formats import text as text_module
from treefit.formats.limits import read_limits
from treefit.formats.points import read_points
from treefit.formats.sheets import is_sheet, read_metadata, read_sheet
from treefit.formats.sizes import input_size
from treefit.formats.tables import read_table, write_table

PAIRS = [
    ("ant", "bee"),
    ("ant", "cat"),
    ("ant", "dog"),
    ("bee", "cat"),
    ("bee", "dog"),
    ("cat", "dog"),
]
IDENTITIES = [99.5, 81.25, 81, 81.5, 81.75, 99]
DISTANCES = [0.005, 0.1875, 0.19, 0.185, 0.1825, 0.01]
TRIANGLE = "4\nant\nbee\t99.5\ncat\t81.25\t81.5\ndog\t81\t81.75\t99\n"


def pair_list(header, line, values=IDENTITIES):
    return header + "".join(line.format(*p, v) for p, v in zip(PAIRS, values, strict=True))


@pytest.mark.parametrize(
    ("text", "values"),
    [
        (TRIANGLE, "percent"),
        (pair_list("", "{}\t{}\t{}\t900\t1000\n"), "percent"),
        (pair_list("", "{}\t{}\t{}" + "\t7" * 9 + "\n") + "ant\tbee\t60" + "\t7" * 9, "percent"),
        (pair_list("a,b,similarity\n", "{},{},{}\n"), None),
        (pair_list("a,b,identity\n", "{},{},{}\n", [v / 100 for v in IDENTITIES]), None),
        (pair_list("", "{},{},{}\n", [v / 100 for v in IDENTITIES]), "similarity"),
        (pair_list("Ref\tQuery\tANI\tAlign_fraction\tRef_name\n", "{}\t{}\t{}\t9\tx y\n"), None),
        ("Percent identity\n" + TRIANGLE.replace("4\nant", "\tant\tbee\tcat\tdog\nant"), None),
        (pair_list("a b compared differences\n", "{} {} 900 {}\n", DISTANCES), None),
        (pair_list("dist,a,b\n", "{2},{0},{1}\n", DISTANCES), None),
        (pair_list("run,id1,id2,snps\n", "r,{},{},{}\n", DISTANCES), None),
        (pair_list("", "{}\t{}\t{}\t0\t456/1000\n", DISTANCES), None),
    ],
)
def test_the_right_column_is_read_as_what_it_is(saved, text, values):
    matrix = read_matrix(saved(text), values=values)
    assert (matrix.names, matrix.condensed().tolist()) == (("ant", "bee", "cat", "dog"), DISTANCES)


def test_spellings_that_look_the_same_are_one_taxon(saved):
    assert read_matrix(saved("é 1,b,1\ne\u0301\xa01,c,2\nb,c,3\n")).names == ("é 1", "b", "c")


def test_identities_are_averaged_over_directions_and_zero_is_too_far(saved):
    text = "q,r,ANI\na,b,97\nb,a,98\na,c,0\nc,a,0\nb,c,80\nc,b,0\n"
    assert read_matrix(saved(text)).condensed().tolist() == [0.025, np.inf, 0.2]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (TRIANGLE, "look like similarities .* --values percent"),
        (pair_list("", "{} {} {}\n", [95, 31, 30, 33, 32, 88]), "look like similarities"),
        (pair_list("", "{} {} {}\n", [0.9, 0.3, 0.3, 0.35, 0.3, 0.8]), "--values similarity"),
        (pair_list("", "{} {} {} 900 1000\n"), "several numbers on each line"),
        (pair_list("a b this that\n", "{} {} 900 {}\n"), "which of 'this', 'that'"),
        (pair_list("a,b,ANI\n", "{},{},1{}\n"), "not similarities out of 100"),
        (pair_list("", "{},{},{}\n", DISTANCES).replace("bee,dog", "bea,dog"), "'bea' .* 'bee'"),
        ("ant,bee,1\nant,cat,2\nBee,cat,3\n", "misspelt"),
        ('a,"b\nx",1\n', "must be on one line"),
    ],
)
def test_a_doubt_is_named(saved, text, cause):
    with pytest.raises(InputError, match=cause):
        read_matrix(saved(text))


@pytest.mark.parametrize("layout", ["half", "both", "with self"])
def test_any_misspelt_name_is_caught_and_no_sparse_list_is_blamed(saved, layout):
    names = ["ant", "bee", "cat", "dog", "eel", "fox"]
    keep = {"half": str.__lt__, "both": str.__ne__, "with self": lambda a, b: True}[layout]
    rows = [[a, b, str(int(a != b))] for a in names for b in names if keep(a, b)]
    for k, row in enumerate(rows):
        typed = [*rows[:k], [row[0], row[1] + "e", row[2]], *rows[k + 1 :]]
        with pytest.raises(InputError, match=f"'{row[1]}e' is only in pairs"):
            read_matrix(saved("\n".join(map(",".join, typed))))
    near = [row for row in rows if abs(names.index(row[0]) - names.index(row[1])) < 3]
    assert read_matrix(saved("\n".join(map(",".join, [*near, ["gnu", "hen", "1"]])))).taxa == 8


def test_the_distances_of_trees_are_not_taken_for_similarities(saved):
    rng = np.random.default_rng(0)
    for _ in range(100):
        taxa = rng.integers(4, 12)
        square = np.zeros((taxa, taxa))
        for part in [np.arange(taxa) == k for k in range(taxa)] + [np.arange(taxa) < 2]:
            square += rng.exponential() * (part != part[:, None]) * (part.sum() > 1 or 0.5)
        square *= 0.85 / square.max()
        lines = [f"t{k} " + " ".join(map(str, row[:k])) for k, row in enumerate(square)]
        assert read_matrix(saved("\n".join([str(taxa), *lines]))).taxa == taxa


@pytest.mark.parametrize(
    ("text", "names", "condensed"),
    [
        ("12\n40\t42\n41\t43\t9\n", "0123", [12, 40, 41, 42, 43, 9]),
        ("0\n4 4\n3 3 9\n", "0123", [0, 4, 3, 4, 3, 9]),
        ("2\n3 4\n5 6 7\n", "0123", [2, 3, 5, 4, 6, 7]),
        ("3\n7 0\n8 5 0\n9 7 3 0\n", "789", [5, 7, 3]),
        (",a,b,c\na,0,0,0\nb,12,0,0\nc,40,42,0\n", "abc", [12, 40, 42]),
        (",a,b,c\na,0,0,40\nb,0,0,42\nc,0,0,0\n", "abc", [0, 40, 42]),
        ("a,b,c,id\n0,1,2,a\n1,0,3,b\n2,3,0,c\n", "abc", [1, 2, 3]),
        ("id,host,a,b,c,note\na,pig,0,1,2\nb,hen,1,0,3,redo\nc,pig,2,3,0\n", "abc", [1, 2, 3]),
        ("host,id,a,b,c\npig,a,0,1,2\nhen,b,1,0,3\ncow,c,2,3,0\n", "abc", [1, 2, 3]),
        ("ID,C,A,B\na,2,0,1\nb,3,1,0\nc,0,2,3\n", "abc", [1, 2, 3]),
        (",A,a\na,1,0\nA,0,1\n", "aA", [1]),
        (",7,8,9\n007,0,1,2\n008,1,0,3\n009,2,3,0\n", ["007", "008", "009"], [1, 2, 3]),
    ],
)
def test_matrices_as_they_are_saved(saved, text, names, condensed):
    matrix = read_matrix(saved(text))
    assert (matrix.names, matrix.condensed().tolist()) == (tuple(names), condensed)


def test_an_array_may_be_a_triangle_among_zeros():
    assert DistanceMatrix(np.tril([[0, 1, 2], [1, 0, 3], [2, 3, 0]])).condensed().tolist() == [
        1,
        2,
        3,
    ]


@pytest.mark.parametrize(
    "text",
    [
        "PatientID,x,y\n1001,1,2\n1002,3,4\n",
        "id,x,site,y\n1001,1,Oslo,2\n1002,3,Lima,4\n",
        "x,y,Sample no.\n1,2,1001\n3,4,1002\n",
        ",patient_id,x,y\n0,1001,1,2\n1,1002,3,4\n",
    ],
)
def test_identifiers_are_not_coordinates(saved, text):
    points, names = read_points(saved(text))
    assert (points.tolist(), names) == ([[1, 2], [3, 4]], ("1001", "1002"))


def test_a_column_that_may_be_identifiers_is_named(saved):
    rows = "".join(f"{k},{k / 4},7\n" for k in range(1, 6))
    for header in "MRN,x,y\n", "":
        with pytest.raises(InputError, match="head it `id` if names"):
            read_points(saved(header + rows))
    assert read_points(saved("x,y,z\n" + rows))[0].shape == (5, 3)


def test_limits_lose_no_column(saved):
    with pytest.raises(InputError, match="no column is headed upper; rename 'uper'"):
        read_limits(saved("a,b,lower,uper\nx,y,1,2\n"), "xy")
    limits = read_limits(saved("source,a,b,age_min,age_max\nfossil,x,y,1,2\n"), "xy")
    assert [*limits.first, *limits.second, *limits.lower, *limits.upper] == [0, 1, 1, 2]


@pytest.mark.parametrize(
    ("opening", "closing"), [('"redo', 'drain 2"'), ('"', '"'), ('"a" b', "c")]
)
def test_a_stray_quote_swallows_no_row(saved, opening, closing):
    text = f"name\tnote\tward\nbee\t{opening}\tICU\ncat\tok\tBurns\ndog\t{closing}\tRenal\n"
    found = read_metadata(saved(text), ["bee", "cat", "dog"])
    assert found["ward"] == {"bee": "ICU", "cat": "Burns", "dog": "Renal"}
    assert found["note"] == {"bee": opening, "cat": "ok", "dog": closing}


def test_a_stray_quote_between_commas_is_named(saved):
    with pytest.raises(InputError, match="line 2 opens a quotation that takes in the rows"):
        read_metadata(saved('name,note,ward\nbee,"x,ICU\ndog,2",Renal\n'), ["bee", "dog"])


def test_metadata_meets_names_that_a_spreadsheet_changed(saved, caplog):
    text = ";;Results\nid;ct;x\n7;20,5\n7;20,5\n1,1;\nab;3\n9;4\n"
    found = read_metadata(saved(text), ["007", "AB", "09", "009", "x"])
    assert found == {"ct": {"007": "20.5", "AB": "3"}, "x": {}}
    assert "taking '7', 'ab' for the taxa '007', 'AB'" in caplog.text
    assert "no row for 3 of 5 taxa: '09', '009', 'x'" in caplog.text


def test_a_sheet_has_decimal_commas_only_in_numeric_columns(saved):
    path = saved("sample;input;gamma_shape;thresholds\na;/a.fa;0,5;5,12\n", "sheet.txt")
    assert read_sheet(path, ["gamma_shape"])[0] == {
        "sample": "a", "input": "/a.fa", "gamma_shape": "0.5", "thresholds": "5,12",
    }  # fmt: skip
    assert is_sheet(path)
    assert not any(is_sheet(saved(text)) for text in (">a\nAC\n", ",sample\nsample,0\n", b"\xff"))


TABLES = [
    ([["", "Köln", "b", "c"], ["Köln", 0, 1.234, 12], ["b", 1.234, 0, 3], ["c", 12, 3, 0]],
     lambda path: (read_matrix(path).condensed()[1], input_size(path).taxa), (12, 3)),
    ([["a", "b", "snps"], ["x", "Köln", 4]], lambda p: read_matrix(p).names, ("x", "Köln")),
    ([["a", "b", "lower"], ["x", "y", 0.5]], lambda p: read_limits(p, "xy").lower[0], 0.5),
    ([["id", "x"], [7, 0.5], [8, 2]], lambda p: read_points(p)[1], ("7", "8")),
    ([["id", "day"], [7, date(2024, 1, 31)]], lambda p: read_metadata(p, ["7"]),
     {"day": {"7": "2024-01-31"}}),
    ([["sample", "input"], ["Köln", "/a"]], lambda p: is_sheet(p) and read_sheet(p),
     [{"sample": "Köln", "input": "/a"}]),
]  # fmt: skip


@pytest.mark.parametrize(("rows", "reader", "expected"), TABLES)
def test_every_table_is_read_from_excel_and_from_utf_16(tmp_path, saved, rows, reader, expected):
    with Workbook(tmp_path / "t.xlsx", {"default_date_format": "dd/mm/yy"}) as book:
        book.add_worksheet("empty")
        sheet = book.add_worksheet()
        for k, row in enumerate(rows):
            sheet.write_row(k + 1, 1, row)
    assert reader(tmp_path / "t.xlsx") == expected
    text = "".join("\t".join(map(str, row)) + "\r\n" for row in rows).replace("1.234", "1.2")
    for encoding in "utf-16-le", "utf-16-be":
        assert reader(saved(f"\ufeff{text}".encode(encoding))) == expected


def test_a_workbook_keeps_text_as_text_and_has_the_same_bytes_each_time(tmp_path):
    from python_calamine import CalamineWorkbook

    rows = [{"taxon": name, "n": 3, "x": None} for name in ("007", "=SUM(A1)", "1e5")]
    for name in "a.xlsx", "b.xlsx":
        write_table(rows, tmp_path / name)
    cells = (
        CalamineWorkbook.from_path(tmp_path / "a.xlsx")
        .get_sheet_by_index(0, load_merged_cells=False)
        .to_python()
    )
    assert cells == [["taxon", "n", "x"], *([row["taxon"], 3, "NA"] for row in rows)]
    assert (tmp_path / "a.xlsx").read_bytes() == (tmp_path / "b.xlsx").read_bytes()
    assert read_table(tmp_path / "a.xlsx")[0] == {"taxon": "007", "n": "3", "x": "NA"}


@pytest.mark.parametrize("name", ["t.xls", "t.json", "t.nwk", "t.xlsx.gz"])
def test_a_table_is_not_written_under_the_name_of_another_format(tmp_path, name):
    with pytest.raises(InputError, match="cannot be written as"):
        write_table([{"a": 1}], tmp_path / name)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("filling", [b"A", b"ACGT\n", b"\n"])
def test_a_file_that_expands_past_the_memory_is_refused(saved, monkeypatch, filling):
    def require_memory(size, work, way_out):
        if size > 2**26:
            raise InputError("too much")

    monkeypatch.setattr(text_module, "require_memory", require_memory)
    monkeypatch.setattr(text_module, "_CHECK_EVERY", 2**18)
    with pytest.raises(InputError, match="input: expands to over"):
        read_alignment(saved(gzip.compress(b">a\n") + gzip.compress(filling * 2**20) * 50))


def test_names_too_long_for_phylip_get_a_warning(tmp_path, caplog):
    write_matrix(DistanceMatrix([1], ["a" * 10, "b"]), tmp_path / "m.phy")
    assert not caplog.text
    write_matrix(DistanceMatrix([1], ["a" * 11, "b"]), tmp_path / "m.phy")
    assert "up to 10 characters" in caplog.text
