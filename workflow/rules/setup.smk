# Find the library, check the config and plan the sweep.

import os
import sys
from pathlib import Path

# A clone's own library comes before any installed copy, here and in every job.
WORKFLOW = Path(str(workflow.current_basedir)).parent
LIBRARY = str(WORKFLOW / "lib")
sys.path.insert(0, LIBRARY)
os.environ.update(PYTHONPATH=os.pathsep.join(filter(None, [LIBRARY, os.getenv("PYTHONPATH")])))

from shillbench.analysis.outline import PROFILE_SET
from shillbench.config.schema import NAME, REPEAT
from shillbench.core.withheld import withheld
from shillbench.pipeline.inputs import JobInputs
from shillbench.pipeline.launch import Launch
from shillbench.pipeline.reruns import Reruns
from shillbench.pipeline.resources import JobResources
from shillbench.pipeline.wiring import JobSettings

launch = Launch.of(workflow, config)
plan, layout = launch.plan, launch.plan.layout
# Snakemake writes `config` into each job's script and into its own report.
config = withheld(plan.resolved())

ENVIRONMENT = str(WORKFLOW.parent / "envs" / "shillbench.yaml")
settings, paths = JobSettings(plan), JobInputs(plan)
reruns = Reruns(launch, WORKFLOW / "scripts", ENVIRONMENT)
needs = JobResources(plan, launch.batch_size)


wildcard_constraints:
    dataset=f"{NAME}(?:{REPEAT}[0-9]+)?",
    feature_type=NAME,
    hop="[012]",
    attack=NAME,
    size="[0-9.]+(?:accounts)?",
    model=f"(?!profiles[.]){NAME}",
