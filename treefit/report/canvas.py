"""What all figures share: one style, sizes in points, and files that are the same every time."""

import io
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from treefit.formats.output import whole_file

FONT_SIZE = 8
#: Each format, with the metadata that would otherwise differ from run to run.
FORMATS: dict[str, dict[str, None]] = {
    "svg": {"Date": None, "Creator": None, "Format": None, "Type": None},
    "pdf": {"CreationDate": None},
    "png": {},
}
_LONGEST_LABEL = 120
_MOST_PIXELS = 30_000
_STYLE: dict[Any, Any] = {
    "font.size": FONT_SIZE,
    "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial"],
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "path.simplify": False,
    # Names are text, whatever they hold.
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "treefit",
}


@contextmanager
def styled() -> Iterator[None]:
    """Figures are made and rendered inside this, so that a user's matplotlibrc has no say."""
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        yield


def frame(
    width: float, height: float, left: float, right: float, top: float, bottom: float
) -> tuple[Figure, Axes]:
    """Axes of this size within these margins. Automatic layout would triple the drawing time."""
    across, down = left + width + right, top + height + bottom
    figure = Figure(figsize=(across / 72, down / 72))
    return figure, figure.add_axes((left / across, bottom / down, width / across, height / down))


def label(text: str, longest: int = _LONGEST_LABEL) -> str:
    """Text that XML can hold and a page can fit."""
    text = "".join(letter if letter.isprintable() else " " for letter in text)
    return text if len(text) <= longest else text[: longest - 1] + "…"


def text_width(labels: Iterable[str], size: float = FONT_SIZE) -> float:
    """About the width of the widest label."""
    font = FontProperties(size=size)
    longest = sorted(labels, key=len)[-10:]
    widths = (text_to_path.get_text_width_height_descent(text, font, False)[0] for text in longest)
    return 1.08 * max(widths, default=0)


def kind_of(path: Path) -> str:
    return path.suffix[1:].lower()


def render(figure: Figure, kind: str, truetype: bool = True) -> bytes:
    """The figure as a file's content.

    Journals ask for TrueType in a PDF, but embedding it takes longer than drawing a small figure.
    """
    content = io.BytesIO()
    dpi = min(200, _MOST_PIXELS / max(figure.get_size_inches()))
    with matplotlib.rc_context({"pdf.fonttype": 42 if truetype else 3}):
        figure.savefig(content, format=kind, dpi=dpi, metadata=FORMATS[kind])
    return content.getvalue()


def save(figure: Figure, path: Path) -> None:
    """Write the figure in the format of the path's extension."""
    content = render(figure, kind_of(path))
    with whole_file(path) as scratch:
        scratch.write_bytes(content)
