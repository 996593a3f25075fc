"""Filter and split one dataset's ratings, and choose its targets."""

from shillbench.pipeline.job import running
from shillbench.core.storage import write_json
from shillbench.data.io.read import Reading
from shillbench.data.prepare import prepare_reading
from shillbench.graph.neighbourhood import Neighbourhood

with running(globals()) as job:
    graph = job.optional("graph", Neighbourhood.load)
    described = graph.described() if graph else None
    dataset, account = prepare_reading(Reading.load(job.input.ratings), described, job.settings)
    dataset.save(job.output.dataset)
    write_json(job.output.account, account)
