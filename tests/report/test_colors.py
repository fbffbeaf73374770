import pytest

from treefit.report.colors import PALE, PALETTE, RAMP, coloring, colorings


def marks(column, values):
    """Each value's mark, and the legend."""
    names = [f"n{at}" for at in range(len(values))]
    found = coloring(column, dict(zip(names, map(str, values), strict=True)), names)
    return [found.marks[at] if at >= 0 else None for at in found.tip_marks], found.marks


@pytest.mark.parametrize("column", ["single_12", "fitted_5", "ST", "farm", "Outbreak no."])
def test_numbers_that_name_things_each_get_a_colour(column):
    tips, _ = marks(column, [*range(1, 21), *range(1, 21), "NA"])
    assert len({mark.color for mark in tips[:20]}) == 20
    assert [mark.label for mark in tips[:20]] == [str(number) for number in range(1, 21)]
    assert tips[-1] is None


def test_singletons_take_no_colour_from_the_clusters():
    tips, legend = marks("single_5", [*range(1, 101), 99, 100])
    assert [mark.label for mark in legend] == ["99", "100", "98 other values"]
    assert tips[0].color == PALE


@pytest.mark.parametrize("blank", ["NA", "n/a", "unknown", "?", "not collected"])
def test_a_blank_leaves_years_a_scale(blank):
    tips, legend = marks("collected", [*range(1990, 2020), *range(1990, 2020), blank])
    assert [mark.color for mark in legend] == list(RAMP)
    assert (legend[0].label, tips[-1]) == ("1990 to 1994", None)


def test_na_is_a_value_among_words():
    assert [mark.label for mark in marks("segment", ["NA", "HA"])[1]] == ["HA", "NA"]


@pytest.mark.parametrize("form", ["{d}/{m:02}/{y}", "{m}/{d}/{y}", "{y}-{m:02}-{d}", "{d}.{m}.{y}"])
def test_dates_run_in_the_order_of_time(form):
    dates = [form.format(d=28 - at, m=at % 12 + 1, y=2023 + at // 12) for at in range(18)]
    tips, legend = marks("sampled", [*dates, "pending"])
    assert [mark.color for mark in tips[:-1]] == [color for color in RAMP for _ in range(3)]
    assert (legend[0].label, legend[-1].label) == (f"{dates[0]} to {dates[2]}", "pending")


def test_dates_that_could_be_read_two_ways_are_not_put_in_ranges():
    dates = [f"{day}/{month}/2024" for day in (1, 2, 3) for month in (4, 5, 6)]
    assert [mark.label for mark in marks("date", dates)[0]] == dates


def test_fractions_are_cut_at_round_numbers():
    years = [1968.00273785 + 1.2345 * step for step in range(36)]
    tips, legend = marks("date", years)
    assert [mark.label for mark in legend][::5] == ["1968 to <1975", "2005 and over"]
    for year, mark in zip(years, tips, strict=True):
        low, _, high = mark.label.removesuffix(" and over").partition(" to <")
        assert float(low) <= year < float(high or "inf")


def test_the_column_that_groups_the_taxa_leads():
    names = [f"n{at}" for at in range(60)]
    metadata = {
        "id": {name: name for name in names},
        "age": {name: str(at) for at, name in enumerate(names)},
        "host": {name: f"h{at % len(PALETTE)}" for at, name in enumerate(names[1:])},
    }
    host, age, identity = colorings(metadata, names)
    assert len({mark.color for mark in host.marks}) == len(PALETTE)
    assert [mark.label for mark in host.marks[1:3]] == ["h1", "h2"]
    assert [mark.label for mark in age.marks][::5] == ["0 to 9", "50 to 59"]
    assert [mark.label for mark in identity.marks] == ["60 other values"]
