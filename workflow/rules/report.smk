# The final tables and the report.


rule feature_table:
    input:
        unpack(reruns.inputs(settings.feature_table, sets=paths.swept_features)),
    output:
        tsv=layout.features_tsv,
        parquet=layout.features_parquet,
    log:
        layout.log("feature_table", "dataset"),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=needs.memory("feature_table"),
        runtime=needs.minutes("feature_table"),
    params:
        spec=reruns.spec(settings.feature_table),
    script:
        "../scripts/feature_table.py"


# The provenance is written with the tables, so that no stage or failure can part the two.
rule tables:
    input:
        unpack(
            reruns.inputs(
                settings.tables, measurements=paths.measurements, sources=paths.built_in_datasets
            )
        ),
    output:
        **layout.tsv,
        **layout.parquet,
        findings=layout.findings,
        audit=layout.audit,
        provenance=layout.provenance,
    log:
        layout.log("tables"),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=needs.memory("tables"),
        runtime=needs.minutes("tables"),
    params:
        spec=reruns.spec(settings.tables),
    script:
        "../scripts/tables.py"


rule chart_library:
    input:
        unpack(reruns.inputs(settings.chart_library)),
    output:
        script=layout.chart_library,
    log:
        layout.log("chart_library"),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=needs.memory("chart_library"),
        runtime=needs.minutes("chart_library"),
    params:
        spec=reruns.spec(settings.chart_library),
    script:
        "../scripts/chart_library.py"


# Snakemake deletes a directory() before it runs the job. So these two are in the cache, for
# `snakemake --report`, and the job copies their files to the folders that users see.
rule report:
    input:
        unpack(
            reruns.inputs(settings.report, shown=paths.shown, chart_library=layout.chart_library)
        ),
    output:
        page=report(layout.page, category="Report"),
        figures=report(
            directory(layout.cached_figures), patterns=["{name}.svg"], category="Figures"
        ),
        latex=report(directory(layout.cached_latex), patterns=["{name}.tex"], category="Tables"),
    log:
        layout.log("report"),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=needs.memory("report"),
        runtime=needs.minutes("report"),
    params:
        spec=reruns.spec(settings.report),
    script:
        "../scripts/report.py"
