import subprocess
import sys

import pytest

from shillbench.config.plan import Plan
from shillbench.core.errors import InputError
from tests.samples import ROOT


def test_planning_gives_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(InputError, match=r"revadv needs PyTorch.* -m pip install torch"):
        Plan.of({"sweep": {"attacks": ["revadv"]}})


def test_its_settings_load_without_a_heavy_library():
    heavy = "{'torch', 'scipy', 'numba'} & set(sys.modules)"
    code = f"import sys, shillbench.attacks.revadv; print({heavy})"
    said = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT / "workflow" / "lib")
    assert said.strip() == b"set()"
