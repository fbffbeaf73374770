"""Join the samples' sections into one offline page. Light to import."""

import base64
import gzip
from collections.abc import Sequence
from functools import cache
from typing import Any

import jinja2

from treefit import __version__
from treefit.runtime.errors import InputError

SECTION_VERSION = 1
#: Beyond this many characters in all, each section is compressed until the reader opens it.
_MOST_UNPACKED = 4_000_000

#: A sample's rendered part of the page, and its row in the overview. Fit for JSON.
Section = dict[str, Any]


@cache
def templates() -> jinja2.Environment:
    """Everything that a template prints is escaped, so that users' text stays text."""
    loader = jinja2.PackageLoader("treefit.report")
    return jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)


def new_section(name: str, html: str, **overview: Any) -> Section:
    return {"version": SECTION_VERSION, "name": name, "html": html, "overview": overview}


def failed_section(name: str, cause: str) -> Section:
    """The section of a sample that has no results."""
    html = templates().get_template("failure.html").render(name=name, cause=cause)
    return new_section(name, html, failure=cause)


def render_page(sections: Sequence[Section]) -> str:
    """The page. With several samples, it opens on a table of them."""
    if any(section["version"] != SECTION_VERSION for section in sections):
        raise InputError("a section of the report was written by another version of treefit")
    if sum(len(section["html"]) for section in sections) > _MOST_UNPACKED:
        sections = [section | {"packed": _packed(section["html"])} for section in sections]
    return templates().get_template("page.html").render(sections=sections, version=__version__)


def _packed(html: str) -> str:
    return base64.b64encode(gzip.compress(html.encode(), 6, mtime=0)).decode()
