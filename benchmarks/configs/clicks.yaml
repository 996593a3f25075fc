# Synthetic: 25 million clicks, and a tenth of the users and clicks on the same catalogue.
datasets:
  tenth:
    use: demo
    generate: {users: 50000, items: 50000, ratings: 2500000, top_item: 0.3, top_user: 0.1}
    clicks: all
  whole:
    use: demo
    generate: {users: 500000, items: 50000, ratings: 25000000, top_item: 0.3, top_user: 0.1}
    clicks: all
models:
  capped_als: {use: als, defence: cap}
sweep:
  datasets: [tenth, whole]
  feature_types: [none]
  attacks: [gradient, mimic]
  sizes: [0.025]
  models: [als, item_cosine, capped_als]
targets: {count: 10}
sample_users: 2000
