"""Refit a cell's first few targets with other training seeds, to measure the seed's effect."""

FIGURES = ["hit_ratio", "lift", "hit_ratio_published", "prediction_shift"]


def refitted_targets(count: int) -> int:
    """How many of a cell's targets are refitted: a tenth, and at least three."""
    return min(count, max(3, count // 10))
