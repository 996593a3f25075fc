"""A generated event log, to which a test adds a ring or an honest burst."""

import numpy as np
import pandas as pd

from shillbench.data.ratings import DAY
from tests.samples import from_ids

START, DAYS, ITEMS, PER_DAY = 1_700_006_400, 400, 200, 5
POPULARITY = 1 / (np.arange(ITEMS) + 10) / np.sum(1 / (np.arange(ITEMS) + 10))


class Shop:
    """Accounts arrive at a steady pace, rate some items at once, and come back for a few more."""

    def __init__(self, seed=0):
        self.rng, self.parts, self.arrival = np.random.default_rng(seed), [], {}
        self.customers = self.arrive("user", PER_DAY * DAYS, 0, DAYS)
        back = np.repeat(self.customers, 5)
        self.browse(back, self.day_of(back) + self.rng.exponential(60, len(back)))

    def day_of(self, users):
        return np.array([self.arrival[user] for user in users])

    def arrive(self, name, count, first, last, length=8):
        """New accounts between two days, whose items follow popularity."""
        users = np.array([f"{name}{number}" for number in range(count)])
        self.arrival |= zip(users, self.rng.uniform(first, last, count), strict=True)
        each = np.repeat(
            users, self.rng.poisson(length * self.rng.gamma(3, 1 / 3, count)) + (length > 0)
        )
        self.browse(each, self.day_of(each))
        return users

    def arrived(self, first, last):
        return np.array([user for user, day in self.arrival.items() if first <= day < last])

    def some(self, users, count):
        return self.rng.choice(users, int(count), replace=False)

    def browse(self, users, days):
        items = self.rng.choice(ITEMS, len(users), p=POPULARITY)
        self.rate(users, np.char.add("item", items.astype(str)), None, days)

    def rate(self, users, item, rating=None, days=None):
        """By default on arrival, and with mixed ratings."""
        rating = rating or self.rng.choice([1, 2, 3, 4, 5, 4, 5], len(users))
        days = self.day_of(users) if days is None else days
        self.parts.append(
            pd.DataFrame({"user": users, "item": item, "rating": rating, "day": days})
        )

    def come_back(self, count, item, first, last, rating=5):
        """Accounts that are older than `first` rate the item between two days."""
        users = self.some(self.arrived(0, first), count)
        self.rate(users, item, rating, self.rng.uniform(first, last, count))

    def ring(self, item="target", first=DAYS - 3, rating=5, name="bot", count=30):
        users = self.arrive(name, count, first, first + 3)
        self.rate(users, item, rating)
        return set(users)

    def frame(self, step=1):
        rows = pd.concat(self.parts).query(f"day < {DAYS}")
        rows = rows.drop_duplicates(["user", "item"], keep="last")
        seconds = (START + rows.pop("day") * DAY) // step * step
        return rows.assign(timestamp=seconds.astype(np.int64))

    def ratings(self, step=1):
        rows = self.frame(step)
        return from_ids(rows.user, rows.item, rows.rating, time=rows.timestamp)
