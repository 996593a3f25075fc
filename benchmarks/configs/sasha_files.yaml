# Laid over the preset sasha or sasha_paths: files in the current folder, in place of the endpoint.
datasets:
  yahoo_movies:
    ratings: [yahoo_23MB/trainingset.tsv, yahoo_23MB/testset.tsv]
    mapping: yahoo_23MB/mappingLinkedData.tsv
    graph: [dbpedia/films.nt.gz, dbpedia/ontology.ttl]
    endpoint: null
    second_hop_from: 1
  librarything:
    ratings: LibraryThing/testset.tsv
    mapping: LibraryThing/mappingLinkedData.tsv
    graph: [dbpedia/books.nt.gz, dbpedia/ontology.ttl]
    endpoint: null
    second_hop_from: 1
    lacks: [categorical]
    described_only: true
    min_user_ratings: 5
