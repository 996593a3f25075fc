import subprocess
import sys

import pytest

from shillbench.config.plan import Plan
from shillbench.core.errors import InputError


@pytest.mark.parametrize("name", ["lightgcn", "mult_vae", "neumf"])
def test_planning_gives_the_install_command(name, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(InputError, match=f"{name} needs PyTorch.* -m pip install torch"):
        Plan.of({"sweep": {"models": [name]}})


def test_listing_the_models_does_not_import_torch(request):
    code = (
        "import sys; from shillbench.config.reference import section; section('models'); "
        "sys.exit(bool(sys.modules.get('torch')))"
    )
    subprocess.run(
        [sys.executable, "-c", code], cwd=request.config.rootpath / "workflow/lib", check=True
    )
