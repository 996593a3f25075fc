# From a knowledge graph to item features.


# An endpoint is queried from where Snakemake was started, as for downloads.
rule graph:
    input:
        unpack(reruns.inputs(settings.graph, ratings=layout.ratings, source=paths.built_in_graph)),
    output:
        graph=layout.graph,
    log:
        layout.log("graph", "dataset"),
    localrule: plan.has_endpoint()
    conda:
        ENVIRONMENT
    resources:
        mem_mb=needs.memory("graph"),
        runtime=needs.minutes("graph"),
    params:
        spec=reruns.spec(settings.graph),
    script:
        "../scripts/graph.py"


rule feature_set:
    input:
        unpack(reruns.inputs(settings.features, graph=layout.graph, dataset=layout.dataset)),
    output:
        features=layout.features,
    log:
        layout.log("features", "dataset", "feature_type", "hop"),
    group:
        needs.batch("features")
    conda:
        ENVIRONMENT
    resources:
        mem_mb=needs.memory("features"),
        runtime=needs.minutes("features"),
    params:
        spec=reruns.spec(settings.features),
    script:
        "../scripts/features.py"


rule coverage:
    input:
        unpack(reruns.inputs(settings.graph_coverage, graph=layout.graph, dataset=layout.dataset)),
    output:
        coverage=layout.coverage,
    log:
        layout.log("coverage", "dataset"),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=needs.memory("graph_coverage"),
        runtime=needs.minutes("graph_coverage"),
    params:
        spec=reruns.spec(settings.graph_coverage),
    script:
        "../scripts/graph_coverage.py"


rule features:
    input:
        paths.all_features,
