datasets:
  yahoo: {ratings: [yahoo_23MB/trainingset.tsv, yahoo_23MB/testset.tsv]}
  small: {ratings: [ml-latest-small/ratings.csv], min_item_ratings: 5}
  netflix: {ratings: [netflix3m1k/netflix_3m1k.arff]}
sweep:
  feature_types: [none]
  attacks: [average]
  sizes: [0.025]
  models: [user_knn, item_knn, mf, pmf, nmf, slope_one, baseline]
targets: {count: 50}
holdout: 0
