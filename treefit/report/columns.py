"""What the heading of a column of metadata says of it."""

import re
from collections.abc import Sequence

from treefit.model.dates import read_dates
from treefit.report.sample import Metadata
from treefit.runtime.errors import InputError

#: Words that make a column's numbers names, and that make its whole numbers amounts.
NAMING = re.compile(
    r"single|fitted|clusters?|outbreak|st|cc|(cg|wg)?(ml)?st|hc|(sub)?(lineage|clade|type)|"
    r"(geno|sero)(type|group)|group|id|code|address|ward|batch|run"
)
MEASURING = re.compile(
    r"age|years?|months?|weeks?|days?|count|length|size|depth|coverage|reads|ct|mic|score|"
    r"weight|height|distance|percent|latitude|longitude|elevation|altitude|temperature"
)
_PLACE = re.compile(
    r"country|region|division|state|province|county|district|city|town|village|location|loc|"
    r"place|site|facility|hospital|ward|farm"
)
_DATE, _SAMPLING = (
    re.compile(r"date|year|collected|sampled"),
    re.compile(r"(collect|sampl|isolat).*"),
)
_BIRTH = re.compile(r"birth|born")


def says(column: str, words: re.Pattern[str]) -> bool:
    """Whether the heading has one of the words. `CollectionDate` and `collection_date` have two."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", column).lower()
    return any(map(words.fullmatch, re.findall(r"[a-z]+", spaced)))


def decimal_years(values: Sequence[str]) -> dict[str, float]:
    """Of those values that are dates. None are if one with a year in it is no date or is ambiguous."""
    dated = [value for value in values if re.search(r"\d{4}", value)]
    try:
        years = read_dates(dated).middle.tolist()
    except InputError:
        return {}
    return {value: year for value, year in zip(dated, years, strict=True) if year == year}


def date_column(metadata: Metadata) -> str | None:
    """The column that most likely holds the sampling dates."""
    headed = [column for column in metadata if says(column, _DATE) and not says(column, _BIRTH)]
    headed.sort(key=lambda column: not says(column, _SAMPLING))
    return next((one for one in headed if decimal_years(list(set(metadata[one].values())))), None)


def place_columns(metadata: Metadata) -> list[str]:
    """The columns of places in which the taxa differ, the coarsest first."""
    kinds = {column: len(set(metadata[column].values())) for column in metadata}
    return sorted(
        (one for one in kinds if says(one, _PLACE) and kinds[one] > 1), key=kinds.__getitem__
    )
