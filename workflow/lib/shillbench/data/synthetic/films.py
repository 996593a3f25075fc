"""The invented films of the synthetic dataset, and the RDF graph about them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from shillbench.core.arrays import Flags, Index

BASE = "https://example.org/synthetic/"
GENRES = ("action", "comedy", "crime", "drama", "fantasy", "horror", "romance", "western")
THEMES_PER_GENRE = 4
COUNTRIES = 10
FORMS = {
    "FeatureFilm": ["Film"],
    "ShortFilm": ["Film", "ShortWork"],
    "AnimatedFilm": ["Film", "Animation", "Artwork"],
    "TelevisionFilm": ["Film", "Broadcast"],
    "Serial": ["Broadcast"],
}
"""Each class of film with its superclasses."""

SUBJECT = "<http://purl.org/dc/terms/subject>"
BROADER = "<http://www.w3.org/2004/02/skos/core#broader>"
TYPE = "<http://www.w3.org/1999/02/22-rdf-syntax-ns#type>"
SUBCLASS = "<http://www.w3.org/2000/01/rdf-schema#subClassOf>"
LABEL = "<http://www.w3.org/2000/01/rdf-schema#label>"
SAME_AS = "<http://www.w3.org/2002/07/owl#sameAs>"

Triple = tuple[str, str, str]


@dataclass(frozen=True)
class Films:
    """One entry per film in each array, but one per person in `birthplace` and `awards`."""

    genre: Index
    theme: Index
    """Each genre has themes of its own."""
    director: Index
    cast: Index
    """Three actors per film. Most of a person's films are of one genre."""
    country: Index
    decade: Index
    form: Index
    linked: Flags
    """As in real data, a few films are missing from the mapping."""
    birthplace: Index
    awards: Index

    @classmethod
    def draw(cls, count: int, rng: np.random.Generator) -> Self:
        def uniform(kinds: int, size: int = count) -> Index:
            return rng.integers(kinds, size=size, dtype=np.int32)

        genre, directors_per_genre = uniform(len(GENRES)), max(2, count // 64)

        def person(first: int, among: int) -> Index:
            home = np.where(rng.random(count) < 0.8, genre, uniform(len(GENRES)))
            return (first + uniform(among)) * len(GENRES) + home

        people = 4 * directors_per_genre * len(GENRES)
        return cls(
            genre=genre,
            theme=genre * THEMES_PER_GENRE + uniform(THEMES_PER_GENRE),
            director=person(0, directors_per_genre),
            cast=np.stack(
                [person(directors_per_genre, 3 * directors_per_genre) for _ in range(3)], axis=1
            ),
            country=np.minimum(uniform(COUNTRIES), uniform(COUNTRIES)),
            decade=1950 + 10 * uniform(7),
            form=np.minimum(uniform(len(FORMS)), uniform(len(FORMS))),
            linked=np.arange(count) % 50 != 49,
            birthplace=uniform(COUNTRIES, people),
            awards=uniform(4, people),
        )

    def mapping(self) -> Iterator[str]:
        """The lines of mapping.tsv."""
        yield "item\tentity"
        yield from (f"film{n + 1}\t{BASE}film/{n + 1}" for n in np.flatnonzero(self.linked))

    def graph(self) -> Iterator[str]:
        """The lines of graph.nt."""
        for triples in (*map(self._film, range(len(self.genre))), self._people(), _hierarchies()):
            yield from (f"{' '.join(triple)} ." for triple in triples)

    def _film(self, n: int) -> Iterator[Triple]:
        film = _iri("film", n + 1)
        yield film, LABEL, f'"Synthetic film {n + 1}"'
        yield film, SAME_AS, _iri("elsewhere", n + 1)
        yield film, SUBJECT, _theme(self.theme[n])
        yield film, SUBJECT, _iri("category", GENRES[self.genre[n]])
        yield film, SUBJECT, _iri("category", f"{self.decade[n]}s")
        yield film, TYPE, _iri("class", list(FORMS)[self.form[n]])
        yield film, TYPE, _iri("class", f"{GENRES[self.genre[n]].title()}Film")
        yield film, TYPE, _iri("class", "Work")
        yield film, _iri("property", "country"), _iri("country", self.country[n] + 1)
        yield film, _iri("property", "director"), _iri("person", self.director[n] + 1)
        for actor in sorted(set(self.cast[n].tolist())):
            yield film, _iri("property", "starring"), _iri("person", actor + 1)

    def _people(self) -> Iterator[Triple]:
        for n, (country, awards) in enumerate(zip(self.birthplace, self.awards, strict=True)):
            person = _iri("person", n + 1)
            yield person, TYPE, _iri("class", "Person")
            yield person, _iri("property", "birthPlace"), _iri("country", country + 1)
            for award in range(awards):
                yield person, _iri("property", "award"), _iri("award", (n + award) % 6 + 1)


def _hierarchies() -> Iterator[Triple]:
    for number, genre in enumerate(GENRES):
        yield _iri("category", genre), BROADER, _iri("category", "films")
        yield _iri("class", f"{genre.title()}Film"), SUBCLASS, _iri("class", "Film")
        for place in range(THEMES_PER_GENRE):
            # The later themes of a genre also belong to its neighbours.
            for parent in range(number, number + place + 1):
                broader = _iri("category", GENRES[parent % len(GENRES)])
                yield _theme(number * THEMES_PER_GENRE + place), BROADER, broader
    for form, parents in FORMS.items():
        yield from ((_iri("class", form), SUBCLASS, _iri("class", parent)) for parent in parents)


def _theme(number: int) -> str:
    return _iri("category", f"theme{number + 1}")


def _iri(kind: str, name: object) -> str:
    return f"<{BASE}{kind}/{name}>"
