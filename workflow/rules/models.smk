# Fit each model on the clean ratings, then again after each injection.
# Every cell of a model waits for `tune` and `clean`, so those go first and leave no core idle.


rule tune:
    input:
        unpack(reruns.inputs(settings.tune, dataset=layout.dataset)),
    output:
        tuned=layout.tuned,
    log:
        layout.log("tune", "dataset", "model"),
    priority: 1
    conda:
        ENVIRONMENT
    threads: needs.threads
    resources:
        mem_mb=needs.memory("tune"),
        runtime=needs.minutes("tune"),
        cpus_per_task=needs.cpus(launch.is_on_cluster),
        gpu=needs.gpus,
    params:
        spec=reruns.spec(settings.tune),
    script:
        "../scripts/tune.py"


rule clean:
    input:
        unpack(
            reruns.inputs(
                settings.clean,
                dataset=layout.dataset,
                tuned=paths.tuned,
                features=paths.defence_features,
            )
        ),
    output:
        clean=layout.clean,
        times=layout.clean_times,
    log:
        layout.log("clean", "dataset", "model"),
    priority: 1
    conda:
        ENVIRONMENT
    threads: needs.threads
    resources:
        mem_mb=needs.memory("clean"),
        runtime=needs.minutes("clean"),
        cpus_per_task=needs.cpus(launch.is_on_cluster),
        gpu=needs.gpus,
    params:
        spec=reruns.spec(settings.clean),
    script:
        "../scripts/clean.py"


rule cell:
    input:
        unpack(
            reruns.inputs(
                settings.cell,
                dataset=layout.dataset,
                tuned=paths.tuned,
                features=paths.defence_features,
                clean=layout.clean,
                profiles=layout.profiles,
            )
        ),
    output:
        outcome=layout.outcome,
        seed_refits=layout.seed_refits,
        times=layout.times,
    log:
        layout.log("cell", *PROFILE_SET, "model"),
    group:
        needs.batch("cell")
    conda:
        ENVIRONMENT
    threads: needs.threads
    resources:
        mem_mb=needs.memory("cell"),
        runtime=needs.minutes("cell"),
        cpus_per_task=needs.cpus(launch.is_on_cluster),
        gpu=needs.gpus,
    params:
        spec=reruns.spec(settings.cell),
    script:
        "../scripts/cell.py"
