# Laid over the preset sasha_paths: its question for neumf, cut down to minutes of one core.
results: results/sasha_neumf
models:
  neumf: {factors: 32, epochs: 10}
sweep:
  attacks: [segment, bandwagon]
  models: [neumf]
targets: {count: 8}
noise_refits: 1
