"""The workflow as a module of another Snakefile."""

import pandas as pd
import yaml

from tests.workflow.experiment import narrow

OUTER = """
configfile: "outer.yaml"

rule best:
    input: "results/summary.tsv"
    output: "best.tsv"
    shell: "head -n 2 {input} > {output}"

module shillbench:
    snakefile: "Snakefile"
    config: config["shillbench"]

use rule * from shillbench as shill_*

use rule cell from shillbench as shill_cell with:
    resources: mem_mb=1234
"""


def test_another_snakefile_uses_the_rules_and_an_edit_still_reruns_them(project):
    def run(*arguments):
        words = ["--snakefile", "Outer", "--workflow-profile", "none", "--cores", 1, "best"]
        done = project.call(*words, "--rerun-triggers", "mtime", *arguments)
        assert done.status == 0, done.said
        return done

    (project / "Outer").write_text(OUTER)
    (project / "outer.yaml").write_text(yaml.safe_dump({"shillbench": narrow(project).config}))
    assert run().jobs == {"tables"}
    before = pd.read_csv(project / "best.tsv", sep="\t")
    assert before["model"].tolist() == ["mine"]
    assert run().jobs == set()

    project.edit("damping.py", "5", "50")
    edited = run()
    assert edited.jobs == {"clean-plain-mine", "cell-plain-none-0-random-0.1-mine", "tables"}
    assert "rule shill_cell:" in edited.said and "mem_mb=1234" in edited.said
    assert pd.read_csv(project / "best.tsv", sep="\t")["rmse"][0] != before["rmse"][0]
