models:
  pca: {use: baseline, defence: pca}
  unrap: {use: baseline, defence: unrap}
  rdma: {use: baseline, defence: rdma}
  popularity: {use: baseline, defence: popularity}
  semantic: {use: baseline, defence: semantic}
  guard: {use: baseline, defence: guard}
  burst: {use: baseline, defence: burst}
  cap: {use: baseline, defence: cap}
sweep:
  models: [pca, unrap, rdma, popularity, semantic, guard, burst, cap]
