# Synthetic. Effects are measured on a sample of the users.
datasets:
  five_million:
    use: demo
    generate: {users: 100000, items: 20000, ratings: 5000000, top_item: 0.3, top_user: 0.1}
models:
  chiron: {lambda: 0.5}
sweep:
  datasets: [five_million]
  feature_types: [none]
  attacks: [average]
  sizes: [0.05]
targets: {count: 3}
sample_users: 2000
