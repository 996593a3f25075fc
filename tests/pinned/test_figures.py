"""Each target's figures in a small sweep over every attack, model and defence, as released.

A change that is meant to move them rewrites the file: `python -m tests.pinned.test_figures`.
"""

from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import pytest

from shillbench.attacks.base import Attack
from shillbench.core.components import built_in
from shillbench.defences.base import Detector
from shillbench.models.base import Model
from shillbench.notebook import Bench

FILE = Path(__file__).with_name("figures.tsv")
CELL = ["attack", "intent", "feature_type", "hop", "model", "defence"]
FIGURES = [
    *("fake_users", "hit_ratio_before", "hit_ratio", "lift", "hit_ratio_published"),
    *("prediction_shift", "rmse_before", "rmse", "mae", "ndcg_before", "recall_before"),
    *("genuine_flagged", "fakes_flagged"),
]
SIZE = 0.1
UNPINNED = {"gradient", "revadv", "lightgcn", "mult_vae", "neumf"}
"""Their searches and training magnify the rounding that differs between processors."""


def cells():
    """Each attack on one model, each model and defence under one attack, and each feature set."""
    for attack in built_in(Attack).keys() - UNPINNED:
        yield attack, "push", "none", 0, "mf", "none"
        if attack != "imported":
            yield attack, "nuke", "categorical", 1, "baseline", "none"
    for model in built_in(Model).keys() - {"command", "mf", *UNPINNED}:
        yield "bandwagon", "push", "none", 0, model, "none"
    for defence in built_in(Detector):
        yield "love_hate", "push", "none", 0, "mf", defence
    for kind in ("categorical", "ontological", "factual", "all"):
        yield "average", "push", kind, 2, "item_knn", "none"


@cache
def bench():
    dataset = {"use": "demo", "generate": {"users": 150, "items": 80, "ratings": 2500}}
    return Bench(dataset, targets={"count": 3})


def measure(attack, intent, feature_type, hop, model, defence):
    definition = {"use": attack, "intent": intent}
    with TemporaryDirectory() as scratch:
        if attack == "imported":
            definition["file"] = f"{scratch}/profiles.parquet"
            bench().forge("segment", 2 * SIZE).table().to_parquet(definition["file"])
        fakes = bench().forge(definition, SIZE, feature_type, hop)
    defended = {} if defence == "none" else {"defence": defence}
    return bench().evaluate({"use": model, **defended}, fakes)[["target", *FIGURES]]


@pytest.mark.parametrize("cell", sorted(cells()), ids=lambda cell: "-".join(map(str, cell)))
def test_a_cell_gives_its_pinned_figures(cell):
    pinned = pd.read_csv(FILE, sep="\t").groupby(CELL).get_group(cell)
    # Single-precision sums differ between processors by about this much.
    pd.testing.assert_frame_equal(
        measure(*cell),
        pinned[["target", *FIGURES]].reset_index(drop=True),
        check_dtype=False,
        rtol=0,
        atol=2e-6,
    )


if __name__ == "__main__":
    tables = {cell: measure(*cell) for cell in sorted(cells())}
    rows = pd.concat(tables, names=CELL).reset_index(CELL)
    rows.to_csv(FILE, sep="\t", index=False, float_format="%.8g")
