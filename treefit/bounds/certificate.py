"""The evidence for a tree bound, and its file."""

import json
import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from treefit.formats.output import write_text
from treefit.formats.text import blaming
from treefit.model.arrays import Floats, Ints
from treefit.runtime.errors import InputError

FORMAT, VERSION = "treefit certificate", 1


@dataclass(frozen=True, eq=False)
class Certificate:
    """Taxa are numbered as in `names`. Taxon i was merged into taxon `twins[i]`."""

    names: tuple[str, ...]
    norm: float
    lower_bound: float
    twins: Ints
    quartets: Ints
    duals: Floats

    def write(self, path: str | Path) -> None:
        fields = {
            "format": FORMAT,
            "version": VERSION,
            "norm": self.norm if self.norm < math.inf else "inf",
            "lower_bound": self.lower_bound,
            "names": self.names,
            "twins": self.twins.tolist(),
            "quartets": self.quartets.ravel().tolist(),
            "duals": self.duals.tolist(),
        }
        write_text(json.dumps(fields, ensure_ascii=False, allow_nan=False) + "\n", path)

    @classmethod
    def read(cls, path: str | Path) -> "Certificate":
        with blaming(path):
            try:
                fields = json.loads(Path(path).read_bytes())
                if fields["format"] == FORMAT and fields["version"] == VERSION:
                    return cls(
                        tuple(map(str, fields["names"])),
                        float(fields["norm"]),
                        float(fields["lower_bound"]),
                        np.array(fields["twins"], np.int64).reshape(len(fields["names"])),
                        np.array(fields["quartets"], np.int64).reshape(-1, 4),
                        np.array(fields["duals"], np.float64).reshape(len(fields["quartets"]) // 4),
                    )
            except (KeyError, OverflowError, TypeError, ValueError) as error:
                raise InputError("is not a treefit certificate, or is damaged") from error
            raise InputError(f"is not a version {VERSION} certificate; a later treefit may read it")
