"""Generate the synthetic dataset `demo`."""
