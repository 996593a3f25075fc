"""The small experiment that the workflow's tests share."""

import shutil
from pathlib import Path

from shillbench.data.synthetic.demo import Demo
from tests.workflow.project import Project

CONFIG = {
    "datasets": {
        "shop": {"ratings": "ratings.csv", "mapping": "mapping.tsv", "graph": "graph.nt"},
        "plain": {"ratings": "plain.csv"},
    },
    "models": {"mf": {"factors": 4, "epochs": 3}, "mine": {"use": "item_means.py:ItemMeans"}},
    "sweep": {
        "datasets": ["shop", "plain"],
        "feature_types": ["none", "categorical"],
        "hops": [1],
        "attacks": ["random", "average"],
        "sizes": [0.1],
        "models": ["mf", "mine"],
    },
    "targets": {"count": 3},
    "noise_refits": 1,
}


def create(folder):
    project = Project.create(folder, CONFIG)
    Demo(users=50, items=40, ratings=500, seed=1).write(folder)
    (project / "ratings.csv").rename(project / "plain.csv")
    Demo(users=80, items=60, ratings=1200).write(folder)
    shutil.copy(Path(__file__).with_name("item_means.py"), folder)
    (project / "damping.py").write_text("RATINGS = 5\n")
    return project


def narrow(project):
    """Cut the sweep down to the plug-in's cell under one attack on the dataset with no graph."""
    cut = {"datasets": "plain", "feature_types": "none", "attacks": "random", "models": "mine"}
    for key, name in cut.items():
        project.set(f"sweep.{key}", [name])
    return project
