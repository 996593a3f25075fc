# The neural models' time grows with their epochs, of which they would take 20 or more.
models:
  lightgcn: {epochs: 3}
  mult_vae: {epochs: 3}
  neumf: {epochs: 3}
sweep:
  models: [baseline, slope_one, user_knn, item_knn, mf, robust_mf, pmf, nmf, bpmf, chiron,
           most_popular, item_cosine, ease, als, bpr, lightgcn, mult_vae, neumf]
