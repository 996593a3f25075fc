"""The commands, and `check` on each form of ratings file, at two sizes of generated data."""

import tempfile
from pathlib import Path

import pandas as pd

from benchmarks.speed.jobs import shillbench
from shillbench.data.synthetic.demo import Demo

SIZES = {"100,000 ratings": (2_000, 100_000), "1 million": (20_000, 1_000_000)}


def write_arff(frame, path):
    user, item = (frame[name].factorize()[0] + 1 for name in ("user", "item"))
    cells = pd.Series(item).astype(str) + " " + frame["rating"].astype(str)
    head = ["@RELATION r", "@ATTRIBUTE UserId NUMERIC"]
    head += [f"@ATTRIBUTE 'Rate for [{n + 1}]' NUMERIC" for n in range(item.max())]
    rows = [f"{{0 {name}, {', '.join(row)}}}" for name, row in cells.groupby(user)]
    path.write_text("\n".join([*head, "@DATA", *rows]))


FORMS = {
    "r.csv": lambda frame, path: frame.to_csv(path, index=False),
    "r.csv.gz": lambda frame, path: frame.to_csv(path, index=False),
    "r.parquet": lambda frame, path: frame.to_parquet(path),
    "r.dat": lambda frame, path: path.write_text(frame.to_csv(index=False).replace(",", "::")),
    "r.txt": lambda frame, path: frame.to_csv(path, index=False, sep=" "),
    "r.arff": write_arff,
}


def measure(folder, users, ratings):
    Demo(users=users, items=5000, ratings=ratings, seed=7).write(folder)
    frame, times = pd.read_csv(folder / "ratings.csv"), {}
    for name, write in FORMS.items():
        write(frame, folder / name)
        config = f"{{datasets: {{d: {{ratings: {name}}}}}, sweep: {{datasets: [d]}}}}"
        (folder / "d.yaml").write_text(config)
        times[f"check, {name}"] = shillbench(folder, "check", "d.yaml").processor
    shillbench(folder, "scan", "r.csv")  # Compiles the kernels.
    for command in ("scan r.csv", "list", "init"):
        times[command] = shillbench(folder, *command.split()).processor
    return times


def table(args):
    columns = {}
    for label, size in SIZES.items():
        with tempfile.TemporaryDirectory() as scratch:
            columns[label] = measure(Path(scratch), *size)
    return pd.DataFrame(columns).round(1).reset_index(names="Command")
