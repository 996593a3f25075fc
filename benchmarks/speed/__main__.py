"""Print the tables of docs/results/speed.md (Linux).

    python -m benchmarks.speed DATA --peers PYTHON [--parts NAME...]

DATA holds the folders ml-100k, ml-latest-small, netflix3m1k, yahoo_23MB, LibraryThing and dbpedia.
Use an idle machine.
"""

import argparse
import os
import tempfile
from pathlib import Path

from threadpoolctl import threadpool_limits

from benchmarks.speed import commands, factors, loop, refits, sweeps

PARTS = {
    "loop": loop.table,
    "refits": refits.table,
    "factors": factors.table,
    "cap": sweeps.cap,
    "components": sweeps.components,
    "commands": commands.table,
    "clicks": sweeps.clicks,
    "ratings": sweeps.ratings,
    "grid": sweeps.grid,
}
ONE_THREAD = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "LK_NUM_THREADS")


def markdown(table):
    rows = [table.columns, ["---"] * table.shape[1], *table.fillna("").itertuples(index=False)]
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=lambda path: Path(path).absolute())
    parser.add_argument("--peers", type=os.path.abspath, help="a Python with benchmarks/peers.txt")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--cores", default="2")
    args = parser.parse_args()
    os.environ.update(dict.fromkeys(ONE_THREAD, "1"))
    with tempfile.TemporaryDirectory() as kernels, threadpool_limits(1):
        os.environ.setdefault("NUMBA_CACHE_DIR", kernels)
        for part in args.parts:
            print(f"\n## {part}\n\n{markdown(PARTS[part](args))}", flush=True)


if __name__ == "__main__":
    main()
