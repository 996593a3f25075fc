# Every setting with its default, as `make docs` writes them from config/schema.py.
# Your own file needs only what differs: snakemake --cores 2 --configfile my.yaml
# A dict defines, as in `name: {use: mf, factors: 20}`. A list under `sweep` selects.
# Keys every random draw.
seed: 0
# Run the sweep this often, each with its own split, targets and seeds.
repeats: 1
# A new or empty folder, or one of an earlier run.
results: results
# Where fetched data and snapshots are kept.
downloads: downloads
# Your datasets, and repeats of any dataset.
datasets: {}
# Named variants of feature types.
feature_types: {}
# Named variants of attacks, and plug-ins.
attacks: {}
# Named variants of models, and plug-ins.
models: {}
# Named variants of defences, and plug-ins.
defences: {}
# The detectors to score in detection.tsv.
detectors: []

# What to run.
sweep:
  # Built in, or defined under `datasets`.
  datasets: [demo]
  # none (the classic attack), categorical, ontological, factual or all.
  feature_types: [none, categorical, factual]
  # How far features reach in the graph.
  hops: [1, 2]
  # Built in, or defined under `attacks`.
  attacks: [random, average]
  # Fake users / genuine users, or counts such as `30 accounts`.
  sizes: [0.01, 0.05]
  # Built in, or defined under `models`.
  models: [user_knn, item_knn, mf, chiron]

# The items to attack.
targets:
  # How many targets to draw. At the default, a smaller dataset gives all it has.
  count: 30
  # Draw in turn from these popularity bands: head, middle, tail.
  bands: []
  # These item ids, in place of a draw.
  items: []
  # Put all the targets in every profile.
  together: false
# Share of ratings kept out to measure accuracy; 0 trains on all.
holdout: 0.2
# The lengths of the recommendation lists.
top_k: [10]
# Measure on a seeded sample of this many users; null takes all.
sample_users: null
# Take `target_rank` on all users, and `ndcg` and `coverage` after every injection, on a large dataset too. It is slow.
all_lists: false
# Refits with other seeds, for the noise floor and the intervals.
noise_refits: 2

# The search that fills accounts.tsv.
accounts:
  # Search for each model and target, with each attack.
  search: false
  # The largest size to try.
  ceiling: 0.1
# Count the rings that `scan` finds in each dataset.
scan: false

# The settings of the report.
report:
  # The share of users at which an attack counts as a success.
  reach: 0.1
