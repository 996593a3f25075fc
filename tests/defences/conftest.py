import pytest

from shillbench.data.io.read import read_ratings
from shillbench.data.prepare import prepare
from shillbench.data.settings import RatingsSource, Targets
from shillbench.data.synthetic.demo import Demo


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    Demo().write(folder)
    ratings = read_ratings(RatingsSource(ratings=str(folder / "ratings.csv"))).ratings
    return prepare(ratings, targets=Targets(count=3))
