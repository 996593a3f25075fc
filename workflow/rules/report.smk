# The final tables and the report.

RESULTS = [
    *layout.tsv.values(),
    *layout.parquet.values(),
    *plan.each(layout.features_tsv),
    layout.page,
]

step = steps.named("feature_table", settings.feature_table)


rule feature_table:
    input:
        step.out_of_date,
        needed.swept_features,
    output:
        tsv=layout.features_tsv,
        parquet=layout.features_parquet,
    log:
        layout.log("feature_table", "dataset"),
    conda:
        ENVIRONMENT
    params:
        order=step.order,
    script:
        "../scripts/feature_table.py"


# The provenance is written with the tables, so that no stage or failure can part the two.
step = steps.named("tables", settings.tables)


rule tables:
    input:
        step.out_of_date,
        needed.measurements,
        sources=needed.built_in_datasets,
    output:
        **layout.tsv,
        **layout.parquet,
        findings=layout.findings,
        provenance=layout.provenance,
    log:
        layout.log("tables"),
    conda:
        ENVIRONMENT
    params:
        order=step.order,
    script:
        "../scripts/tables.py"


step = steps.named("chart_library", settings.chart_library)


rule chart_library:
    input:
        step.out_of_date,
    output:
        script=layout.chart_library,
    log:
        layout.log("chart_library"),
    conda:
        ENVIRONMENT
    params:
        order=step.order,
    script:
        "../scripts/chart_library.py"


step = steps.named("report", settings.report)


rule report:
    input:
        step.out_of_date,
        needed.shown,
        chart_library=layout.chart_library,
    output:
        page=report(layout.page, category="Report"),
        figures=report(directory(layout.figures), patterns=["{name}.svg"], category="Figures"),
        latex=report(directory(layout.latex), patterns=["{name}.tex"], category="Tables"),
    log:
        layout.log("report"),
    conda:
        ENVIRONMENT
    params:
        order=step.order,
    script:
        "../scripts/report.py"
