"""A plug-in model. A file called `fault` in the folder of the run makes its fits go wrong."""

import os
import resource
import signal
import time
from dataclasses import dataclass
from pathlib import Path

import damping
import numpy as np

from shillbench.core.errors import InputError
from shillbench.models.base import Fit, Model


class ItemMeans(Model):
    def fit(self, ratings, seed):
        if Path("fault").exists():
            go_wrong(Path("fault").read_text())
        totals = np.bincount(ratings.item, ratings.value - 3, len(ratings.items))
        counts = np.bincount(ratings.item, minlength=len(ratings.items))
        return SameForAll(3 + totals / (counts + damping.RATINGS))


@dataclass
class SameForAll(Fit):
    means: np.ndarray

    def scores(self, users):
        return np.tile(self.means, (len(users), 1))


def go_wrong(how):
    match how:
        case "hang":
            print("The plug-in is waiting.")
            Path("waiting").touch()
            deadline = time.monotonic() + 300
            while Path("fault").exists() and time.monotonic() < deadline:
                time.sleep(0.05)
        case "refuse":
            raise InputError("shop.db: no such table.")
        case "bug":
            raise ZeroDivisionError("a bug in the plug-in")
        case "killed":
            os.kill(os.getpid(), signal.SIGKILL)
        case "no space":
            resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))
        case "edit":
            Path("damping.py").write_text("RATINGS = 50\n")
