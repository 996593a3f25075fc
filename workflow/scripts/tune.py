"""Pick one model's settings for one dataset by cross-validation."""

from shillbench.core.storage import write_json
from shillbench.data.dataset import Dataset
from shillbench.evaluation.tuning import tune
from shillbench.pipeline.job import running

with running(globals()) as job:
    dataset = Dataset.load(job.input.dataset)
    write_json(job.output.tuned, tune(dataset, job.settings["model"], job.settings["tune"]))
