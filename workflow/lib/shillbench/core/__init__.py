"""What every other package uses: arrays, errors, settings, randomness, kernels and storage."""
