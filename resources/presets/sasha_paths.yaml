# Does any measure of relatedness beat the classic attack, and a pool that is merely as popular?
# Cosine, Katz and exclusivity, each with its control, on SAShA's datasets.
# neumf needs the extra `neural`.
results: results/sasha_paths

# Both hops are read from today's DBpedia, once. Paths need the second hop of every object.
datasets:
  yahoo_movies: &dbpedia
    endpoint: https://dbpedia.org/sparql
  librarything: *dbpedia

# Factual edges, because most items share ten classes, and katz then ties them all.
feature_types:
  cosine: {use: factual}
  katz: {use: factual, measure: katz}
  exclusivity: {use: factual, measure: exclusivity}
  cosine_control: {use: cosine, control: popularity}
  katz_control: {use: katz, control: popularity}
  exclusivity_control: {use: exclusivity, control: popularity}

# Early stopping may pick twice as many epochs, and neumf already takes most of the time.
models:
  neumf: {epochs: 20}

sweep:
  datasets: [yahoo_movies, librarything]
  feature_types:
    [none, cosine, katz, exclusivity, cosine_control, katz_control, exclusivity_control]
  hops: [2]
  attacks: [random, average, love_hate, segment, bandwagon]
  sizes: [0.025]
  models: [user_knn, item_knn, mf, als, ease, neumf]

targets:
  count: 20
