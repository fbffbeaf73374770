from xml.etree import ElementTree

import pytest

from tests.evaluate.trees import ladder
from treefit import write_tree
from treefit.formats.trees import parse_newick
from treefit.report.colors import colorings
from treefit.report.coordinates import positions, scale_bar


def texts(path):
    return {text.strip() for text in ElementTree.parse(path).getroot().itertext()}


@pytest.fixture
def tree(tmp_path):
    (tmp_path / "in.nwk").write_text("((a:1,b:2)97:1,c:1,(d:1,e:1)41.7:3);")
    return tmp_path / "in.nwk"


def test_a_figure_has_names_support_a_scale_and_a_legend(cli, tree, tmp_path):
    (tmp_path / "meta.csv").write_text("taxon,host\na,cow\nb,cow\nc,_pig\n")
    outputs = [word for kind in ("svg", "pdf", "png") for word in ("-o", tmp_path / f"t.{kind}")]
    result = cli("plot", tree, *outputs, "--metadata", tmp_path / "meta.csv", "--unit", "SNPs")
    assert result.exit_code == 0
    assert texts(tmp_path / "t.svg") >= {*"abcde", "97", "41", "0.5 SNPs", "host", "cow", "_pig"}
    assert (tmp_path / "t.pdf").read_bytes().startswith(b"%PDF")
    assert (tmp_path / "t.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("text", ["((a,b),c);", "(a:0,b:0,c:0);", "((a:1,b:-2):1,c:1e-9);"])
def test_odd_lengths_are_drawn(cli, tmp_path, text):
    (tmp_path / "in.nwk").write_text(text)
    assert cli("plot", tmp_path / "in.nwk", "-o", tmp_path / "t.svg").exit_code == 0
    assert texts(tmp_path / "t.svg") >= set("abc")


def test_a_ladder_of_ten_thousand_leaves(cli, tmp_path):
    write_tree(ladder(10_000), tmp_path / "in.nwk")
    assert cli("plot", tmp_path / "in.nwk", "-o", tmp_path / "t.svg").exit_code == 0
    assert (tmp_path / "t.svg").read_text().count("M ") >= 19_998
    assert cli("plot", tmp_path / "in.nwk", "-o", tmp_path / "u.svg", "--labels").exit_code == 2


@pytest.mark.parametrize("flags", [("-o", "t.doc"), ("--color-by", "host"), ("--outgroup", "z")])
def test_a_refusal_leaves_no_file(cli, tree, tmp_path, monkeypatch, flags):
    monkeypatch.chdir(tmp_path)
    assert cli("plot", tree, "-o", "t.svg", *flags).exit_code == 2
    assert list(tmp_path.iterdir()) == [tree]


def test_positions():
    x, y = positions(parse_newick("((a:1,b:2):1,c:1);"))
    assert x.tolist() == [2, 3, 1, 1, 0] and y.tolist() == [0, 1, 2, 0.5, 1.25]
    assert [scale_bar(width) for width in (5, 24, 0.3, 4e-7)] == [1, 2, 0.05, 5e-8]


def test_every_category_has_its_own_mark_and_numbers_are_binned():
    names = [f"n{at}" for at in range(60)]
    metadata = {
        "id": {name: name for name in names},
        "age": {name: str(at) for at, name in enumerate(names)},
        "host": {name: "abcdefghijkl"[at % 12] for at, name in enumerate(names[1:])},
    }
    host, identity, age = colorings(metadata, names)
    assert host.codes[:3] == [-1, 0, 1]
    assert len({(mark.color, mark.shape) for mark in host.marks}) == 12
    assert identity.marks[-1].label == "39 other values"
    assert [mark.label for mark in age.marks][::5] == ["0 to 9", "50 to 59"]
