# The base of every_attack.yaml, every_defence.yaml, every_measure.yaml and every_model.yaml.
# No code was tuned for speed on these datasets. Keep it so.
datasets:
  netflix: {ratings: netflix3m1k/netflix_3m1k.arff}
  books:
    ratings: LibraryThing/testset.tsv
    min_item_ratings: 5
    mapping: LibraryThing/mappingLinkedData.tsv
    graph: [dbpedia/books.nt.gz, dbpedia/ontology.ttl]
    second_hop_from: 1
  large:
    use: demo
    generate: {users: 25000, items: 4000, ratings: 1000000, top_item: 0.25, top_user: 0.2, seed: 41}
sweep:
  datasets: [netflix, books, large]
  feature_types: [none]
  attacks: [average]
  sizes: [0.025]
  models: [baseline]
targets: {count: 3}
noise_refits: 0
