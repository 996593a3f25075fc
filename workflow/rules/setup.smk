# Find the library, check the config and plan the sweep.

import os
import sys
from pathlib import Path

# A clone's own library comes before any installed copy, here and in every job.
WORKFLOW = Path(str(workflow.current_basedir)).parent
LIBRARY = str(WORKFLOW / "lib")
sys.path.insert(0, LIBRARY)
os.environ.update(PYTHONPATH=os.pathsep.join(filter(None, [LIBRARY, os.getenv("PYTHONPATH")])))

from shillbench.config.plan import Plan
from shillbench.config.schema import NAME
from shillbench.pipeline.launch import mend_executable, plain_errors, typed_config
from shillbench.pipeline.steps import Steps
from shillbench.pipeline.wiring import JobInputs, JobSettings

with plain_errors():
    plan = Plan.of(typed_config(workflow))

mend_executable()
ENVIRONMENT = str(WORKFLOW.parent / "envs" / "shillbench.yaml")
steps = Steps(workflow, plan, WORKFLOW / "scripts", ENVIRONMENT)
layout = plan.layout
settings, needed = JobSettings(plan), JobInputs(plan)
ATTACK_WILDCARDS = ("dataset", "feature_type", "hop", "attack", "size")


wildcard_constraints:
    dataset=NAME,
    feature_type=NAME,
    hop="[012]",
    attack=NAME,
    size="[0-9.]+",
    model=f"(?!profiles[.]){NAME}",
