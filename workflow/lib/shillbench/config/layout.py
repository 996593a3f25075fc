"""Where everything lives in a results folder."""

from shillbench.analysis.outline import TABLES


class Layout:
    """Path patterns, with wildcards in braces.

    Names of ours that stand beside users' names hold a dot or a dash, so the two never collide.
    """

    def __init__(self, results: str) -> None:
        self.results = results
        self.cache = f"{results}/.cache"
        self.logs = f"{results}/job-logs"

        self.source = f"{results}/{{dataset}}/source-files"
        work = f"{self.cache}/datasets/{{dataset}}"
        self.source_checksums = f"{work}/source.json"
        self.ratings = f"{work}/ratings.npz"
        self.graph = f"{work}/graph.npz"
        self.dataset = f"{work}/dataset.npz"
        self.account = f"{results}/{{dataset}}/account.json"
        self.coverage = f"{results}/{{dataset}}/coverage.json"
        self.features = f"{work}/features/{{feature_type}}.hop{{hop}}.npz"
        self.features_tsv = f"{results}/{{dataset}}/features.tsv"
        self.features_parquet = f"{results}/{{dataset}}/features.parquet"

        self.tuned = f"{results}/{{dataset}}/clean-fits/{{model}}.tuning.json"
        self.clean = f"{results}/{{dataset}}/clean-fits/{{model}}.parquet"
        self.clean_times = f"{work}/times/{{model}}.json"

        attack = "{feature_type}/hop{hop}/{attack}/size{size}"
        self.profiles = f"{results}/{{dataset}}/{attack}/profiles.parquet"
        self.pools = f"{work}/attacks/{attack}/pools.notes.json"
        self.detection = f"{work}/attacks/{attack}/detection.parquet"
        self.outcome = f"{results}/{{dataset}}/{attack}/{{model}}.parquet"
        self.times = f"{work}/attacks/{attack}/{{model}}.json"
        self.seed_refits = f"{work}/attacks/{attack}/{{model}}.seeds.parquet"

        attack = attack.removesuffix("/size{size}")
        self.search = f"{work}/attacks/{attack}/{{model}}.search.parquet"
        self.rings = f"{work}/rings.json"

        self.tsv = {f"{name}_tsv": f"{results}/{name}.tsv" for name in TABLES}
        self.parquet = {f"{name}_parquet": f"{results}/{name}.parquet" for name in TABLES}
        self.findings = f"{results}/findings.json"
        self.audit = f"{results}/audit.json"
        self.provenance = f"{results}/provenance.json"
        self.page = f"{results}/report.html"
        self.figures = f"{results}/report-figures"
        self.latex = f"{results}/report-tables"
        self.cached_figures = f"{self.cache}/report/figures"
        self.cached_latex = f"{self.cache}/report/tables"
        self.chart_library = f"{self.cache}/chart-library.js"

    def outputs(self) -> list[str]:
        """The patterns of the files that users see, but for logs and the contents of folders."""
        named = [*vars(self).values(), *self.tsv.values(), *self.parquet.values()]
        files = (path for path in named if isinstance(path, str) and "." in path.rpartition("/")[2])
        return [path for path in files if not path.startswith(self.cache)]

    def log(self, rule: str, *wildcards: str) -> str:
        """The log of a rule with these wildcards."""
        name = "-".join([rule, *(f"{{{wildcard}}}" for wildcard in wildcards)])
        return f"{self.logs}/{name}.log"
