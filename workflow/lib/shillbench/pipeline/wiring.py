"""The settings that each job is given."""

from pathlib import Path
from typing import Any

from shillbench.attacks.base import Attack
from shillbench.attacks.imported import Imported
from shillbench.config.outline import outline, repeat_of
from shillbench.config.plan import Plan
from shillbench.core.components import build
from shillbench.data.settings import RatingsSource
from shillbench.graph.settings import FeatureRules, GraphSource
from shillbench.pipeline.digests import digest
from shillbench.pipeline.inputs import JobInputs, report_sources
from shillbench.pipeline.provenance import versions
from shillbench.pipeline.receipts import named_files

Values = dict[str, Any]

TEMPLATES = Path(__file__).parent.parent / "report" / "templates"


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
            "sources": report_sources(self.plan),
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
