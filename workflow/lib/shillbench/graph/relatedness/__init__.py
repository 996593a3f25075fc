"""How related the graph makes two items: one module a measure.

`katz.py` holds `Katz`, which a config calls katz. `base.py` is the interface, and `shared/` has the
search for paths.
"""
