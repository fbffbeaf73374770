import pytest

from tests.evaluate.trees import ladder
from tests.report.conftest import HOSTILE
from treefit.report.page import failed_section, render_page
from treefit.report.sample import Sample
from treefit.report.section import render_section


@pytest.fixture(scope="module")
def section(sample):
    return render_section(sample)


def test_hostile_text_is_shown_as_text(visit, sample, section):
    page = visit(render_page([section]))
    assert page.text_content("h1") == sample.name
    assert sorted(page.locator("svg .name").all_text_contents()) == sorted(sample.phylogeny.names)
    assert HOSTILE[0] in page.text_content(".legend")
    assert HOSTILE[0] in page.text_content(".skipped")
    decode = (
        "all => Promise.all(all.map(i => (i.loading = 'eager', i.decode().then(() => i.width))))"
    )
    widths = page.eval_on_selector_all("img", decode)
    assert len(widths) == 5 and min(widths) > 100


def test_search_zoom_and_colours(visit, section):
    page = visit(render_page([section]))
    page.fill(".viewer input", "SIM1")
    assert sorted(page.locator("svg .match").all_text_contents()) == ["sim10", "sim11", "sim12"]
    page.press(".viewer input", "Enter")
    assert page.text_content("output").startswith("2 of 3")
    page.fill(".viewer input", "(.*")
    assert page.text_content("output") == "no match"

    height = page.locator(".sheet").bounding_box()["height"]
    page.click("[data-zoom=in]")
    assert page.locator(".sheet").bounding_box()["height"] > 1.4 * height
    page.select_option("select", "year")
    assert "2000 to 2001" in page.text_content(".legend")
    assert page.text_content(".length").endswith("substitutions per site")


def test_a_ladder_of_ten_thousand_leaves_opens_and_is_searched(visit):
    tree = ladder(10_000)
    html = render_page([render_section(Sample("deep", phylogeny=tree))])
    assert len(html.encode()) < 5e6
    page = visit(html)
    page.fill(".viewer input", "t7777")
    match, window = (page.locator(part).bounding_box() for part in ("svg .match", ".window"))
    assert window["y"] < match["y"] < window["y"] + window["height"]
    assert page.locator("svg .name").count() < 100


@pytest.mark.parametrize("copies", [2, 200])
def test_many_samples_open_on_an_overview(visit, section, copies):
    html = render_page([failed_section("broken", HOSTILE[1]), *[section] * copies])
    assert len(html) < 10e6
    page = visit(html)
    assert "1 failed" in page.inner_text("body") and HOSTILE[1] in page.inner_text("table")
    page.click(f"a[href='#sample-{copies + 1}']")
    page.wait_for_selector(f"#sample-{copies + 1} svg .name")
    assert page.is_hidden("#overview")
    page.click("nav a")
    page.fill("#filter", "brok")
    assert page.locator("#overview tbody tr:visible").count() == 1
