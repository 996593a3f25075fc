# From a knowledge graph to item features.

step = steps.named("graph", settings.graph)


rule graph:
    input:
        step.out_of_date,
        ratings=layout.ratings,
        source=needed.built_in_graph,
    output:
        graph=layout.graph,
    log:
        layout.log("graph", "dataset"),
    conda:
        ENVIRONMENT
    params:
        order=step.order,
    script:
        "../scripts/graph.py"


step = steps.named("features", settings.features)


rule feature_set:
    input:
        step.out_of_date,
        graph=layout.graph,
        dataset=layout.dataset,
    output:
        features=layout.features,
    log:
        layout.log("features", "dataset", "feature_type", "hop"),
    conda:
        ENVIRONMENT
    params:
        order=step.order,
    script:
        "../scripts/features.py"


step = steps.named("graph_coverage", settings.graph_coverage)


rule coverage:
    input:
        step.out_of_date,
        graph=layout.graph,
        dataset=layout.dataset,
    output:
        coverage=layout.coverage,
    log:
        layout.log("coverage", "dataset"),
    conda:
        ENVIRONMENT
    params:
        order=step.order,
    script:
        "../scripts/graph_coverage.py"


rule features:
    input:
        needed.all_features,
