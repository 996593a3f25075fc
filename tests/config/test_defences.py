"""How a config gives a model its defences."""

import pytest
import yaml

from shillbench.config.outline import outline
from shillbench.config.plan import Plan
from shillbench.core.errors import InputError
from shillbench.testing.plug_ins import check_plug_ins

TIGHT = "defences: {tight: {use: cap, ratio: 1}}\n"


def plan(defence, rest=TIGHT):
    model = f"models: {{safe: {{use: als, defence: {defence}}}}}\nsweep: {{models: [als, safe]}}\n"
    return Plan.of(yaml.safe_load(model + rest))


@pytest.mark.parametrize(
    ("defence", "classes"),
    [
        ("null", []),
        ("[]", []),
        ("guard", ["Guard"]),
        ("tight", ["Cap"]),
        ("[rdma, guard, cap]", ["Rdma", "Guard", "Cap"]),
    ],
)
def test_a_defence_is_one_name_or_a_list(defence, classes):
    planned = plan(defence)
    assert [own["use"].partition(":")[2] for own in planned.models["safe"]["defence"]] == classes
    assert outline(planned).undefended == ({"safe": "als"} if classes else {})


@pytest.mark.parametrize(
    ("defence", "rest", "message"),
    [
        ("[cap, tight]", TIGHT, "models.safe.defence: cap and tight each limit"),
        ("[cap, guard]", "", "models.safe.defence: cap .* last"),
        ("[guard, guard]", "", "guard is there twice"),
        ("[guard, cup]", "", "models.safe.defence: 'cup'.*cap"),
        ("{use: cap}", "", "models.safe.defence: .*under `defences`"),
        ("cap", "detectors: [cap]", "detectors: cap .* flags no user"),
        ("cap", "defences: {unused: {use: cap, ratio: 0}}", "defences.unused.ratio"),
    ],
)
def test_defences_that_make_no_sense_are_refused(defence, rest, message):
    with pytest.raises(InputError, match=message):
        plan(defence, rest)


@pytest.mark.parametrize(
    ("quotas", "fault"),
    [
        ("positives + 5", None),
        ("positives / 2", "whole number"),
        ("positives % 50", "fell"),
        ("positives + len(positives)", "other items"),
    ],
)
def test_a_plug_in_limit_is_held_to_what_the_bound_needs(tmp_path, quotas, fault):
    (tmp_path / "own.py").write_text(
        "from shillbench.defences.base import ExposureLimit\n"
        f"class Own(ExposureLimit):\n    def quotas(self, positives): return {quotas}\n"
    )
    planned = plan("own", f"defences: {{own: {{use: '{tmp_path}/own.py:Own'}}}}")
    if fault:
        with pytest.raises(InputError, match=fault):
            check_plug_ins(planned)
    else:
        assert check_plug_ins(planned) == ["defences.own keeps the contract."]
