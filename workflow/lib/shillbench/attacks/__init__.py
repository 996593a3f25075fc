"""The built-in attacks, one module or package each.

`love_hate.py` holds `LoveHate`, which a config calls love_hate. `base.py` and `filler.py` are the
interfaces, and `shared/` has the steps that every attack goes through.
"""
