"""Refit one model after each injection of one attack, and measure what moved."""

from shillbench.pipeline.job import running
from shillbench.attacks.shared.stored import read_profiles
from shillbench.config.recipe import assemble
from shillbench.core.storage import read_parquet, write_json, write_parquet
from shillbench.data.dataset import Dataset
from shillbench.evaluation.cell import measure_cell
from shillbench.evaluation.seeds import measure_seeds
from shillbench.graph.features import Features
from shillbench.pipeline.progress import Progress

with running(globals()) as job:
    progress = Progress(job)
    model = assemble(job.settings["recipe"], job.tuning(), job.optional("features", Features.load))
    dataset, intent = Dataset.load(job.input.dataset), job.settings["intent"]
    fakes = read_profiles(job.input.profiles, dataset, intent)
    cell = (dataset, model, intent, fakes, read_parquet(job.input.clean), job.settings["top_k"])
    outcome = measure_cell(*cell, "all" if job.settings["all_lists"] else "some", progress.resume)
    write_json(job.output.times, {"refit_seconds": progress.seconds / len(fakes)})
    write_parquet(job.output.outcome, outcome)
    write_parquet(job.output.seed_refits, measure_seeds(*cell, outcome, progress.resume))
