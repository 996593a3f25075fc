"""Power user attack: copies of the genuine profiles that have the most co-ratings with others.

The copies are as in src/attacks/power_user.py of github.com/Selefth/fairness-shilling-attacks.
Degree centrality picks the users in the abstract of Seminario & Wilson,
"Assessing Impacts of a Power User Attack on a Matrix Factorization Collaborative Recommender
System" (FLAIRS 2014).
"""

import numpy as np
from pydantic import Field

from shillbench.attacks.base import Attack, Brief
from shillbench.attacks.shared.budget import FILLERS, Fillers, within_budget
from shillbench.core.arrays import Index, positions
from shillbench.core.randomness import key, mix
from shillbench.data.profiles import Profiles


class PowerUser(Attack):
    """Each fake user copies another well-connected user. A budget keeps the most rated items."""

    fillers: Fillers = Field("all", description=FILLERS)

    def forge(self, brief: Brief) -> Profiles:
        copies = brief.known.by_user.take(np.resize(_best_connected(brief), brief.count))
        place = np.full(len(brief.known.items), -1)
        place[brief.best(brief.known.item_count, brief.pool)] = positions(len(brief.pool))
        user, rank = copies.row(), place[copies.column]
        entries = np.lexsort((rank, user))
        entries = entries[rank[entries] >= 0]
        entries = entries[within_budget(user[entries], brief.fillers)]
        return self.profiles(brief, user[entries], copies.column[entries], copies.value[entries])


def _best_connected(brief: Brief) -> Index:
    """The users who have ratings, by descending number of co-ratings with other users."""
    known = brief.known
    degree = np.bincount(known.user, known.item_count[known.item], len(known.users))
    tie_keys = mix(known.user_keys, key(brief.seed, "ties"))
    order = np.lexsort((tie_keys, known.user_count - degree, degree == 0))
    return order[: max(np.count_nonzero(degree), 1)].astype(np.int32)
