"""Fit one model on one dataset's clean ratings, and measure what its cells start from."""

from shillbench.pipeline.job import running
from shillbench.config.recipe import assemble, require_times
from shillbench.core.storage import write_json, write_parquet
from shillbench.data.dataset import Dataset
from shillbench.evaluation.clean import measure_clean
from shillbench.graph.features import Features

with running(globals()) as job:
    model = assemble(job.settings["recipe"], job.tuning(), job.optional("features", Features.load))
    dataset = Dataset.load(job.input.dataset)
    require_times(job.settings["recipe"], dataset.train)
    clean, times = measure_clean(
        dataset,
        model,
        job.settings["top_k"],
        job.settings["noise_refits"],
        job.settings["all_lists"],
    )
    write_parquet(job.output.clean, clean)
    write_json(job.output.times, times)
