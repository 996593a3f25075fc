# From ratings files to a split dataset with its targets.


step = steps.named("source", settings.source)


rule source:
    input:
        step.out_of_date,
    output:
        folder=directory(layout.source),
    log:
        layout.log("source", "dataset"),
    conda:
        ENVIRONMENT
    params:
        order=step.order,
    script:
        "../scripts/source.py"


step = steps.named("read", settings.read)


rule read:
    input:
        step.out_of_date,
        source=needed.built_in_ratings,
    output:
        ratings=layout.ratings,
    log:
        layout.log("read", "dataset"),
    conda:
        ENVIRONMENT
    params:
        order=step.order,
    script:
        "../scripts/read.py"


step = steps.named("dataset", settings.dataset)


rule dataset:
    input:
        step.out_of_date,
        ratings=layout.ratings,
        graph=needed.graph,
    output:
        dataset=layout.dataset,
        account=layout.account,
    log:
        layout.log("dataset", "dataset"),
    conda:
        ENVIRONMENT
    params:
        order=step.order,
    script:
        "../scripts/dataset.py"


rule datasets:
    input:
        plan.each(layout.account),
