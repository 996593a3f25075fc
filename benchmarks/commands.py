"""Time the commands, and `check` on each form of ratings file, at two sizes of generated data.

python -m benchmarks.commands
"""

import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd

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


def seconds(folder, *arguments):
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    command = [sys.executable, "-m", "shillbench", *arguments]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def measure(folder, users, ratings):
    Demo(users=users, items=5000, ratings=ratings, seed=7).write(folder)
    frame, times = pd.read_csv(folder / "ratings.csv"), {}
    for name, write in FORMS.items():
        write(frame, folder / name)
        config = f"{{datasets: {{d: {{ratings: {name}}}}}, sweep: {{datasets: [d]}}}}"
        (folder / "d.yaml").write_text(config)
        times[f"check, {name}"] = seconds(folder, "check", "d.yaml")
    seconds(folder, "scan", "r.csv")  # Compiles the kernels.
    for command in ("scan r.csv", "list", "init"):
        times[command] = seconds(folder, *command.split())
    return times


if __name__ == "__main__":
    columns = {}
    for label, size in SIZES.items():
        with tempfile.TemporaryDirectory() as scratch:
            columns[label] = measure(Path(scratch), *size)
    print(pd.DataFrame(columns).round(1).to_string())
