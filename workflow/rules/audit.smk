# The fewest accounts that an attack needs, and the rings that are in the data already.


rule search:
    input:
        unpack(
            reruns.inputs(
                settings.search,
                dataset=layout.dataset,
                tuned=paths.tuned,
                features=paths.all_search_features,
                clean=layout.clean,
            )
        ),
    output:
        search=layout.search,
    log:
        layout.log("search", "dataset", "feature_type", "hop", "attack", "model"),
    conda:
        ENVIRONMENT
    threads: needs.threads
    resources:
        mem_mb=needs.memory("search"),
        runtime=needs.minutes("search"),
        cpus_per_task=needs.cpus(launch.is_on_cluster),
        gpu=needs.gpus,
    params:
        spec=reruns.spec(settings.search),
    script:
        "../scripts/search.py"


rule scan:
    input:
        unpack(reruns.inputs(settings.scan, ratings=layout.ratings)),
    output:
        rings=layout.rings,
    log:
        layout.log("scan", "dataset"),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=needs.memory("scan"),
        runtime=needs.minutes("scan"),
    params:
        spec=reruns.spec(settings.scan),
    script:
        "../scripts/scan.py"
