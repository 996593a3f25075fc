# The lock, the resources, the progress and the messages of a run.

from shillbench.pipeline.run import attend

attend(workflow, plan)


onstart:
    steps.announce()
