# Why jobs rerun, and the hooks around a run.
#
# Each job leaves a receipt of its settings, code and checksums. Where that no longer holds,
# `reruns.inputs` adds one of this rule's outputs to the job's inputs, so the job runs after it.
# A dry run shows the output's name, such as settings-changed, as the job's reason.

from shillbench.pipeline.run import Run


rule out_of_date:
    input:
        reruns.trigger,
    output:
        touch(list(reruns.reasons.values())),


hooks = Run(launch, reruns)


onstart:
    hooks.start()


onsuccess:
    hooks.succeed()


onerror:
    hooks.fail()
