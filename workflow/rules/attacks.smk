# Forge the fake profiles. Every model is attacked with the same ones.


rule forge:
    input:
        unpack(
            reruns.inputs(settings.forge, dataset=layout.dataset, features=paths.attack_features)
        ),
    output:
        profiles=layout.profiles,
        pools=layout.pools,
    log:
        layout.log("forge", *PROFILE_SET),
    group:
        needs.batch("forge")
    conda:
        ENVIRONMENT
    resources:
        mem_mb=needs.memory("forge"),
        runtime=needs.minutes("forge"),
    params:
        spec=reruns.spec(settings.forge),
    script:
        "../scripts/forge.py"


rule profiles:
    input:
        plan.each(layout.profiles),
