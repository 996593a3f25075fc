"""Forge the fake profiles of one attack at one size, for every target."""

from shillbench.pipeline.job import running
from shillbench.attacks.base import Attack
from shillbench.attacks.shared.forge import forge, semantics
from shillbench.attacks.shared.stored import write_profiles
from shillbench.core.components import build
from shillbench.core.storage import write_json
from shillbench.data.dataset import Dataset
from shillbench.graph.features import Features

with running(globals()) as job:
    dataset, attack = Dataset.load(job.input.dataset), build(job.settings["attack"], Attack)
    semantic = semantics(job.optional("features", Features.load), job.settings["feature_type"])
    fakes, notes = forge(dataset, attack, job.settings["size"], *semantic)
    write_profiles(job.output.profiles, dataset, attack.intent, fakes)
    write_json(job.output.pools, notes)
