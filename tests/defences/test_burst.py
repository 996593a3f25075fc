from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import binom

from shillbench.attacks.mimic import Mimic
from shillbench.attacks.shared.forge import forge
from shillbench.data.io.read import read_ratings
from shillbench.data.prepare import prepare
from shillbench.data.ratings import DAY
from shillbench.data.settings import RatingsSource, Targets
from shillbench.defences.burst import Burst
from shillbench.defences.burst.lengths import readiness, tally
from shillbench.defences.burst.windows import evidence
from shillbench.evaluation.detection import measure_detection
from tests.defences.shop import DAYS, Shop
from tests.samples import from_ids, real


def flagged(ratings):
    return set(ratings.users[Burst().screen(ratings) > Burst().threshold])


def forms(shop):
    """As ratings and as clicks, with times of day and with dates alone."""
    for step in (1, DAY):
        ratings = shop.ratings(step)
        yield from (ratings, ratings.as_clicks())


def test_evidence_is_a_binomial_log_likelihood_ratio():
    for k, n in ((30, 43), (12, 12)):
        assert evidence(k, n, 2) == pytest.approx(
            binom.logpmf(k, n, k / n) - binom.logpmf(k, n, 2 / n)
        )
    assert evidence(4, 4, 1) == evidence(10, 20, 10) == 0


@pytest.mark.parametrize("first", [40, 200, DAYS - 3])
@pytest.mark.parametrize("rating", [1, 5])
def test_thirty_of_a_products_thirty_two_customers_are_found(first, rating):
    shop = Shop()
    ring = shop.ring(first=first, rating=rating)
    shop.come_back(2, "target", first, first + 3, rating)
    for ratings in forms(shop):
        assert flagged(ratings) == ring


def test_a_ring_on_an_item_with_a_history_takes_few_others_with_it():
    shop = Shop()
    ring = shop.ring("item60", 200)
    for ratings in forms(shop):
        found = flagged(ratings)  # The best window may start after the ring's first account.
        assert len(ring - found) <= 1 and len(found - ring) <= 3


def test_a_ring_is_found_on_an_item_that_one_in_eight_newcomers_click():
    shop = Shop()
    ring = shop.ring("item10", 200)
    assert flagged(shop.ratings().as_clicks()) == ring


def test_short_profiles_count_for_more_only_if_the_item_is_rare_in_them():
    group = np.tile(np.arange(4), 1000)
    window, place = np.arange(2000, 2120, 4), np.arange(4000)

    def ready(others, window=window):
        own = np.union1d(window, place[others & ((place < 2000) | (place >= 2120))])
        vote = np.searchsorted(own, 2000)
        return readiness(tally(group), 2000, 2120, tally(group[own]), vote, vote + len(window))

    by_length = place // 4 % 10 <= group
    assert ready(by_length) == pytest.approx(0.1 / 0.25, abs=0.02)
    assert ready(by_length, window + 3) == ready(place < 0) == 1
    assert ready(place // 4 % 10 == 0) == pytest.approx(1)
    assert ready(np.isin(place, [3, 7, 11])) > 0.85


def test_the_weights_of_counts_change_nothing():
    shop = Shop()
    ring = shop.ring(rating=1)
    assert flagged(replace(shop.ratings(), feedback="counts").with_typical_weight()) == ring


def test_neither_a_launch_nor_another_ring_hides_a_ring():
    shop = Shop()
    launch(shop, 100)
    rings = shop.ring("new", 250) | shop.ring("a", 350, name="a") | shop.ring("b", 350, name="b")
    assert flagged(shop.ratings()) == rings


def test_the_items_that_a_ring_shares_incriminate_nobody_else():
    shop = Shop()
    ring = shop.ring()
    shop.rate(sorted(ring), "item20", 5)
    shop.rate(shop.some(shop.arrived(DAYS - 3, DAYS)[:10], 3), "item20", 5)
    assert flagged(shop.ratings()) == ring


@pytest.mark.parametrize("intent", ["push", "nuke"])
def test_mimic_is_found_unless_it_is_slow(intent):
    dataset = prepare(Shop().ratings(), targets=Targets(items=["item120"]))
    for days, recall in ((3, 1), (300, 0)):
        fakes = forge(dataset, Mimic(intent=intent, days=days), 0.015)[0]
        quality = measure_detection(dataset, {"burst": Burst()}, intent, fakes)
        assert quality["recall"] == [recall] and quality["false_positive_rate"] <= 0.002


def launch(shop, day, item="new"):
    """Five in six of its customers sign up for it, and all of them love it."""
    shop.rate(shop.arrive(f"fan{day}_", 100, day, day + 3, length=1), item, 5)
    shop.come_back(20, item, day, day + 3)


def news_day(shop, day):
    shop.rate(shop.arrive("reader", 60, day, day + 1), "item150", 1)
    shop.come_back(15, "item150", day, day + 1, 1)


def season(shop, day):
    for year in (day - 180, day):
        shop.rate(shop.arrive(f"guest{year}_", 80, year - 11, year + 3), "tinsel", 5)
        shop.come_back(30, "tinsel", year - 11, year + 3)


def sign_up_wave(shop, day):
    shop.arrive("wave", 600, day, day + 2)


def wave_of_long_profiles(shop, day):
    shop.arrive("wave", 200, day, day + 2, length=60)


def wave_of_short_profiles(shop, day):
    """Their chance to pick an item of the onboarding list does not depend on their length."""
    shop.rate(shop.some(shop.customers, 600), "welcome", 5)
    shop.rate(shop.some(shop.arrive("wave", 400, day, day + 2, length=1), 180), "welcome", 5)


def traffic_peak(shop, day):
    shop.arrive("visitor", 200, day, day + 1)
    back = np.repeat(shop.some(shop.arrived(0, day), 800), 4)
    shop.browse(back, shop.rng.uniform(day, day + 1, len(back)))


def standing_onboarding_list(shop, day):
    sign_up_wave(shop, day)
    shop.rate(shop.arrived(0, DAYS), "welcome", 5)


def new_onboarding_list(shop, day):
    shop.rate(shop.arrived(day - 10, DAYS), "welcome", 5)


def onboarding_list_on_trial(shop, day):
    shop.rate(shop.arrived(day - 10, day + 3), "welcome", 5)


def rising_item(shop, day):
    users = shop.arrived(day - 60, DAYS)
    chance = np.minimum((shop.day_of(users) - day + 60) / 150, 0.4)
    shop.rate(users[shop.rng.random(len(users)) < chance], "riser", 5)


HONEST = [
    *(launch, news_day, season, sign_up_wave, wave_of_long_profiles, wave_of_short_profiles),
    traffic_peak,
    *(standing_onboarding_list, new_onboarding_list, onboarding_list_on_trial, rising_item),
]


@pytest.mark.parametrize("day", [250, DAYS - 3])
@pytest.mark.parametrize("event", HONEST)
def test_an_honest_burst_is_left_alone(event, day):
    shop = Shop()
    event(shop, day)
    for ratings in forms(shop):
        assert not flagged(ratings)


@pytest.mark.parametrize("seed", [3, 19, 56])
def test_a_rise_that_the_last_few_accounts_before_the_window_hide_is_left_alone(seed):
    shop = Shop(seed)
    rising_item(shop, DAYS - 3)
    assert Burst().screen(shop.ratings().as_clicks()).max() < Burst().threshold / 2


def test_a_wave_that_is_shown_one_item_disagrees_on_it():
    shop = Shop()
    shop.rate(shop.arrive("wave", 100, 200, 202), "welcome")
    assert not flagged(shop.ratings())


def test_all_accounts_look_new_in_the_first_days():
    shop = Shop()
    shop.rate(shop.arrive("regular", 200, 0, 2), "then_popular", 5)
    shop.rate(shop.customers[:1], "stray", 3, [-5000])
    for ratings in forms(shop):
        assert not flagged(ratings)


def test_entries_without_a_time_are_passed_over():
    shop = Shop()
    ring, ratings = shop.ring(), shop.ratings()
    lost = (ratings.pair_keys(0) % 4 == 0) & (ratings.items[ratings.item] != "target")
    lost |= np.strings.startswith(ratings.users, "user7")[ratings.user]
    assert flagged(replace(ratings, time=np.where(lost, np.nan, ratings.time))) == ring
    for time in (None, np.full(len(ratings), np.nan), np.zeros(len(ratings))):
        assert not Burst().screen(replace(ratings, time=time)).any()


def test_names_and_the_order_of_tied_accounts_change_nothing():
    shop = Shop()
    shop.ring("item30", 200)
    rows = shop.frame(DAY)
    scores = []
    for names in (rows.user, rows.user.str[::-1]):
        ratings = from_ids(names, rows.item, rows.rating, time=rows.timestamp)
        scores.append(Burst().suspicion(ratings, None)[np.searchsorted(ratings.users, names)])
    assert scores[0].max() > 25 and np.array_equal(*scores)


@pytest.mark.parametrize(
    ("folder", "name"), [("ml-100k", "u.data"), ("ml-latest-small", "ratings.csv")]
)
def test_clean_movielens_is_left_alone(folder, name):
    ratings = read_ratings(RatingsSource(ratings=str(real(folder) / name))).ratings
    for form in (ratings, ratings.as_clicks()):
        assert len(flagged(form)) <= 0.005 * len(ratings.users)
