import json
from dataclasses import replace

import numpy as np
import pytest

from benchmarks.dating import sampled_tree
from tests.evaluate.trees import ladder, root_sides, support_by_split
from tests.helpers import random_tree
from treefit import InputError, date_tree, read_tree, write_tree
from treefit.api.dating import root_by_dates
from treefit.evaluate.dating import evidence
from treefit.evaluate.dating.regression import Regression
from treefit.formats.sheets import read_metadata
from treefit.model.dates import date_column, read_dates
from treefit.model.settings import Settings

RATE, SITES = 1e-3, 10_000


def residuals(tree, dates, rate):
    dated = np.isfinite(dates)
    x, y = dates[dated], tree.depth[: tree.taxa][dated]
    slope = rate or np.polyfit(x, y, 1)[0]
    return np.var(y - slope * x) * len(x) if slope > 0 else np.inf


@pytest.mark.parametrize("rate", [None, 10.0])
@pytest.mark.parametrize("seed", range(3))
def test_no_point_on_any_branch_is_a_better_root(seed, rate):
    _, tree, dates = sampled_tree(9, seed, RATE * SITES)
    dates[seed] = np.nan
    regression = Regression(rate=rate)
    line = regression.fit(tree, dates)
    assert residuals(regression.rooted(tree, line), dates, rate) == pytest.approx(line.misfit)
    for node in range(tree.nodes - 1):
        for share in np.linspace(0, 1, 9):
            other = tree.rooted_on(node, share * tree.length[node])
            assert residuals(other, dates, rate) >= line.misfit * (1 - 1e-9)


@pytest.mark.parametrize("fault", ["none", "year", "century", "branch"])
def test_outliers_are_found_even_where_they_drag_the_line(fault):
    _, tree, dates = sampled_tree(40, 0, RATE * SITES)
    dates[7] += {"year": 8, "century": -100}.get(fault, 0)
    tree.length[7] += 2000 * (fault == "branch")
    found = np.flatnonzero(evidence.outliers(Regression(), tree, dates)).tolist()
    assert found == ([] if fault == "none" else [7])


def test_influenza_has_treetimes_rate(corpus):
    tree = read_tree(corpus / "real/h3n2_na_500.ref.nwk")
    column = read_metadata(corpus / "real/h3n2_na_500.metadata.csv", tree.names)["date"]
    line = Regression().fit(tree, read_dates([column[name] for name in tree.names]).middle)
    assert line.rate == pytest.approx(0.00373053, rel=1e-5)
    assert int(-line.intercept / line.rate) == 1966 and line.correlation**2 > 0.989


def test_the_command_dates_a_tree_in_either_unit(cli, tmp_path):
    truth, tree, dates = sampled_tree(14, 1, RATE * SITES)
    tree = replace(tree, support=np.arange(tree.nodes) + 50.0)
    cells = ["", str(int(dates[1])), *map(str, dates[2:])]
    rows = (f"{name},{cell}" for name, cell in zip(tree.names, cells, strict=True))
    (tmp_path / "m.csv").write_text("\n".join(["id,Collection date", *rows]))
    write_tree(tree, tmp_path / "in.nwk")
    words = "--metadata", tmp_path / "m.csv", "--sites", SITES, "--summary", tmp_path / "s.json"
    outputs = "-o", tmp_path / "t.nwk", "-o", tmp_path / "t.nex"
    assert cli("date", tmp_path / "in.nwk", *words, *outputs).exit_code == 0
    summary, dated = json.loads((tmp_path / "s.json").read_text()), read_tree(tmp_path / "t.nex")
    assert summary["rate_interval"][0] < RATE < summary["rate_interval"][1]
    assert summary["root_date_interval"][0] < 2000 < summary["root_date_interval"][1]
    assert summary["undated"] == [tree.names[0]] and summary["unit"] == "changes"
    assert root_sides(dated) == root_sides(truth) and (dated.length >= 0).all()
    inner = {k: v for k, v in support_by_split(dated).items() if min(map(len, k)) > 1}
    assert inner and inner.items() <= support_by_split(tree).items()
    found = dated.reordered(tree.names).node_values["date"].astype(float)
    np.testing.assert_allclose(found[2:14], dates[2:], atol=1e-3)
    assert int(dates[1]) <= found[1] <= int(dates[1]) + 1
    np.testing.assert_allclose(dated.node_values["date"].astype(float) - dated.depth, found[-1])
    assert "[" not in (tmp_path / "t.nwk").read_text()
    per_site = replace(tree, length=tree.length / SITES)
    for sites in SITES, None:
        rooted = root_by_dates(per_site, sites, Settings(metadata=tmp_path / "m.csv"))
        assert root_sides(rooted) == root_sides(truth)
        np.testing.assert_allclose(rooted.path_lengths(), per_site.path_lengths())
    again = date_tree(per_site, dict(zip(tree.names, cells, strict=True)), SITES)
    assert again.rate == pytest.approx(summary["rate"])
    # TreeTime works on grids, which the last bit of a length can shift by some days.
    assert again.root_date == pytest.approx(summary["root_date"], abs=0.05)


def test_the_dates_do_not_depend_on_the_day(monkeypatch):
    _, tree, dates = sampled_tree(12, 2, RATE * SITES)
    known, found = dict(zip(tree.names, dates, strict=True)), set()
    for today in 2030.25, 2041.7:
        for module in "utils", "clock_tree":
            monkeypatch.setattr(f"treetime.{module}.numeric_date", lambda today=today: today)
        found.add(date_tree(tree, known, SITES).tree.newick())
    assert len(found) == 1


def test_dates_without_signal_are_refused_unless_the_rate_is_known(cli, tmp_path):
    truth, tree, dates = sampled_tree(12, 2, RATE * SITES)
    shuffled = dict(zip(tree.names, np.random.default_rng(0).permutation(dates), strict=True))
    with pytest.raises(InputError, match=r"no signal.*--clock-rate"):
        date_tree(tree, shuffled, SITES)
    write_tree(tree, tmp_path / "in.nwk")
    (tmp_path / "m.csv").write_text("id,date\n" + "".join(f"{n},2020-01-05\n" for n in tree.names))
    words = "date", tmp_path / "in.nwk", "--metadata", tmp_path / "m.csv", "--sites", SITES
    words += "-o", tmp_path / "t.nwk", "--summary", tmp_path / "s.json"
    assert cli(*words).exit_code == 2 and not (tmp_path / "t.nwk").exists()
    assert cli(*words, "--or-skip").exit_code == 0 and not (tmp_path / "t.nwk").read_text()
    assert "all are the same" in json.loads((tmp_path / "s.json").read_text())["skipped"]
    outgroup = min(root_sides(truth), key=len)
    assert cli(*words, "--clock-rate", RATE, *(f"--outgroup={n}" for n in outgroup)).exit_code == 0
    dated = read_tree(tmp_path / "t.nwk")
    assert dated.is_level(1e-4) and outgroup in root_sides(dated)


def test_what_cannot_be_dated():
    tree, deep = random_tree(5, 0), ladder(3000)
    for other, dates, cause in (
        (tree, {"t000": 2001, "t001": 2002}, "2 of the taxa have a date"),
        (replace(tree, length=tree.length * np.nan), {}, "no branch lengths"),
        (deep, dict(zip(deep.names, range(2000, 2003), strict=False)), "date a subsample"),
    ):
        with pytest.raises(InputError, match=cause):
            date_tree(other, dates, SITES)


def test_the_column_of_dates():
    assert date_column(["date_submitted", "CollectionDate", "year"]) == "CollectionDate"
    assert date_column(["Date of birth", "updated", "Year"]) == "Year"
    assert date_column(["onset date", "test date"]) is None
