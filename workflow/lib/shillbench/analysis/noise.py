"""The noise floor: how far a model's figures move with another seed and no attack."""

import pandas as pd

_KEYS = ["dataset", "intent", "model", "k"]
_FIGURES = ["hit_ratio", "hit_ratio_published", "prediction", "rmse", "mae", "ndcg", "recall"]
_PER_TARGET = ["hit_ratio", "prediction"]


def noise_floor(clean: pd.DataFrame, attacked: pd.DataFrame) -> pd.DataFrame:
    """For each figure, the farthest that a refit moved its mean over the attacked targets.

    The `_per_target` columns hold how far one target's figure moves, on average.
    """
    rows = attacked[[*_KEYS, "target"]].drop_duplicates().merge(clean)
    first = rows[rows["refit"] == 0].set_index([*_KEYS, "target"])[_FIGURES]
    later = rows[rows["refit"] > 0].set_index([*_KEYS, "target"])
    moves = later[_FIGURES] - first.reindex(later.index).to_numpy()
    by_refit = moves.set_index(later["refit"], append=True).groupby([*_KEYS, "refit"], sort=False)
    means = by_refit.mean().abs().groupby(_KEYS, sort=False)
    per_target = moves[_PER_TARGET].abs().groupby(_KEYS, sort=False).mean()
    floor = means.max().join(per_target.add_suffix("_per_target"))
    floor.insert(0, "refits", means.size())
    return floor.reset_index()
