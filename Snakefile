include: "workflow/rules/setup.smk"
include: "workflow/rules/running.smk"
include: "workflow/rules/data.smk"
include: "workflow/rules/graph.smk"
include: "workflow/rules/attacks.smk"
include: "workflow/rules/models.smk"
include: "workflow/rules/defences.smk"
include: "workflow/rules/audit.smk"
include: "workflow/rules/report.smk"


rule all:
    default_target: True
    input:
        layout.page,
        list(layout.tsv.values()),
        list(layout.parquet.values()),
        plan.each(layout.features_tsv),
        # The cells are listed too, so that one that cannot be made is an error and not a no-op.
        plan.each(layout.outcome),
