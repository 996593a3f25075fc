"""The built-in defences, one module or package each.

`pca.py` holds `Pca`, which a config calls pca. `base.py` is the interface, and `shared/` has common
statistics and the wrappers that defend a model.
"""
