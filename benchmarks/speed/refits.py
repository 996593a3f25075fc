"""One refit with the ranking of all users, beside other libraries, on one thread.

"In a cell" is the mean over a cell's 50 targets, shared work included. "Through the command" is the
cell's job and that of its profiles, for each refit. Rating models face `average` with no holdout,
and click models face `bandwagon`, both at 2.5%.
"""

from time import process_time

import numpy as np
import pandas as pd

from benchmarks.speed.jobs import read, run_compiled
from benchmarks.speed.references import references
from shillbench.config.schema import Config
from shillbench.core.components import built_in
from shillbench.data.targets import refitted_targets
from shillbench.evaluation.metrics import evaluation_set, metrics
from shillbench.models.base import Injection, Model
from shillbench.notebook import Bench


def in_a_cell(model, dataset, injections):
    eval_set, began = evaluation_set(dataset, [10]), process_time()
    answers = model.refit(dataset.train, injections, eval_set, dataset.seed)
    for injection, answer in zip(injections, answers, strict=True):
        metrics(dataset, eval_set, injection.targets, answer, [10], model.predicts_ratings)
    return (process_time() - began) / len(injections)


def through_the_command(jobs, name, model, targets):
    own = jobs[(jobs["rule"] == "forge") | ((jobs["rule"] == "cell") & (jobs["model"] == name))]
    other_seeds = model.seeded * Config().noise_refits * refitted_targets(targets)
    return own["seconds"].sum() / (targets + other_seeds)


def rows(args, file):
    config = read(file)
    sweep = config["sweep"]
    for data, source in config["datasets"].items():
        jobs = run_compiled(args, file, datasets=[data]).jobs
        source = source | {"ratings": [str(args.data / name) for name in source["ratings"]]}
        bench = Bench(source, targets=config["targets"], holdout=config["holdout"])
        dataset, fakes = bench.dataset, bench.forge(*sweep["attacks"], *sweep["sizes"]).profiles
        injections = list(map(Injection, fakes, dataset.target_groups("push")))
        for name in sweep["models"]:
            model = built_in(Model)[name]()
            in_a_cell(model, dataset, injections[:1])  # Compiles or loads the kernels.
            repeats = [in_a_cell(model, dataset, injections) for _ in range(3)]
            ours = {
                "In a cell": np.median(repeats),
                "Through the command": through_the_command(jobs, name, model, len(fakes)),
            }
            for reference, seconds in references(name, dataset, fakes[0], args.peers):
                yield {
                    "Data": data,
                    "Model": name,
                    "Reference": f"{reference}, {seconds:.3g} s",
                } | {
                    key: f"{own * 1e3:.0f} ms, {_ratio(seconds / own)}x"
                    for key, own in ours.items()
                }


def table(args):
    return pd.DataFrame([*rows(args, "rating_refits"), *rows(args, "click_refits")])


def _ratio(value):
    return f"{value:,.{int(np.round(value, 1) < 10)}f}"
