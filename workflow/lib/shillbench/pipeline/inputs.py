"""Those of each job's inputs that depend on the config."""

from typing import Any

from shillbench.analysis.outline import TABLES
from shillbench.config.outline import outline
from shillbench.config.plan import Plan
from shillbench.config.recipe import DEFENCE_FEATURES, needs_features
from shillbench.config.variants import CLASSIC
from shillbench.core.components import Component
from shillbench.data.settings import RatingsSource
from shillbench.graph.settings import GraphSource

_NOT_SHOWN = ("per_target", "seed_refits", "detection_comparisons", "times", "accounts")


class JobInputs:
    """Snakemake's input functions: from a job's wildcards to paths, which may be none."""

    def __init__(self, plan: Plan) -> None:
        self.plan, self.layout = plan, plan.layout

    def built_in_ratings(self, w: Any) -> list[str]:
        return self._source(w.dataset, RatingsSource)

    def built_in_graph(self, w: Any) -> list[str]:
        return self._source(w.dataset, GraphSource)

    def built_in_datasets(self, w: Any) -> list[str]:
        return [path for name in self.plan.datasets for path in self._source(name)]

    def graph(self, w: Any) -> list[str]:
        has_graph = self.plan.datasets[w.dataset].settings.has_graph()
        return [self.layout.graph.format(dataset=w.dataset)] if has_graph else []

    def attack_features(self, w: Any) -> list[str]:
        if w.feature_type == CLASSIC:
            return []
        return [
            self.plan.features(w.dataset, self.plan.feature_types[w.feature_type]["kind"], w.hop)
        ]

    def defence_features(self, w: Any) -> list[str]:
        return self._features_for(w.dataset, *self.plan.models[w.model]["defence"])

    def detector_features(self, w: Any) -> list[str]:
        return self._features_for(w.dataset, *self.plan.detectors_for(w.dataset).values())

    def search_features(self, w: Any) -> dict[str, str]:
        """What the attack needs, and what the model's defence and the detectors need."""
        uses = {
            "attack": self.attack_features(w),
            "defence": self.defence_features(w) or self.detector_features(w),
        }
        return {use: paths[0] for use, paths in uses.items() if paths}

    def all_search_features(self, w: Any) -> list[str]:
        return list(dict.fromkeys(self.search_features(w).values()))

    def tuned(self, w: Any) -> list[str]:
        is_tuned = self.plan.models[w.model]["tune"]
        return [self.layout.tuned.format(dataset=w.dataset, model=w.model)] if is_tuned else []

    def swept_features(self, w: Any) -> list[str]:
        return list(dict.fromkeys(self.plan.feature_sets(w.dataset).values()))

    def all_features(self, w: Any) -> list[str]:
        """The sweep's feature sets, and the coverage of each dataset that has a graph."""
        plan = self.plan
        graphs = [name for name, dataset in plan.datasets.items() if dataset.settings.has_graph()]
        sets = {path for name in graphs for path in plan.feature_sets(name).values()}
        return [*(self.layout.coverage.format(dataset=name) for name in graphs), *sorted(sets)]

    def measurements(self, w: Any) -> list[str]:
        """All that the cells, the clean fits, the detectors and the searches have written."""
        own = outline(self.plan)
        return [
            *(path for kind in own.paths.values() for path in self.plan.each(kind)),
            *own.searches,
        ]

    def shown(self, w: Any) -> list[str]:
        """All that the report shows."""
        kinds = report_sources(self.plan).values()
        return [
            path for kind in kinds for path in ([kind] if isinstance(kind, str) else kind.values())
        ]

    def _source(self, dataset: str, *readers: Any) -> list[str]:
        is_built_in = self.plan.datasets[dataset].built_in_files(*readers)
        return [self.layout.source_checksums.format(dataset=dataset)] if is_built_in else []

    def _features_for(self, dataset: str, *defences: Component) -> list[str]:
        return [self.plan.features(dataset, *DEFENCE_FEATURES)] if needs_features(*defences) else []


def report_sources(plan: Plan) -> dict[str, Any]:
    """One path of each kind, or one for each table or dataset."""
    layout, swept = plan.layout, list(dict.fromkeys(cell.dataset for cell in plan.cells))
    graphs = [name for name in swept if plan.datasets[name].settings.has_graph()]
    return {
        "tables": {n: layout.parquet[f"{n}_parquet"] for n in TABLES if n not in _NOT_SHOWN},
        "accounts": {name: layout.account.format(dataset=name) for name in swept},
        "coverage": {name: layout.coverage.format(dataset=name) for name in graphs},
        "features": {name: layout.features_parquet.format(dataset=name) for name in swept},
        "findings": layout.findings,
        "audit": layout.audit,
        "provenance": layout.provenance,
    }
