"""The built-in detectors of fake users, one module or package each.

`pca.py` holds `Pca`, which a config calls pca. `base.py` is the interface, and `shared/` has common
statistics and the wrapper that defends a model with a detector.
"""
