"""`treefit check`."""

from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from treefit.cli.options import input_argument, input_options, threads_option
from treefit.model.names import listing

if TYPE_CHECKING:
    from treefit.api.inputs import InputOptions

_SHOWN = 5


@click.command("check")
@input_argument
@click.option("--json", "json_path", type=click.Path(path_type=Path), help="Also write JSON here.")
@threads_option
@input_options
def command(
    path: Path, json_path: Path | None, threads: int | None, reading: "InputOptions"
) -> None:
    """Say what an alignment or a matrix holds, before fitting it.

    Shows what was recognised, gappy and identical sequences, undefined pairs, how tree-like and
    clock-like the distances are, and about what each method will need.
    """
    from treefit.api.checking import check_input
    from treefit.formats.output import protect_inputs, write_json
    from treefit.runtime.threads import using_threads

    protect_inputs([json_path], [path, reading.mask])
    with using_threads(threads):
        found = check_input(path, reading)
    if json_path:
        write_json(found, json_path)
    for label, text in _facts(found):
        click.echo(f"{label:<16} {text}")
    click.echo(f"\n{'method':<8} {'time':>9} {'memory':>9}   (estimates for one core)")
    for cost in found["methods"]:
        needs = f"{_duration(cost['seconds']):>9} {cost['memory'] / 1e9:>6.1f} GB"
        click.echo(f"{cost['method']:<8} {needs if cost['fits'] else 'too many taxa':>19}")
    if not any(cost["fits"] for cost in found["methods"]):
        click.echo("\nOn an alignment, --method fkw --shape ultrametric needs no matrix.")
    for note in found["notes"]:
        click.echo(f"\n{note}")


def _facts(found: dict[str, Any]) -> Iterator[tuple[str, str]]:
    yield "input", f"{found['kind']}, {found['format']} format"
    yield "taxa", str(found["taxa"])
    if found["kind"] == "alignment":
        yield "alphabet", {"dna": "DNA"}.get(found["alphabet"], "protein")
        yield "sites", f"{found['sites']}, of which {found['variable_sites']} variable"
        yield "model", f"{found['model']}, in {found['unit']}"
        gappy = [f"{row['name']!r} lacks {row['missing']:.0%} of sites" for row in found["gappy"]]
        yield from _listed("gappy sequences", len(gappy), gappy)
    yield from _listed(
        "identical groups", len(found["identical"]), map(listing, found["identical"])
    )
    pairs = (f"{p['a']!r} and {p['b']!r}: {p['cause']}" for p in found["undefined"]["pairs"])
    yield from _listed("undefined pairs", found["undefined"]["count"], pairs)
    if found["delta"] is not None:
        yield "tree-likeness", f"{found['delta']:.3f} (mean delta score: 0 for a tree, at most 1)"
    if found["clock"] is not None:
        yield "clock-likeness", f"{found['clock']:.3f} (0 for an ultrametric, at most 1)"


def _listed(label: str, count: int, items: Iterable[str]) -> Iterator[tuple[str, str]]:
    yield label, str(count or "none")
    yield from (("", item) for item in islice(items, _SHOWN))
    if count > _SHOWN:
        yield "", f"and {count - _SHOWN} more"


def _duration(seconds: float) -> str:
    for unit, size in ("h", 3600), ("min", 60), ("s", 1):
        if seconds >= 2 * size:
            return f"{seconds / size:.0f} {unit}"
    return "< 2 s"
