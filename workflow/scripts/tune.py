"""Pick one model's settings for one dataset by cross-validation."""

from shillbench.pipeline.job import running
from shillbench.core.storage import write_json
from shillbench.core.withheld import withheld_tuning
from shillbench.data.dataset import Dataset
from shillbench.evaluation.tuning import tune

with running(globals()) as job:
    model = job.settings["model"]
    found = tune(Dataset.load(job.input.dataset), model, job.settings["tune"])
    write_json(job.output.tuned, withheld_tuning(model, found))
