"""Give fake profiles times that are spaced like those of genuine users."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from shillbench.attacks.base import Brief
from shillbench.core.arrays import Floats, Index, positions
from shillbench.data.profiles import Profiles
from shillbench.data.ratings import DAY, Ratings


@dataclass(frozen=True, eq=False)
class Timing:
    """The training entries that have a time, and the span in which fake users act."""

    timed: Ratings
    users: Index
    """The genuine users whose gaps can be copied."""
    end: float
    span: float
    step: float
    """The resolution of the data's times, such as a day. 0 if they have fractions of seconds."""

    @classmethod
    def of(cls, train: Ratings, days: float) -> Self | None:
        """The last `days` of the training data, or all of it. None if it has no times."""
        if train.time is None or train.period is None:
            return None
        first, last = train.period
        timed = train.where(~np.isnan(train.time))
        before = last - np.asarray(timed.time)
        step = 0 if (before % 1).any() else np.gcd.reduce(before.astype(np.int64))
        users = np.flatnonzero(timed.user_count >= min(2, timed.user_count.max()))
        return cls(timed, users.astype(np.int32), last, min(days * DAY, last - first), float(step))

    def applied(self, fakes: Profiles, brief: Brief) -> Profiles:
        """The profiles with times, unless the attack gave them its own.

        Each fake user starts at a random time and rates its items in a random order, with the
        gaps of one genuine user. At the end of the span it continues from the beginning, so that
        the short gaps of a session stay as they are.
        """
        if fakes.time is not None:
            return fakes
        source, offset, start = brief.stream("times").random((fakes.count, 3)).T
        rows, entries = self.timed.by_user.entries(
            self.users[(source * len(self.users)).astype(int)]
        )
        lengths = np.diff(rows)
        genuine = np.asarray(self.timed.time)[entries]
        genuine = genuine[np.lexsort((genuine, np.repeat(positions(fakes.count), lengths)))]

        user, gaps = fakes.user, np.maximum(lengths - 1, 1)
        shuffled = np.lexsort((brief.stream("order").random(len(user)), user))
        place = np.argsort(shuffled) - fakes.by_user().start[user]
        rounds, gap = np.divmod(place + (offset * gaps).astype(int)[user], gaps[user])
        duration = genuine[rows[1:] - 1] - genuine[rows[:-1]]
        elapsed = genuine[rows[user] + gap] - genuine[rows[user]] + rounds * duration[user]
        return replace(fakes, time=self.end - self._in_span(start[user] * self.span - elapsed))

    def _in_span(self, before: Floats) -> Floats:
        before = before % self.span if self.span else np.zeros(len(before))
        return before // self.step * self.step if self.step else before
