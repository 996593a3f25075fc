"""The built-in recommenders, one module or package each.

`mf.py` holds `Mf`, which a config calls mf. `base.py` is the interface, and `shared/` has the parts
that several models use.
"""
