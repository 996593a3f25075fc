from types import SimpleNamespace

import pytest

from shillbench.config.plan import Plan
from shillbench.pipeline.inputs import JobInputs
from shillbench.pipeline.wiring import JobSettings


@pytest.mark.parametrize(
    ("text", "applicable"),
    [
        ("user,item,rating\na,x,1\na,y,2\n", ["guard", "rdma"]),
        ("user,item\na,x\n", ["guard"]),
        (None, ["guard", "rdma", "semantic"]),
    ],
)
def test_a_job_gets_the_detectors_that_its_dataset_allows(tmp_path, text, applicable):
    (tmp_path / "ratings.csv").write_text(text or "")
    shop = {"ratings": str(tmp_path / "ratings.csv")} if text else {"use": "demo"}
    sweep = {"datasets": ["shop"], "attacks": ["average"], "models": ["als"]}
    config = {
        "datasets": {"shop": shop},
        "sweep": sweep,
        "detectors": ["semantic", "rdma", "guard"],
    }
    plan, job = Plan.of(config), SimpleNamespace(dataset="shop", attack="average")
    assert list(JobSettings(plan).detect(job)["detectors"]) == applicable
    assert len(JobInputs(plan).detector_features(job)) == ("semantic" in applicable)
