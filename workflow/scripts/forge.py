"""Forge the fake profiles of one attack at one size, for every target."""

from shillbench.attacks.base import Attack
from shillbench.attacks.shared.forge import forge
from shillbench.attacks.shared.stored import write_profiles
from shillbench.core.components import build
from shillbench.core.storage import write_json
from shillbench.data.dataset import Dataset
from shillbench.graph.features import Features
from shillbench.graph.relatedness.base import Measure
from shillbench.pipeline.job import running

with running(globals()) as job:
    dataset, attack = Dataset.load(job.input.dataset), build(job.settings["attack"], Attack)
    semantic = job.settings["feature_type"]
    features, control = job.optional("features", Features.load), None
    if features:
        features = features.under(build(semantic["settings"]["measure"], Measure))
        control = semantic["settings"]["control"]
    fakes, notes = forge(dataset, attack, job.settings["size"], features, control)
    write_profiles(job.output.profiles, dataset, attack.intent, fakes)
    write_json(job.output.pools, notes)
