"""`shillbench scan`: look for rings of fake users in a real export."""

import argparse
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING

from shillbench.cli._export import add_export_arguments, export_settings, with_events, with_set_hint
from shillbench.core.errors import InputError
from shillbench.data.settings import RatingsSource
from shillbench.defences.guard import Guard

if TYPE_CHECKING:
    from shillbench.data.ratings import Ratings
    from shillbench.evaluation.suspects import Finding

SUMMARY = "List the suspicious users in a ratings file and the items they push, with reasons."
SHOWN_RINGS = 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_export_arguments(parser, "ratings.csv")
    parser.add_argument(
        "--threshold",
        type=float,
        default=Guard().threshold,
        help="list rings with more evidence than this (default: %(default)g)",
    )


def run(args: argparse.Namespace) -> int:
    """The table goes to standard output, and the summary to standard error."""
    import pandas as pd  # These are slow to import, and the help has no use for them.

    from shillbench.core.tsv import write_tsv
    from shillbench.data.io.formats import open_ratings
    from shillbench.data.io.read import read_ratings
    from shillbench.data.summary import times_line
    from shillbench.evaluation.suspect_rows import Suspect, suspects
    from shillbench.evaluation.suspects import scan

    threshold = Guard.parse({"threshold": args.threshold}, "").threshold
    settings = export_settings(args)
    source = RatingsSource.parse(settings, "")
    with with_set_hint():
        try:
            open_ratings(source.ratings[0], source)
        except InputError:  # As for a log with prices. Detectors take any event for a click.
            source = RatingsSource.parse(with_events(settings), "")
        reading = read_ratings(source)
    ratings = reading.ratings
    rings, near_misses = scan(ratings, threshold)
    rows = list(suspects(ratings, rings))
    write_tsv(pd.DataFrame(rows, columns=Suspect._fields), sys.stdout)

    times = times_line(ratings.period, reading.counts["time_fault"])
    users, items = sum(row.user != "" for row in rows), len({row.item for row in rows})
    print(
        _read_line(ratings),
        times if ratings.period else f"{times} So only guard ran, and not burst.",
        f"Rings: {len(rings):,}. Users in them: {users:,}. Items: {items:,}. "
        "Close-knit fans can form a ring too, so look before you remove anyone."
        if rings
        else f"No ring has evidence above {threshold:g}. A small or well disguised one may remain.",
        *_ring_lines(ratings, rings),
        *[f"Near misses: {len(near_misses):,}. A lower --threshold puts them in the table."]
        * bool(near_misses),
        *_ring_lines(ratings, near_misses),
        sep="\n",
        file=sys.stderr,
    )
    return 0


def _read_line(ratings: "Ratings") -> str:
    what = {
        "ratings": f"ratings from {ratings.bottom:g} to {ratings.top:g}",
        "counts": "counts, each taken as one click",
        "clicks": "clicks",
    }[ratings.feedback]
    users, items = ratings.shape
    return f"Read {len(ratings):,} {what}, by {users:,} users of {items:,} items."


def _ring_lines(ratings: "Ratings", findings: "list[Finding]") -> Iterator[str]:
    for finding in findings[:SHOWN_RINGS]:
        ring, dates = finding.strongest, " from {} to {}".format(*finding.dates)
        yield (
            f"  {len(finding.members):,} accounts {'push' if ring.high else 'nuke'} "
            f"{str(ratings.items[ring.item])!r}{dates if finding.period else ''}: "
            f"evidence {ring.evidence:.1f} ({finding.detectors})."
        )
    if len(findings) > SHOWN_RINGS:
        yield f"  And {len(findings) - SHOWN_RINGS:,} more."
