"""Statistics that several detectors use, and the wrapper that defends a model."""
