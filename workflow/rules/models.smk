# Fit each model on the clean ratings, then again after each injection.

step = steps.named("tune", settings.tune)


rule tune:
    input:
        step.out_of_date,
        dataset=layout.dataset,
    output:
        tuned=layout.tuned,
    log:
        layout.log("tune", "dataset", "model"),
    conda:
        ENVIRONMENT
    params:
        order=step.order,
    script:
        "../scripts/tune.py"


step = steps.named("clean", settings.clean)


rule clean:
    input:
        step.out_of_date,
        dataset=layout.dataset,
        tuned=needed.tuned,
        features=needed.defence_features,
    output:
        clean=layout.clean,
        times=layout.clean_times,
    log:
        layout.log("clean", "dataset", "model"),
    conda:
        ENVIRONMENT
    params:
        order=step.order,
    script:
        "../scripts/clean.py"


step = steps.named("cell", settings.cell)


rule cell:
    input:
        step.out_of_date,
        dataset=layout.dataset,
        tuned=needed.tuned,
        features=needed.defence_features,
        clean=layout.clean,
        profiles=layout.profiles,
    output:
        outcome=layout.outcome,
        times=layout.times,
    log:
        layout.log("cell", *ATTACK_WILDCARDS, "model"),
    conda:
        ENVIRONMENT
    params:
        order=step.order,
    script:
        "../scripts/cell.py"
