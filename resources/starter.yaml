# A shillbench experiment. What is not set here keeps its default. `shillbench list` shows the names.
# As it stands it runs on `demo`, which is synthetic. Paths start from the folder you run in.
results: results  # another folder keeps another experiment
seed: 0

# A dict defines. For your own data, fill this in and put `shop` under sweep.datasets.
datasets:
#  shop:
#    ratings: ratings.csv    # user, item, rating and perhaps a time
#    attributes: items.csv   # optional: item id, then genres, brand and so on
#    lacks: [ontological]    # feature types that this data does not have

# A variant is a built-in with other settings, under a name of your own.
attacks:
#  average_nuke: {use: average, intent: nuke}
models:
#  mf_guarded: {use: mf, defence: guard}

# A list selects. Every combination is a cell.
sweep:
  datasets: [demo]
  feature_types: [none, categorical]  # none is the classic attack, which needs no graph
  hops: [1]
  attacks: [random, average]
  sizes: [0.01, 0.05]                 # fake users / genuine users
  models: [item_knn, mf]

targets:
  count: 30  # or name them: items: [film7, film12]
top_k: [10]
