feature_types:
  cosine: {use: all}
  katz: {use: all, measure: katz}
  exclusivity: {use: all, measure: exclusivity}
sweep:
  feature_types: [cosine, katz, exclusivity]
  hops: [2]
