"""features.tsv: how many features of each swept type a dataset has."""

import pandas as pd

from shillbench.graph.features import Features

_COUNTS = ["hop", "features_found", "features_kept", "items_covered"]


def feature_table(sets: list[list[str]]) -> pd.DataFrame:
    """A row for each feature type, hop and file of `Features`."""
    rows = []
    for name, hop, path in sets:
        features = Features.load(path)
        rows.append((name, hop, features.found, features.kept, features.covered.sum()))
    table = pd.DataFrame(rows, columns=["feature_type", *_COUNTS])
    return table.astype({"feature_type": str, **dict.fromkeys(_COUNTS, int)})
