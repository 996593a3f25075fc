"""Score each detector on each injection of one attack."""

from shillbench.pipeline.job import running
from shillbench.attacks.shared.stored import read_profiles
from shillbench.core.components import build
from shillbench.core.storage import write_parquet
from shillbench.data.dataset import Dataset
from shillbench.defences.base import Detector
from shillbench.evaluation.detection import measure_detection
from shillbench.graph.features import Features

with running(globals()) as job:
    dataset, intent = Dataset.load(job.input.dataset), job.settings["intent"]
    detectors = {name: build(part, Detector) for name, part in job.settings["detectors"].items()}
    features = job.optional("features", Features.load)
    fakes = read_profiles(job.input.profiles, dataset, intent)
    table = measure_detection(dataset, detectors, intent, fakes, features)
    write_parquet(job.output.detection, table)
