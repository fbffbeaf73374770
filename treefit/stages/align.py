"""Making an alignment: from sequences that are not aligned, or by joining those of several loci."""

from collections import Counter
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

from treefit.formats import fasta
from treefit.formats.alignments import read_alignment, write_alignment
from treefit.formats.bed import read_mask
from treefit.formats.extensions import require_extension
from treefit.formats.output import write_json
from treefit.formats.recognise import sample_name
from treefit.formats.text import blaming, open_text
from treefit.inputs.registry import needs_aligning
from treefit.model import alignment as model
from treefit.model.alignment import Alignment
from treefit.model.names import names_from_titles
from treefit.model.settings import Settings
from treefit.quality import aligning
from treefit.runtime.errors import InputError
from treefit.runtime.threads import thread_count
from treefit.stages.files import protect


def align(settings: Settings, output: Path, summary: Path | None = None) -> None:
    """Write the input's alignment, made by Kalign if need be, after `locus` and `mask`."""
    if settings.input is None:
        raise InputError("give an INPUT file, or `input` in the config")
    protect([output, summary], settings)
    require_extension(output, "alignment")
    require_extension(summary, "JSON file")
    with blaming(settings.input):
        if unaligned := needs_aligning(settings.input, settings):
            alignment = _aligned(settings.input, settings)
        else:
            alignment = read_alignment(settings.input, settings.format, settings.alphabet)
        alignment = alignment.locus(settings.locus) if settings.locus else alignment
        if settings.mask:
            masked = read_mask(settings.mask, alignment.sites, alignment.positions)
            if masked.all():
                raise InputError("the mask leaves no column")
            alignment = alignment.of_sites(~masked)
    write_alignment(alignment, output)
    if summary:
        aligner = ("kalign", version("kalign-python")) if unaligned else (None, None)
        write_json(dict(zip(("aligner", "version"), aligner, strict=True)), summary)


def _aligned(path: str, settings: Settings) -> Alignment:
    if settings.mask:
        raise InputError("is not aligned, so it has no columns to mask; align it first")
    with open_text(path) as stream:
        titles, rows = zip(*fasta.records(stream), strict=True)
    threads = settings.threads or thread_count()
    return aligning.align(names_from_titles(titles), rows, settings.alphabet, threads)


def concatenate(settings: Settings, inputs: Sequence[Path], output: Path) -> None:
    """Join alignments end to end. Each is a locus, named after its file."""
    protect([output], settings, *inputs)
    require_extension(output, "alignment")
    if len({path.resolve() for path in inputs}) < len(inputs):
        raise InputError("an alignment is named twice")
    stems = Counter(map(sample_name, inputs))
    parts = {}
    for number, path in enumerate(inputs, 1):
        name = stem if stems[stem := sample_name(path)] == 1 else f"{stem}.{number}"
        parts[name] = read_alignment(path, settings.format, settings.alphabet)
    write_alignment(model.concatenate(parts), output)
