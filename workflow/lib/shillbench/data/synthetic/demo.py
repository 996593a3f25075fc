"""A synthetic dataset: invented films with a graph about them, and users whose tastes follow it."""

from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv

from shillbench.core.arrays import Counts, Floats, Index
from shillbench.core.randomness import stream
from shillbench.data.ratings import DAY
from shillbench.data.settings import DemoSizes
from shillbench.data.synthetic.films import GENRES, Films
from shillbench.data.synthetic.pairs import draw_pairs

LATENT_FACTORS = 4
FIRST_TIME, YEAR = 1_704_067_200, 366 * DAY
"""The year 2024."""
SESSIONS, SESSION_SECONDS = 4, 1800


class Demo(DemoSizes):
    """The generator. The same settings give the same files."""

    def write(self, folder: Path | str) -> None:
        """Write ratings.csv, mapping.tsv and graph.nt, which are read like any user's files."""
        films = Films.draw(self.items, stream(self.seed, "demo", "films"))
        rng = stream(self.seed, "demo", "ratings")
        favourite = rng.integers(len(GENRES), size=self.users, dtype=np.int32)
        count = self.ratings or max(self.users * min(25, self.items // 6), self.users, self.items)
        user, item = draw_pairs(favourite, films.genre, count, self.top_user, self.top_item, rng)
        rating = _rate(user, item, favourite, films, rng)

        folder = Path(folder)
        folder.mkdir(parents=True, exist_ok=True)
        table = {"user": _ids("user", user), "item": _ids("film", item), "rating": rating}
        table["timestamp"] = _times(user, stream(self.seed, "demo", "times"))
        plain = csv.WriteOptions(quoting_style="none", quoting_header="none")
        csv.write_csv(pa.table(table), str(folder / "ratings.csv"), plain)
        texts = {"mapping.tsv": films.mapping(), "graph.nt": films.graph()}
        for name, lines in texts.items():
            with (folder / name).open("w", encoding="utf-8", newline="\n") as file:
                file.writelines(f"{line}\n" for line in lines)


def _ids(kind: str, index: Index) -> pa.Array:
    return pa.DictionaryArray.from_arrays(index, [f"{kind}{n + 1}" for n in range(index.max() + 1)])


def _times(user: Index, rng: np.random.Generator) -> Counts:
    """Each user joins at some time in the year, and rates in a few sessions from then on."""
    span = YEAR - SESSION_SECONDS
    joined = rng.integers(span, size=(user.max() + 1, 1))
    sessions = np.hstack([joined, rng.integers(joined, span, (len(joined), SESSIONS - 1))])
    start = sessions[user, rng.integers(SESSIONS, size=len(user))]
    return np.asarray(FIRST_TIME + start + rng.integers(SESSION_SECONDS, size=len(user)))


def _rate(
    user: Index, item: Index, favourite: Index, films: Films, rng: np.random.Generator
) -> Floats:
    """Stars from 1 to 5: two biases, a taste for genres, themes and directors, and noise."""
    users, items = len(favourite), len(films.genre)

    def effect(of: Index, sd: float) -> Floats:
        return rng.normal(0, sd, int(of.max()) + 1)[of]

    quality = rng.normal(0, 0.35, items) + effect(films.director, 0.25)
    score: Floats = 3.4 + rng.normal(0, 0.35, users)[user] + quality[item]
    score += 0.5 * (favourite[user] == films.genre[item]) + rng.normal(0, 0.6, len(user))
    for _ in range(LATENT_FACTORS):
        style = effect(films.genre, 0.7) + effect(films.theme, 0.4) + effect(films.director, 0.5)
        score += rng.normal(0, 0.3, users)[user] * style[item]
    return score.round().clip(1, 5)
