# The models that learn from clicks, under attack, on MovieLens-100K with every rating a click.
# It needs the extra `neural`.
results: results/clicks
datasets:
  movielens_clicks: {use: movielens_100k, clicks: all}
attacks:
  short_bandwagon: {use: bandwagon, selected: 1, fillers: 10}
sweep:
  datasets: [movielens_clicks]
  feature_types: [none]
  attacks: [short_bandwagon, gradient]
  sizes: [0.05]
  models: [most_popular, item_cosine, ease, als, bpr, lightgcn, mult_vae, neumf]
targets: {count: 12}
top_k: [10, 50]
noise_refits: 1
