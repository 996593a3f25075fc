# The base of every_attack.yaml, every_defence.yaml, every_measure.yaml and every_model.yaml.
datasets:
  small: {ratings: ml-latest-small/ratings.csv, attributes: ml-latest-small/movies.csv}
  large:
    use: demo
    generate: {users: 20000, items: 5000, ratings: 1000000, top_item: 0.4, top_user: 0.3, seed: 7}
sweep:
  datasets: [small, large]
  feature_types: [none]
  attacks: [average]
  sizes: [0.025]
  models: [baseline]
targets: {count: 3}
noise_refits: 0
