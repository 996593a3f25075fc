from itertools import combinations, product

import numpy as np
import pytest

from shillbench.core.errors import InputError
from shillbench.data.io.read import read_ratings
from shillbench.data.settings import RatingsSource
from shillbench.data.synthetic.demo import Demo
from shillbench.graph.extract import extract
from shillbench.graph.read import read_graph
from shillbench.graph.settings import FeatureRules, GraphSource


def generated(folder, **sizes):
    Demo(**sizes).write(folder)
    return read_ratings(RatingsSource(ratings=str(folder / "ratings.csv")))


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    ratings = generated(folder).ratings
    source = GraphSource(mapping=str(folder / "mapping.tsv"), graph=str(folder / "graph.nt"))
    return ratings, read_graph(source, ratings.items)


def test_the_seed_decides_the_files(tmp_path):
    def files(name, seed):
        Demo(users=50, items=40, seed=seed).write(tmp_path / name)
        return {file.name: file.read_bytes() for file in (tmp_path / name).iterdir()}

    assert files("a", 0) == files("b", 0) != files("c", 1)


@pytest.mark.parametrize(("top_item", "top_user"), [(0.55, 0.6), (0.3, 0.1)])
def test_sizes_and_skew(tmp_path, top_item, top_user):
    skew = {"top_item": top_item, "top_user": top_user}
    reading = generated(tmp_path, users=2000, items=900, ratings=50_000, **skew)
    ratings = reading.ratings
    assert (*ratings.shape, len(ratings), reading.counts["rows_merged"]) == (2000, 900, 50_000, 0)
    assert ratings.item_count.max() / 2000 == pytest.approx(top_item, abs=0.04)
    assert ratings.user_count.max() / 900 == pytest.approx(top_user, abs=0.002)
    assert np.median(ratings.item_count) < 0.8 * ratings.item_count.mean()


@pytest.mark.parametrize("sizes", [(2, 2, 2), (5, 4, 20), (30, 7, 30), (3, 50, 50), (40, 30, 900)])
def test_extreme_sizes_are_met(tmp_path, sizes):
    ratings = generated(tmp_path, **dict(zip(("users", "items", "ratings"), sizes, strict=True)))
    assert (*ratings.ratings.shape, len(ratings.ratings)) == sizes


def test_impossible_sizes_are_refused():
    with pytest.raises(InputError, match="from 10 to 50 ratings"):
        Demo.parse({"users": 10, "items": 5, "ratings": 51}, "generate")


def test_the_six_feature_sets_differ(demo):
    ratings, graph = demo
    targets = np.arange(3, dtype=np.int32)
    related = [
        extract(graph, ratings.items, FeatureRules(), kind, hop).relatedness(targets)
        for kind, hop in product(("categorical", "ontological", "factual"), (1, 2))
    ]
    for one, other in combinations(related, 2):
        assert set(np.argsort(-one)[:100]) != set(np.argsort(-other)[:100])


def test_related_films_share_their_raters(demo):
    ratings, graph = demo
    features = extract(graph, ratings.items, FeatureRules(), "categorical", 1)
    rated = (ratings.matrix() > 0).toarray()
    together = np.corrcoef(rated.T)
    np.fill_diagonal(together, np.nan)
    related = np.array([features.relatedness(np.int32([n])) for n in range(len(together))])
    assert np.nanmean(together[related > 0.5]) > np.nanmean(together[related == 0]) + 0.03
