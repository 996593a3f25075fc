"""The default predicates of each type. Graphs use distinct names, so one list covers them all."""

CATEGORICAL = [
    # DBpedia
    *("dcterms:subject", "skos:broader"),
    # Wikidata: genre, main subject
    *("wdt:P136", "wdt:P921"),
    # Freebase
    *("fb:film.film.genre", "fb:film.film.subjects", "fb:film.film.rating"),
    *("fb:book.book.genre", "fb:book.written_work.subjects", "fb:music.artist.genre"),
    # Columns of an attribute table
    *("genre", "genres", "category", "categories", "tag", "tags"),
]

ONTOLOGICAL = [
    # DBpedia
    *("rdf:type", "rdfs:subClassOf", "owl:equivalentClass"),
    # Wikidata: instance of, subclass of
    *("wdt:P31", "wdt:P279"),
    # Freebase
    "fb:type.object.type",
    # Columns of an attribute table
    "type",
]

NOISY = [
    # DBpedia
    *("owl:sameAs", "dbo:thumbnail", "foaf:depiction"),
    *("prov:wasDerivedFrom", "foaf:isPrimaryTopicOf"),
    # Wikidata: image
    "wdt:P18",
    # Freebase
    *("fb:type.object.key", "fb:common.topic.image"),
]
