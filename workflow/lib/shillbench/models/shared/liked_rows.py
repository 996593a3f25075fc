"""Each user's liked items as `Rows`, for the models that score a user by summing over them.

Only the columns count: these models read no value, so each positive weighs 1.
"""

import numpy as np

from shillbench.core.arrays import Floats, Rows, starts
from shillbench.core.kernels import lean_kernel
from shillbench.data.profiles import Profiles
from shillbench.data.ratings import Ratings


def liked_by(fakes: Profiles, clean: Ratings) -> Rows:
    """One row for each fake user, with the items that it likes on the scale of `clean`."""
    liked = clean.is_liked(fakes.value)
    lengths = np.bincount(fakes.user[liked], minlength=fakes.count)
    return Rows(starts(lengths), fakes.item[liked], fakes.value[liked])


def summed(liked: Rows, table: Floats) -> Floats:
    """X @ table, for the 0/1 matrix X of `liked`. O(entries x the table's columns)."""
    total = np.zeros((len(liked.start) - 1, table.shape[1]))
    _add_rows(liked, table, total)
    return total


@lean_kernel
def _add_rows(liked: Rows, table: Floats, total: Floats) -> None:
    """Add X @ table to `total`. Reference counts on its views would cost a third of the time."""
    for user in range(len(total)):
        own = total[user]
        items = liked.column[liked.start[user] : liked.start[user + 1]]
        while len(items) >= 4:  # Waits for four rows from memory at once.
            a, b, c, d = table[items[0]], table[items[1]], table[items[2]], table[items[3]]
            for column in range(len(own)):
                own[column] = own[column] + a[column] + b[column] + c[column] + d[column]
            items = items[4:]
        for item in items:
            row = table[item]
            for column in range(len(own)):
                own[column] += row[column]
