# Score the detectors on each set of profiles.

step = steps.named("detect", settings.detect)


rule detect:
    input:
        step.out_of_date,
        dataset=layout.dataset,
        features=needed.detector_features,
        profiles=layout.profiles,
    output:
        detection=layout.detection,
    log:
        layout.log("detect", *ATTACK_WILDCARDS),
    conda:
        ENVIRONMENT
    params:
        order=step.order,
    script:
        "../scripts/detect.py"
