"""Trees for other viewers."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any, Literal, NamedTuple

from treefit.formats.extensions import require_extension
from treefit.formats.output import protect_inputs, write_text
from treefit.formats.sheets import read_metadata
from treefit.formats.tables import write_table
from treefit.formats.trees import as_tree
from treefit.model.settings import require_choice
from treefit.report.exports import itol, microreact, mutations
from treefit.report.exports.auspice import auspice_json
from treefit.report.exports.content import Content
from treefit.runtime.errors import InputError

Target = Literal["auspice", "microreact", "itol", "mutations"]

#: A folder's list of what was written there, which a later export may replace.
_LIST = "README.txt"
_LIST_HEADING = "Files written by treefit export:"


def export_tree(tree: Any, to: Target, output: str | Path, **choices: Any) -> None:
    """Write a Tree, a DendroPy tree or a tree's file for a viewer.

    `auspice` makes a JSON file, `microreact` and `itol` a folder, and `mutations` a table. The
    choices are the tables `metadata` and `clusters`, the columns `dates` and `color_by`, and a
    `title`.
    """
    Export.of(tree, **choices).write(to, Path(output))


class Export(NamedTuple):
    """A tree and its tables, read once for any number of viewers."""

    content: Content
    sources: list[Path]

    @classmethod
    def of(
        cls,
        tree: Any,
        *,
        metadata: str | Path | None = None,
        clusters: str | Path | None = None,
        dates: str | None = None,
        color_by: str | None = None,
        title: str | None = None,
    ) -> "Export":
        sources = [Path(x) for x in (tree, metadata, clusters) if isinstance(x, str | PathLike)]
        title = title or (Path(tree).stem if isinstance(tree, str | PathLike) else "tree")
        tree, columns = as_tree(tree), {}
        for table in filter(None, (metadata, clusters)):
            for heading, cells in read_metadata(table, tree.names).items():
                columns[f"{heading} (clusters)" if heading in columns else heading] = cells
        return cls(Content(tree, columns, title, dates, color_by), sources)

    def write(self, to: Target, output: Path) -> None:
        require_choice("to", to, Target)
        content, sources = self
        if to == "microreact":
            files = microreact.microreact_files(content)
            _write_folder(files, microreact.INSTRUCTIONS, output, sources)
        elif to == "itol":
            _write_folder(itol.itol_files(content), itol.INSTRUCTIONS, output, sources)
        elif to == "auspice":
            protect_inputs([output], sources)
            require_extension(output, "JSON file")
            write_text(auspice_json(content), output)
        else:
            protect_inputs([output], sources)
            write_table(mutations.mutation_rows(content), output, mutations.COLUMNS)


def _write_folder(files: Mapping[str, str], use: str, folder: Path, sources: list[Path]) -> None:
    """Replace an earlier export's files, and nobody else's."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder}: is a file, but this export is a folder of files")
    present = {path.name for path in folder.iterdir()} if folder.exists() else set()
    listed = (folder / _LIST).read_bytes() if (folder / _LIST).is_file() else b""
    ours = present & set(listed.decode(errors="replace").partition(_LIST_HEADING)[2].split())
    files = {_LIST: "\n".join([use, "", _LIST_HEADING, _LIST, *files, ""]), **files}
    protect_inputs([folder / name for name in {*files, *ours}], sources)
    if foreign := sorted(present & files.keys() - ours):
        raise InputError(f"{folder / foreign[0]}: exists already; choose another folder")
    for name, text in files.items():
        write_text(text, folder / name)
    for name in ours - files.keys():
        (folder / name).unlink()
