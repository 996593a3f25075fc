# Score the detectors on each set of profiles.


rule detect:
    input:
        unpack(
            reruns.inputs(
                settings.detect,
                dataset=layout.dataset,
                features=paths.detector_features,
                profiles=layout.profiles,
            )
        ),
    output:
        detection=layout.detection,
    log:
        layout.log("detect", *PROFILE_SET),
    group:
        needs.batch("detect")
    conda:
        ENVIRONMENT
    resources:
        mem_mb=needs.memory("detect"),
        runtime=needs.minutes("detect"),
    params:
        spec=reruns.spec(settings.detect),
    script:
        "../scripts/detect.py"
