# Forge the fake profiles, which all models then meet.

step = steps.named("forge", settings.forge)


rule forge:
    input:
        step.out_of_date,
        dataset=layout.dataset,
        features=needed.attack_features,
    output:
        profiles=layout.profiles,
        pools=layout.pools,
    log:
        layout.log("forge", *ATTACK_WILDCARDS),
    conda:
        ENVIRONMENT
    params:
        order=step.order,
    script:
        "../scripts/forge.py"


rule profiles:
    input:
        plan.each(layout.profiles),
