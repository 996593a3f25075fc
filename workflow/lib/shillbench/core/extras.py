"""The check that an optional dependency is installed."""

import shlex
import sys
from importlib.util import find_spec

from shillbench.core.errors import InputError


def require_torch(who: str) -> None:
    """Refuse to go on without the extra `neural`. It imports nothing, so planning can call it."""
    if not find_spec("torch"):
        raise InputError(
            f"{who} needs PyTorch, which is the extra `neural` and is not installed. Install it: "
            f"{shlex.quote(sys.executable)} -m pip install torch"
        )
