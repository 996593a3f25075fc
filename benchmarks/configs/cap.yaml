datasets:
  movielens: {ratings: ml-100k/u.data}
  yahoo: {ratings: [yahoo_23MB/trainingset.tsv, yahoo_23MB/testset.tsv]}
models:
  capped_mf: {use: mf, defence: cap}
  capped_als: {use: als, defence: cap}
  capped_ease: {use: ease, defence: cap}
  capped_user_knn: {use: user_knn, defence: cap}
  capped_item_knn: {use: item_knn, defence: cap}
  capped_baseline: {use: baseline, defence: cap}
sweep:
  datasets: [movielens, yahoo]
  feature_types: [none]
  attacks: [average]
  sizes: [0.025]
  models: [mf, als, ease, user_knn, item_knn, baseline, capped_mf, capped_als, capped_ease,
           capped_user_knn, capped_item_knn, capped_baseline]
targets: {count: 50}
