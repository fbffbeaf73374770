"""The papers that a methods paragraph may cite, for reading and as BibTeX."""

import re
import unicodedata
from dataclasses import dataclass
from importlib.resources import files
from tomllib import loads

#: A citation names up to so many authors, and otherwise the first.
_MOST_NAMED = 4


@dataclass(frozen=True)
class Reference:
    """One entry of references.toml: an article, a part of a `book`, or a `publisher`'s book."""

    #: "Surname, Initials" for each.
    authors: list[str]
    year: int
    title: str
    journal: str = ""
    book: str = ""
    publisher: str = ""
    volume: str = ""
    pages: str = ""
    doi: str = ""

    @property
    def citation(self) -> str:
        """How a sentence cites it, as in "Saitou and Nei 1987"."""
        *first, last = surnames = [author.partition(",")[0] for author in self.authors]
        if len(surnames) > _MOST_NAMED:
            return f"{surnames[0]} et al. {self.year}"
        return f"{', '.join(first)} and {last} {self.year}" if first else f"{last} {self.year}"

    @property
    def text(self) -> str:
        """The entry of a list of references, without its DOI."""
        authors = ", ".join(re.sub(r",|\. ?", "", author) for author in self.authors)
        place = ":".join(filter(None, [self.volume, self.pages]))
        source = f"{self.journal or self.publisher or 'In ' + self.book} {place}".strip()
        return f"{authors} ({self.year}). {self.title}. {source}."

    @property
    def bibtex(self) -> str:
        key = unicodedata.normalize("NFD", f"{self.authors[0].partition(',')[0]}{self.year}")
        fields = {
            "author": " and ".join(self.authors),
            "title": f"{{{self.title}}}",
            "journal": self.journal,
            "booktitle": self.book,
            "publisher": self.publisher,
            "year": self.year,
            "volume": self.volume,
            "pages": self.pages.replace("-", "--"),
            "doi": self.doi,
        }
        lines = "".join(f"  {name} = {{{value}}},\n" for name, value in fields.items() if value)
        kind = "article" if self.journal else "incollection" if self.book else "book"
        return f"@{kind}{{{re.sub('[^A-Za-z0-9]', '', key)},\n{lines}}}\n"


def cited_in(text: str) -> list[Reference]:
    """The papers that a text cites, in the order of their authors."""
    table = loads(files(__package__).joinpath("references.toml").read_text(encoding="utf-8"))
    papers = (Reference(**entry) for entry in table["paper"])
    found = [one for one in papers if re.search(rf"(\(|[;,] ){re.escape(one.citation)}", text)]
    return sorted(found, key=lambda one: one.text)
