from dataclasses import replace

import pandas as pd
import pytest

from shillbench.evaluation.cell import measure_cell
from shillbench.evaluation.clean import measure_clean, refit_seed
from shillbench.evaluation.seeds import FIGURES, measure_seeds
from shillbench.models.baseline import Baseline
from shillbench.models.mf import Mf
from shillbench.notebook import Bench

TOP_K = [5, 10]
MF = Mf(factors=4, epochs=3)


@pytest.fixture(scope="module")
def forged():
    return Bench(targets={"count": 6}).forge("average", 0.05)


def outcome(dataset, model, profiles, noise_refits=0):
    clean, _ = measure_clean(dataset, model, TOP_K, noise_refits)
    cell = (dataset, model, "push", profiles, clean, TOP_K)
    return cell, measure_cell(*cell)


def refits(dataset, model, profiles, noise_refits=2):
    cell, figures = outcome(dataset, model, profiles, noise_refits)
    return pd.DataFrame(measure_seeds(*cell, figures))


def test_a_refit_has_the_figures_of_a_whole_cell_with_that_seed(forged):
    table, columns = refits(forged.dataset, MF, forged.profiles), ["target", "k", *FIGURES]
    for refit in range(3):
        reseeded = replace(forged.dataset, seed=refit_seed(forged.dataset.seed, refit))
        expected = pd.DataFrame(outcome(reseeded, MF, forged.profiles)[1])[columns].head(6)
        found = table.loc[table["refit"] == refit, columns].reset_index(drop=True)
        pd.testing.assert_frame_equal(found, expected)
    assert table.groupby("refit")["prediction_shift"].mean().nunique() == 3


def test_a_model_that_draws_nothing_is_not_refitted(forged, monkeypatch):
    cell, figures = outcome(forged.dataset, Baseline(), forged.profiles, 2)
    monkeypatch.setattr(Baseline, "refit", None)
    table = measure_seeds(*cell, figures)
    assert table["lift"].tolist() == figures["lift"][:6].tolist() * 3


def test_there_are_no_rows_without_clean_refits_or_with_targets_together(forged):
    assert refits(forged.dataset, MF, forged.profiles, 0).empty
    together = Bench(targets={"count": 6, "together": True}).forge("average", 0.05)
    assert refits(together.dataset, MF, together.profiles).empty
