"""The workflow's Python: from a config to planned jobs, the jobs' steps, and the run's record.

Nothing outside `steps` imports numba, since Snakemake loads this package for every cluster job.
"""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1]

_BUNDLED = PACKAGE / "pipeline" / "bundled"
#: The folder that holds workflow/, config/ and envs/: a wheel's copy, or the checkout.
ROOT = _BUNDLED if _BUNDLED.is_dir() else PACKAGE.parent
WORKFLOW = ROOT / "workflow"
SNAKEFILE = str(WORKFLOW / "Snakefile")
