"""Ratings, counts and clicks are told apart, and events are summed."""

import numpy as np
import pandas as pd
import pytest

from shillbench.core.errors import InputError
from shillbench.data.io.feedback import contents
from shillbench.data.io.read import read_ratings
from shillbench.data.settings import RatingsSource
from shillbench.data.summary import sample_lines, summary_lines
from shillbench.notebook import Bench

LOG = """event_time,event_type,product_id,price,user_id
2024-01-01 10:00:00 UTC,view,x,9.5,a
2024-01-01 10:05:00 UTC,View.,x,9.5,a
2024-01-02 08:00:00 UTC,purchase,x,9.5,a
2024-01-03 08:00:00 UTC,search,,,b
2024-01-01 09:00:00 UTC,view,y,3,b
"""
NEW_YEAR = 1_704_067_200


def source_of(tmp_path, text, **settings):
    (tmp_path / "r.csv").write_text(text)
    return RatingsSource.parse({"ratings": str(tmp_path / "r.csv"), **settings}, "d")


def entries(ratings):
    ids = ratings.users[ratings.user].tolist(), ratings.items[ratings.item].tolist()
    return list(zip(*ids, ratings.value.tolist(), strict=True))


def table(values):
    """Thirty users with a rating of each of as many items as it takes."""
    return "".join(f"{n % 30},{n // 30},{value}\n" for n, value in enumerate(values))


def test_events_are_weighted_and_summed_for_each_pair(tmp_path):
    source = source_of(tmp_path, LOG, events={"view": 1, "purchase": 5})
    reading = read_ratings(source)
    assert (
        entries(reading.ratings)
        == entries(reading.ratings.liked())
        == [("a", "x", 7), ("b", "y", 1)]
    )
    assert ((reading.ratings.time - NEW_YEAR) / 3600).tolist() == [32, 9]
    assert (reading.counts["rows_other_events"], reading.counts["rows_merged"]) == (1, 2)
    assert reading.counts["events"] == {"view": [3, 1], "purchase": [1, 5], "search": [1, 0]}
    assert contents(source) == ("counts", True)


def test_a_count_beside_events_is_found_and_long_codes_stay_apart(tmp_path):
    text = "user,item,event,count\na,x,1000001,10\na,y,1000002,3\nb,x,1000003,1\n"
    reading = read_ratings(source_of(tmp_path, text, events={"1000001": 1, "1000002": 5}))
    assert entries(reading.ratings) == [("a", "x", 10), ("a", "y", 15)]


def test_free_text_in_the_event_column_reaches_no_result(tmp_path):
    text = "user,item,event\n" + "".join(f"u{n},x,u{n}@example.org viewed\n" for n in range(20))
    assert read_ratings(source_of(tmp_path, text, columns={"event": 3})).counts["events"] == {}


def test_an_event_weighs_its_count_and_returns_cancel_orders(tmp_path):
    text = "a,x,buy,2\na,x,play,3.5\nb,x,buy,1\nb,x,buy,-1\nb,y,play,0\n"
    settings = {"columns": {"event": 3, "count": 4}, "events": {"buy": 10, "play": 1}}
    reading = read_ratings(source_of(tmp_path, text, **settings))
    assert entries(reading.ratings) == [("a", "x", 23.5)]
    assert (reading.ratings.time, reading.counts["rows_not_positive"]) == (None, 2)


@pytest.mark.parametrize("seed", range(4))
def test_any_order_of_events_gives_the_sums_of_pandas(tmp_path, seed):
    rng = np.random.default_rng(seed)
    log = pd.DataFrame(rng.integers(9, size=(400, 2)), columns=["user", "item"]).astype(str)
    log = log.assign(plays=rng.exponential(size=400), ts=rng.integers(10**9, 2 * 10**9, 400))
    first, second = (
        read_ratings(source_of(tmp_path, rows.to_csv(index=False))).ratings
        for rows in (log, log.sample(frac=1, random_state=seed))
    )
    expected = log.groupby(["user", "item"]).agg({"plays": "sum", "ts": "max"})
    assert first.value.tolist() == second.value.tolist() == pytest.approx(expected.plays.tolist())
    assert first.time.tolist() == expected.ts.tolist()


@pytest.mark.parametrize(
    ("values", "settings", "feedback", "positives"),
    [
        ([1] * 300, {}, "clicks", 300),
        ([5] * 300, {"scale": [1, 5]}, "clicks", 300),
        ([1] * 120 + [2] * 90 + [3] * 70 + [4, 5] * 10, {}, "ratings", 20),
        ([1] * 299 + [2], {}, "ratings", 1),
        ([0, 1] * 150, {"unrated": 0}, "clicks", 150),
        ([0.0, 1, 3, 5] * 75, {"unrated": 0}, "ratings", 75),
        ([99, -10, -5, 0, 5, 10] * 50, {"unrated": [99]}, "ratings", 100),
        ([1, 2, 3, 4, 5] * 60, {"clicks": "liked"}, "clicks", 120),
        ([4, 5] * 150, {"clicks": "all"}, "clicks", 300),
        ([4, 5] * 150, {"scale": [1, 5]}, "ratings", 300),
        ([1] * 290 + [*range(2, 2000, 200)], {"columns": {"count": 3}}, "counts", 300),
    ],
)
def test_planning_and_reading_find_the_same_kind(tmp_path, values, settings, feedback, positives):
    source = source_of(tmp_path, table(values), **settings)
    ratings = read_ratings(source).ratings
    assert contents(source).feedback == ratings.feedback == feedback
    assert len(ratings.liked()) == positives


@pytest.mark.parametrize(
    ("text", "settings", "message"),
    [
        (table([1] * 290 + [*range(2, 200, 20)]), {}, "looks like counts.*`columns: {count: 3}`"),
        (table([1] * 290 + [5000]), {}, "`columns: {count: "),
        (table([4, 5] * 60), {}, "only from 4 to 5.*`scale`"),
        (LOG, {}, "'price' may or may not hold ratings.*`events`"),
        (LOG, {"events": {"veiw": 1}}, "'veiw' is not known.*view"),
        ("user,item\na,x\n", {"events": {"view": 1}}, "hold the events"),
        ("user,item,plays\na,x,many\n", {}, "line 2: the count 'many' is not a number"),
        ('user,item,plays\na,x,"1,250"\n', {}, "line 2: .*thousands"),
        (LOG, {"events": {"view": 1}, "columns": {"rating": "price"}}, "`columns.rating` excludes"),
    ],
)
def test_doubtful_feedback_stops_and_names_the_setting(tmp_path, text, settings, message):
    with pytest.raises(InputError, match=message):
        read_ratings(source_of(tmp_path, text, **settings))


def test_the_summary_shows_levels_samples_and_ignored_columns(tmp_path):
    text = "user,item,rating,note\na,x,0,\na,y,0,\nb,x,8,fine\nb,y,2,\n"
    bench = Bench({"ratings": source_of(tmp_path, text).ratings}, holdout=0)
    summary = "\n".join(summary_lines(bench.account) + sample_lines(bench.settings))
    for part in ("ignored: note", "0 (50.0%), 2 (25.0%), 8 (25.0%)", "above 4: 1 ", "item 'x'"):
        assert part in summary
