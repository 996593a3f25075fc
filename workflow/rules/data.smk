# From ratings files to a split dataset with its targets.


# A cluster's nodes often cannot reach the internet, so this runs where Snakemake was started.
rule source:
    input:
        unpack(reruns.inputs(settings.source)),
    output:
        checksums=layout.source_checksums,
    log:
        layout.log("source", "dataset"),
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        mem_mb=needs.memory("source"),
        runtime=needs.minutes("source"),
    params:
        spec=reruns.spec(settings.source),
    script:
        "../scripts/source.py"


rule read:
    input:
        unpack(reruns.inputs(settings.read, source=paths.built_in_ratings)),
    output:
        ratings=layout.ratings,
    log:
        layout.log("read", "dataset"),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=needs.memory("read"),
        runtime=needs.minutes("read"),
    params:
        spec=reruns.spec(settings.read),
    script:
        "../scripts/read.py"


rule dataset:
    input:
        unpack(reruns.inputs(settings.dataset, ratings=layout.ratings, graph=paths.graph)),
    output:
        dataset=layout.dataset,
        account=layout.account,
    log:
        layout.log("dataset", "dataset"),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=needs.memory("dataset"),
        runtime=needs.minutes("dataset"),
    params:
        spec=reruns.spec(settings.dataset),
    script:
        "../scripts/dataset.py"


rule datasets:
    input:
        plan.each(layout.account),
