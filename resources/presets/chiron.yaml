# Chiron's experiment: 20 items pushed together by up to as many fake users as genuine ones, with
# every filler rated at its mean. docs/results/chiron.md has the result, and adds Netflix3M1K.
results: results/chiron

# Three repeats, each with its own split, targets, profiles and initial values.
datasets:
  movielens_100k_b: {use: movielens_100k, seed: 101}
  movielens_100k_c: {use: movielens_100k, seed: 102}

attacks:
  average_exact: {use: average, spread: 0}

sweep:
  datasets: [movielens_100k, movielens_100k_b, movielens_100k_c]
  feature_types: [none]
  attacks: [average_exact]
  sizes: [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0]
  models: [chiron, user_knn, item_knn, mf, nmf, pmf, bpmf, slope_one, baseline]

targets:
  count: 20
  together: true
