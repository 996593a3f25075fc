"""What each job is given: its settings, and those of its inputs that depend on the config."""

from pathlib import Path
from typing import Any

from shillbench.analysis.outline import TABLES
from shillbench.attacks.base import Attack
from shillbench.attacks.imported import Imported
from shillbench.config.outline import outline, repeat_of
from shillbench.config.plan import Plan
from shillbench.config.recipe import DEFENCE_FEATURES, needs_features
from shillbench.config.variants import CLASSIC
from shillbench.core.components import Component, build
from shillbench.data.settings import RatingsSource
from shillbench.graph.settings import FeatureRules, GraphSource
from shillbench.pipeline.digests import digest
from shillbench.pipeline.provenance import versions
from shillbench.pipeline.receipts import named_files

Values = dict[str, Any]

TEMPLATES = Path(__file__).parent.parent / "report" / "templates"
_NOT_SHOWN = ("per_target", "seed_refits", "detection_comparisons", "times", "accounts")


class JobSettings:
    """One method a script, from a job's wildcards to all the settings that can change its outputs.

    They are plain data. The key `files`, at any depth, lists the user's files that the job reads.
    """

    def __init__(self, plan: Plan) -> None:
        self.plan, self.layout = plan, plan.layout

    def source(self, w: Any) -> Values:
        dataset = self.plan.datasets[w.dataset]
        return dataset.source() | {"folder": dataset.folder}

    def read(self, w: Any) -> Values:
        dataset = self.plan.datasets[w.dataset]
        source = dataset.settings.part(RatingsSource)
        return {"source": source, "files": dataset.own_files(RatingsSource)}

    def dataset(self, w: Any) -> Values:
        return self.plan.datasets[w.dataset].preparation()

    def graph(self, w: Any) -> Values:
        dataset = self.plan.datasets[w.dataset]
        contact = {"endpoint_contact": dataset.settings.endpoint_contact}  # No dump has it.
        return {
            "source": dataset.settings.part(GraphSource) | contact,
            "files": dataset.own_files(GraphSource),
            "store": {"downloads": self.plan.config.downloads} if dataset.settings.endpoint else {},
        }

    def features(self, w: Any) -> Values:
        rules = self.plan.datasets[w.dataset].settings.part(FeatureRules)
        return {key: value for key, value in rules.items() if key != "lacks"}

    def graph_coverage(self, w: Any) -> Values:
        return self.features(w)

    def forge(self, w: Any) -> Values:
        semantic = self.plan.feature_types.get(w.feature_type)
        return {"attack": self.plan.attacks[w.attack], "size": w.size, "feature_type": semantic}

    def tune(self, w: Any) -> Values:
        recipe = self.plan.models[w.model]
        return {"model": recipe["model"], "tune": recipe["tune"]}

    def clean(self, w: Any) -> Values:
        return self._measuring(w) | {"noise_refits": self.plan.config.noise_refits}

    def cell(self, w: Any) -> Values:
        return self._measuring(w) | {"intent": self._intent(w)}

    def search(self, w: Any) -> Values:
        plan, attack = self.plan, self.plan.attacks[w.attack]
        # A file of profiles is known to hold only as many as the sweep's sizes need.
        is_imported = isinstance(build(attack, Attack), Imported)
        return {
            "attack": attack,
            "feature_type": plan.feature_types.get(w.feature_type),
            "recipe": plan.models[w.model],
            "detectors": plan.detectors_for(w.dataset),
            "features": JobInputs(plan).search_features(w),
            "k": plan.k,
            "reach": plan.config.report.reach,
            "ceiling": plan.config.accounts.ceiling,
            "available": plan.config.sweep.sizes if is_imported else [plan.config.accounts.ceiling],
        }

    def scan(self, w: Any) -> Values:
        return {}

    def detect(self, w: Any) -> Values:
        return {"detectors": self.plan.detectors_for(w.dataset), "intent": self._intent(w)}

    def feature_table(self, w: Any) -> Values:
        sets = self.plan.feature_sets(w.dataset)
        return {"sets": [[name, hop, path] for (name, hop), path in sets.items()]}

    def tables(self, w: Any) -> Values:
        plan, config = self.plan, self.plan.resolved()
        files = [file for dataset in plan.datasets.values() for file in dataset.own_files()]
        sections = ("feature_types", "attacks", "models", "defences")
        files += named_files([config[key] for key in sections])
        built_in = [file for dataset in plan.datasets.values() for file in dataset.built_in_files()]
        origin = {"config": config, "files": files, "built_in": built_in, "versions": versions()}
        return {"outline": vars(outline(plan)), "provenance": origin | {"cache": self.layout.cache}}

    def chart_library(self, w: Any) -> Values:
        return {}

    def report(self, w: Any) -> Values:
        return {
            "sources": _report_sources(self.plan),
            "repeat_of": repeat_of(self.plan),
            "templates": digest(TEMPLATES, self.layout.cache),
            "folders": {"figures": self.layout.figures, "latex": self.layout.latex},
        }

    def _measuring(self, w: Any) -> Values:
        config = self.plan.config
        return {
            "recipe": self.plan.models[w.model],
            "top_k": config.top_k,
            "all_lists": config.all_lists,
        }

    def _intent(self, w: Any) -> str:
        return str(self.plan.attacks[w.attack]["settings"]["intent"])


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
        kinds = _report_sources(self.plan).values()
        return [
            path for kind in kinds for path in ([kind] if isinstance(kind, str) else kind.values())
        ]

    def _source(self, dataset: str, *readers: Any) -> list[str]:
        is_built_in = self.plan.datasets[dataset].built_in_files(*readers)
        return [self.layout.source_checksums.format(dataset=dataset)] if is_built_in else []

    def _features_for(self, dataset: str, *defences: Component) -> list[str]:
        return [self.plan.features(dataset, *DEFENCE_FEATURES)] if needs_features(*defences) else []


def _report_sources(plan: Plan) -> Values:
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
