# The plan, which every other rule file reads.

from treefit.pipeline.wiring import Wiring

PLAN = Wiring(config, workflow)
ENVIRONMENT = "../../envs/treefit.yaml"


wildcard_constraints:
    sample=r"\w[\w.-]*",
    method=r"\w+",
    part=r"\d+",
