"""Search for the fewest accounts with which one attack takes each target into enough lists."""

from functools import partial

from shillbench.pipeline.job import running
from shillbench.attacks.base import Attack
from shillbench.attacks.shared.budget import fake_count
from shillbench.attacks.shared.forge import forge_counts, semantics
from shillbench.config.recipe import assemble, has_detector
from shillbench.core.components import build
from shillbench.core.storage import read_parquet, write_parquet
from shillbench.data.dataset import Dataset
from shillbench.defences.base import Detector
from shillbench.evaluation.search import AccountSearch
from shillbench.graph.features import Features
from shillbench.pipeline.progress import Progress

with running(globals()) as job:
    progress, given = Progress(job, is_shown=False), job.settings
    dataset, attack = Dataset.load(job.input.dataset), build(given["attack"], Attack)
    features = {use: Features.load(path) for use, path in given["features"].items()}
    semantic = semantics(features.get("attack"), given["feature_type"])
    count = partial(fake_count, users=len(dataset.train.users))
    search = AccountSearch(
        dataset,
        assemble(given["recipe"], job.tuning(), features.get("defence")),
        lambda own, counts: forge_counts(own, attack, counts, *semantic)[0],
        read_parquet(job.input.clean),
        given["k"],
        given["reach"],
        min(count(given["ceiling"]), max(map(count, given["available"]))),
        has_detector(given["recipe"]),
    )
    detectors = {name: build(part, Detector) for name, part in given["detectors"].items()}
    found = search.run(detectors, features.get("defence"), progress.resume)
    write_parquet(job.output.search, found)
