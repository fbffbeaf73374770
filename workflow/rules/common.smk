# The plan, which every other rule file reads.
#
# `PLAN.step(JOB, reads, ...)` says which settings a rule's command reads, which samples have the
# job (`of`, `when`) and what it takes (`need`). It then gives the rule its settings file, the
# user's files that those name (`given`), its log and its resources. Where a sample has no such job,
# the settings file is one that nothing makes, so Snakemake passes the rule over.

from treefit.api import costs
from treefit.pipeline.batching import batches
from treefit.pipeline.units import ALIGNING, Group, Refused, Sample
from treefit.pipeline.wiring import Wiring, flags, output_flags

PLAN = Wiring(config, workflow)
ENVIRONMENT = "../../envs/treefit.yaml"
MATRIX = PLAN.path("work/distances.tfm")


wildcard_constraints:
    sample=r"\w[\w.-]*",
    method=r"[a-z]+",
    genome=r"\w+",
    part=r"\d+",


def shown(name, caption, category):
    """A sample's file that Snakemake's own report lists."""
    return report(
        PLAN.path(name),
        caption=f"../report/{caption}.rst",
        category=category,
        labels={"sample": "{sample}", "file": name},
    )
