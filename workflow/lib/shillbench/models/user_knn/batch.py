"""A batch of injections, as the arrays that user_knn's kernels take."""

from typing import NamedTuple

import numpy as np

from shillbench.core.arrays import Floats, Index, Rows, stacked
from shillbench.models.shared.knn import KnnFit, Refitted


class Batch(NamedTuple):
    """With room for `fakes` fakes in each injection, fake f of injection t is t x `fakes` + f."""

    fakes: int
    target: Index
    by_fake: Rows
    by_item: Rows
    by_injection_and_item: Rows
    """Row t x items + i has the fakes of injection t who rated item i."""
    fake_bias: Floats
    genuine_bias: Floats
    """Injections x users."""
    item_baseline: Floats
    """Injections x items."""
    fall: Floats
    """Each injection's largest decrease in a genuine user's bias, which raises their residuals."""
    rise: Floats
    highest_baseline: Floats
    """Of each item, in any injection."""
    lowest_residual: Floats
    """Of each item's genuine raters, before any injection."""

    @classmethod
    def of(cls, clean: KnnFit, injections: Refitted) -> "Batch":
        known, (users, items) = clean.known, clean.known.shape
        fakes = max(injection.fakes.count for injection, _ in injections)
        user_bias = np.array(
            [np.pad(b.user, (0, users + fakes - len(b.user))) for _, b in injections]
        )
        item_baseline = np.array([biases.mean + biases.item for _, biases in injections])
        change = user_bias[:, :users] - clean.biases.user
        by_fake = stacked([own.fakes.by_user(fakes) for own, _ in injections])
        pair = by_fake.row() // max(fakes, 1) * items + by_fake.column
        lowest = np.full(items, np.inf)
        np.minimum.at(lowest, known.item, known.value - clean.biases.user[known.user])
        return cls(
            fakes=fakes,
            target=np.concatenate([injection.targets for injection, _ in injections]),
            by_fake=by_fake,
            by_item=by_fake.transposed(items),
            by_injection_and_item=by_fake._replace(column=pair).transposed(len(injections) * items),
            fake_bias=user_bias[:, users:].flatten(),
            genuine_bias=user_bias[:, :users].copy(),
            item_baseline=item_baseline,
            fall=-change.min(axis=1),
            rise=change.max(axis=1),
            highest_baseline=item_baseline.max(axis=0),
            lowest_residual=lowest,
        )
