"""Statistics that several detectors use, and the wrappers that defend a model."""
