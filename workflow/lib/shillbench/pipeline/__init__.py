"""The only package that knows Snakemake: what each job is given, and when it reruns."""
