"""The quotes and nested comments that Newick, NEXUS and MEGA share."""

import re

from treefit.runtime.errors import InputError

#: A pattern for a word in single quotes, in which a quote is doubled.
QUOTED = r"'(?:[^']++|'')*+'"

_BRACKET = re.compile(r"[\[\]]")


def unquoted(word: str) -> str:
    """The text of a word. Underscores stay, so that names come out as they were written."""
    if len(word) > 1 and word[0] == word[-1] == "'":
        return word[1:-1].replace("''", "'").replace("\n", "")
    return word


def comment_end(text: str, start: int) -> int:
    """The place just after the comment that opens at `start`."""
    depth = 0
    for bracket in _BRACKET.finditer(text, start):
        depth += 1 if bracket[0] == "[" else -1
        if not depth:
            return bracket.end()
    raise InputError(f"the comment at {text[start : start + 20]!r} never closes")


def options(text: str) -> dict[str, str]:
    """The `key=value` and bare words of a command, with keys in lower case."""
    found = re.findall(rf"""([^\s=]+)(?:\s*=\s*({QUOTED}|"[^"]*"|\S+))?""", text)
    return {key.lower(): unquoted(value).strip('"') for key, value in found}
