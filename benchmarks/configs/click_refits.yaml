datasets:
  yahoo: {ratings: [yahoo_23MB/trainingset.tsv, yahoo_23MB/testset.tsv], clicks: all}
  small: {ratings: [ml-latest-small/ratings.csv], min_item_ratings: 5, clicks: all}
  netflix: {ratings: [netflix3m1k/netflix_3m1k.arff], clicks: all}
sweep:
  feature_types: [none]
  attacks: [bandwagon]
  sizes: [0.025]
  models: [ease, item_cosine]
targets: {count: 50}
holdout: 0.2
