"""EASE on a set of candidate items, judged on a sample of users, with fakes that come and go."""

import numpy as np

from shillbench.attacks.base import Brief
from shillbench.core.arrays import Floats, Index, Rows, positions
from shillbench.core.randomness import sample
from shillbench.data.ratings import Ratings
from shillbench.models.ease.fit import EaseFit
from shillbench.models.shared.closed_form import inverse_gram, low_rank_update
from shillbench.models.shared.liked_rows import summed

USERS = 4000
"""How many genuine users the objective is a sum over. The surrogate is fitted on all."""


def sampled_users(liked: Ratings, seed: int) -> Index:
    """Users with no positive are left out, since no profile can move their lists."""
    users = positions(len(liked.users))[liked.user_count > 0]
    return users[sample(liked.user_keys[users], USERS, seed, "gradient")]


def candidate_items(brief: Brief, liked: Ratings, count: int) -> Index:
    """The targets and `count` other items, ascending.

    Half are the most popular, which fill most lists. The rest are the pool's best by the share of
    all users who like them plus that share among the targets' fans.
    """
    fans = np.unique(liked.user[np.isin(liked.item, brief.targets)])
    among_fans = np.bincount(liked.by_user.take(fans).column, minlength=len(liked.items))
    merit = liked.item_count / len(liked.users) + among_fans / max(len(fans), 1)
    popular = brief.best(liked.item_count)
    wanted = np.concatenate([popular[: count // 2], brief.best(merit, brief.pool), popular])
    first = np.sort(np.unique(wanted, return_index=True)[1])
    return np.union1d(wanted[first[:count]], brief.targets)


class Surrogate:
    """Its targets and columns are places in `items`, and its users are the sampled ones.

    `inverse` is EASE's P. `eligible` is users x targets, with a 1 where the user lacks the target.
    """

    def __init__(
        self, liked: Ratings, users: Index, items: Index, targets: Index, regularisation: float
    ) -> None:
        self.items = items
        self._place = np.full(len(liked.items), -1, np.int32)
        self._place[items] = positions(len(items))
        self.targets = self._place[targets]
        everyone = self.restricted(liked.by_user)
        self.inverse = inverse_gram(everyone, len(items), regularisation)
        self.liked = everyone.take(users)
        self._likers = self.liked.transposed(len(items))
        fans = self._likers.take(self.targets)
        self.eligible = np.ones((len(users), len(targets)))
        self.eligible[fans.column, fans.row()] = 0

    def restricted(self, rows: Rows) -> Rows:
        """The rows with only their candidate items."""
        place = self._place[rows.column]
        kept = place >= 0
        return Rows(np.append(0, np.cumsum(kept))[rows.start], place[kept], rows.value[kept])

    def add(self, fakes: Rows, sign: int = 1) -> None:
        """Refit with these users, or with -1 without them, in place. O(users x items^2)."""
        from scipy.linalg.blas import dgemm  # Slow to import, and planning a sweep does without.

        update = low_rank_update(self.inverse, fakes, sign).T
        dgemm(-sign, update, update, 1, self.inverse.T, trans_a=True, overwrite_c=True)

    def scores(self) -> Floats:
        """users x items."""
        return EaseFit.of(self.liked, self.inverse).scores(positions(len(self.eligible)))

    def target_scores(self) -> Floats:
        """users x targets."""
        return summed(self.liked, EaseFit.of(self.liked, self.inverse).weights(self.targets))

    def gradient(self, items: Index, scores: Floats, slope: Floats) -> Floats:
        """Of the sum of slope x scores, with respect to these items' columns p of P: all x `items`.

        Both arrays are users x `items`. A user who lacks item j scores it -x'p / p[j].
        """
        gradient = -summed(self._likers, slope)
        gradient[items, positions(len(items))] = -np.einsum("ui,ui->i", slope, scores)
        return np.asarray(gradient / self.inverse.diagonal()[items])
