"""The parts that run a sweep, and tabulate its jobs."""

import tempfile

import pandas as pd

from benchmarks.speed.jobs import probed, read, run, run_compiled
from shillbench.data.synthetic.demo import Demo

KINDS = {
    "model": ["tune", "clean", "cell"],
    "defence": ["clean", "cell"],
    "attack": ["forge"],
    "measure": ["forge"],
}
"""The jobs whose time depends on each kind of component."""


def cap(args):
    """A capped cell over a plain one: the job, and in brackets its refits alone."""
    jobs, times, _ = run_compiled(args, "cap")
    cells = jobs[jobs["rule"] == "cell"].merge(times, on=["dataset", "model"])
    cells = cells.set_index(["model", "dataset"])[["seconds", "refit_seconds"]]
    capped = cells.filter(like="capped_", axis=0).rename(lambda n: n.removeprefix("capped_"))
    ratios = (capped / cells).dropna()
    text = ratios.apply(lambda row: "{:.1f} ({:.1f})".format(*row), axis=1)
    return text.unstack("model").reset_index()


def components(args):
    tables = []
    for kind, rules in KINDS.items():
        configs = "breadth", f"every_{kind}"
        small = run_compiled(args, *configs, datasets=["netflix", "books"], forked=False).jobs
        jobs = pd.concat([small, run(args, *configs, datasets=["large"], forked=False).jobs])
        jobs = jobs.query("rule in @rules")
        name = {"defence": "model", "measure": "feature_type"}.get(kind, kind)
        seconds = jobs.pivot_table("seconds", name, ["dataset", "rule"]).round(1)
        table = {
            data: seconds[data].reindex(columns=rules).apply(_joined, axis=1)
            for data in ("netflix", "books", "large")
            if data in seconds
        }
        peaks = jobs.groupby(name)["peak_mb"].max().map("{:,.0f}".format)
        table |= {"Peak MB": peaks, **_margins(jobs.groupby(name))}
        tables.append(pd.DataFrame(table).reset_index(names="Name").assign(Kind=kind))
    return pd.concat(tables)


def clicks(args):
    jobs = [run(args, "clicks", forked=False).jobs]
    for name, source in read("clicks")["datasets"].items():
        with tempfile.TemporaryDirectory() as folder:
            Demo(**source["generate"]).write(folder)
            scan, _ = probed(folder, "scan", "ratings.csv", "--set", "clicks=all")
        jobs.append(scan.assign(dataset=name))
    return _stages(pd.concat(jobs, ignore_index=True))


def ratings(args):
    return _stages(run(args, "five_million", forked=False).jobs)


def grid(args):
    return pd.DataFrame([run(args, "yahoo").seconds]).round()


def _stages(jobs):
    """Each job's seconds and peak MB, with a column for each dataset."""
    jobs = jobs.dropna(subset="dataset")
    jobs["Job"] = jobs.reindex(columns=["rule", "model", "attack"]).apply(_joined, axis=1)
    jobs["cost"] = jobs.apply("{0.seconds:.1f} s, {0.peak_mb:,.0f}".format, axis=1)
    table = jobs.pivot_table("cost", "Job", "dataset", "first", sort=False)
    return table.assign(**_margins(jobs.groupby("Job"))).reset_index()


def _margins(groups):
    """The least that a job asks a scheduler for, as a multiple of what it took."""
    margins = {
        "Memory asked": groups.apply(lambda own: (own["mem_mb"] / own["peak_mb"]).min()),
        "Time asked": groups.apply(lambda own: (60 * own["runtime"] / own["seconds"]).min()),
    }
    return {name: own.map("{:.1f}x".format, na_action="ignore") for name, own in margins.items()}


def _joined(row):
    return ", ".join(map(str, row.dropna()))
