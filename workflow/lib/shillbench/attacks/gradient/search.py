"""Rebuild one fake profile after another, each as the best answer to all the others.

Adding a profile y lowers P by P y y'P / (1 + y'P y). To first order in the scores, the objective
then gains

    -(g'P y) (p'y) / (1 + y'P y - (p'y)^2 / p[t])    through each target t, whose column of P is p,
    -y'P G P y / (1 + y'P y)                         through the rivals that set the thresholds,

where g and G are its gradients. These hold for any y, so profiles are searched as sets of items,
and nothing has to be rounded.
"""

from typing import NamedTuple

import numpy as np

from shillbench.attacks.gradient.objective import Objective
from shillbench.attacks.gradient.surrogate import Surrogate
from shillbench.core.arrays import Counts, Flags, Floats, Index, Rows, positions, starts
from shillbench.core.kernels import vector_kernel
from shillbench.core.ranking import TIE

SMOOTHING = (0.2, 0.12, 0.07)
"""Of the hits, in each pass over the fake users."""
BATCHES = 200
"""Beyond this many fake users, several are rebuilt from one gradient."""


class Gain(NamedTuple):
    """The terms of a profile's gain."""

    inverse: Floats
    """P."""
    targets: Index
    of_targets: Floats
    """g'P for each target."""
    of_rivals: Floats
    """P G P."""
    copies: int
    """A profile is judged as if this many users had it, which puts 1 / copies in place of 1."""


def optimise(
    surrogate: Surrogate,
    liked: Rows,
    rated: Rows,
    pool: Flags,
    budgets: Counts,
    top_k: list[int],
    sign: int,
) -> Rows:
    """For each fake user, the items of `pool` to add to those that it has `rated` and `liked`.

    `sign` is 1 to raise the targets and -1 to sink them. The fakes stay in the surrogate.
    """
    batches = np.array_split(positions(len(budgets)), min(len(budgets), BATCHES))
    chosen = [positions(0)] * len(budgets)

    def profiles(batch: Index) -> Rows:
        return liked.take(batch).merged(_rows([chosen[fake] for fake in batch]))

    for done, smoothing in enumerate(SMOOTHING):
        objective = Objective(surrogate, top_k, smoothing)
        of_rivals = sign * objective.of_rivals()
        for batch in batches:
            if done:
                surrogate.add(profiles(batch), -1)
            of_targets = sign * objective.of_targets()
            gain = Gain(surrogate.inverse, surrogate.targets, of_targets, of_rivals, len(batch))
            for fake in batch:
                allowed = pool.copy()
                allowed[rated.column[rated.start[fake] : rated.start[fake + 1]]] = False
                own = liked.column[liked.start[fake] : liked.start[fake + 1]]
                chosen[fake] = greedy(gain, own, allowed, min(budgets[fake], allowed.sum()))
            surrogate.add(profiles(batch))
    return _rows(chosen)


def _rows(items: list[Index]) -> Rows:
    column = np.concatenate(items)
    return Rows(starts(np.array([len(own) for own in items])), column, np.ones(len(column)))


@vector_kernel
def greedy(gain: Gain, own: Index, allowed: Flags, budget: int) -> Index:
    """Add to `own` the item that gains most, while the gain rises. It always adds one, if it may.

    O(profile length x items x targets).
    """
    inverse, targets, of_targets, of_rivals, copies = gain
    # For the profile y with each item added in turn: 1 / copies + y'P y, and y'P G P y.
    length, rivalry = 1 / copies + np.diag(inverse), np.diag(of_rivals)
    length_now, rivalry_now = 1 / copies, 0.0
    reach, tilt = np.zeros(len(targets)), np.zeros(len(targets))  # p'y and g'P y
    profile, gained = np.empty(len(own) + budget, np.int32), -np.inf
    for size in range(len(profile)):
        if size < len(own):
            best = own[size]
        else:
            gains = -rivalry / length
            for place, target in enumerate(targets):
                p, slope = inverse[target], of_targets[place]
                for item in range(len(gains)):
                    after = reach[place] + p[item]
                    rest = length[item] - after * after / p[target]
                    gains[item] -= (tilt[place] + slope[item]) * after / rest
            best = _best(gains, allowed)
            if gains[best] <= gained:
                return profile[len(own) : size]
            gained, allowed[best] = gains[best], False
        profile[size] = best
        longer, more = length[best] - length_now, rivalry[best] - rivalry_now
        length_now, rivalry_now = length[best], rivalry[best]
        length += longer + 2 * inverse[best]
        rivalry += more + 2 * of_rivals[best]
        reach += inverse[best][targets]
        tilt += of_targets[:, best]
    return profile[len(own) :]


@vector_kernel
def _best(gains: Floats, allowed: Flags) -> np.int32:
    """The allowed item that gains most. Of equals the first, so that rounding decides nothing."""
    best, bar = 0, -np.inf
    for item in range(len(gains)):
        if gains[item] > bar and allowed[item]:
            best, bar = item, gains[item] + TIE * abs(gains[item])
    return np.int32(best)
