"""The `kernel` decorators: `numba.njit` with a safe on-disk cache.

This is the only file that uses numba's private interface. The times are processor time for one job,
with numba 0.68.

    Private part     Why the public interface will not do
    `_Locator`       `cache=True` misses an edit to a kernel that another file calls, and
                     NUMBA_CACHE_DIR would move the caches of plug-ins too. Ours is in the
                     user's cache folder, under a hash of all the code that a kernel can reach.
    `save_overload`  Without a lock, two jobs that save at once can mix up two signatures.
    `load_overload`  numba's own adds 0.06 s to a job, which takes 0.42 s on the demo data.
    `_nrt=False`     Reference counting slows a cell's refits on Yahoo!Movies by 12% for mf,
                     20% for item_knn and 29% for baseline.
"""

import os
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from hashlib import sha256
from numbers import Number
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import caching
from numba.core.runtime import rtsys
from numba.extending import is_jitted

Function = TypeVar("Function", bound=Callable[..., Any])

LOCK_SECONDS = 2
"""How long to wait for another job to finish saving, which takes milliseconds."""

_digests: dict[str, str] = {}


def kernel(function: Function) -> Function:
    """Compile a function on first use, without fast-math. Division by zero does not raise.

    Define no function inside a kernel: numba then drops stores through a tuple's arrays as dead.
    """
    return _compile(function)


def vector_kernel(function: Function) -> Function:
    """Like `kernel`, but sums may be reordered, so that their loops use SIMD instructions."""
    return _compile(function, fastmath={"reassoc", "contract", "nsz"})


def lean_kernel(function: Function) -> Function:
    """Like `kernel`, without reference counting. The function must allocate no array."""
    return _compile(function, _nrt=False)


def inline_kernel(function: Function) -> Function:
    """Like `lean_kernel`, and inlined into the kernels that call it."""
    return _compile(function, forceinline=True, _nrt=False)


def _compile(function: Function, **options: Any) -> Function:
    dispatcher = numba.njit(error_model="numpy", **options)(function)
    if is_jitted(dispatcher):  # Not so under NUMBA_DISABLE_JIT.
        _digests[function.__module__] = _digest(function)
        with suppress(OSError):  # With nowhere to write, compile on each run.
            dispatcher._cache = _Cache(function)
    return cast(Function, dispatcher)


def _digest(function: Callable[..., Any]) -> str:
    """A hash of the kernel's file and of the kernels and constants that the file imports."""
    files = __file__, function.__code__.co_filename
    parts = [numba.__version__, function.__module__, *map(_file_digest, files)]
    for value in function.__globals__.values():
        if is_jitted(value) and value.__module__ != function.__module__:
            parts.append(_digests.get(value.__module__) or _digest(value.py_func))
        elif intrinsic := getattr(value, "_defn", None):
            parts.append(_file_digest(intrinsic.__code__.co_filename))
        elif isinstance(value, Number):
            parts.append(repr(value))
        elif hasattr(value, "_fields"):
            parts.append(repr(value._fields))
    return sha256("\n".join(parts).encode()).hexdigest()[:24]


@cache
def _file_digest(path: str) -> str:
    return sha256(Path(path).read_bytes()).hexdigest()


class _Locator(caching._CacheLocator):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any]) -> None:
        home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
        root = os.environ.get("NUMBA_CACHE_DIR") or home
        self._folder = os.path.join(root, "shillbench", _digests[function.__module__])

    @classmethod
    def from_function(cls, function: Callable[..., Any], file: str) -> "_Locator":
        locator = cls(function)
        os.makedirs(locator._folder, exist_ok=True)
        return locator

    def get_cache_path(self) -> str:
        return self._folder

    def get_source_stamp(self) -> None:
        """The folder's name already says which code this is."""

    def get_disambiguator(self) -> str:
        return "0"


class _Store(caching.CompileResultCacheImpl):  # type: ignore[misc]
    _locator_classes = (_Locator,)


class _Cache(caching.FunctionCache):  # type: ignore[misc]
    _impl_class = _Store

    def load_overload(self, signature: Any, context: Any) -> Any:
        # numba would first import its whole compiler. Compiled code needs only the runtime.
        rtsys.initialize(context)
        return self._load_overload(signature, context)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        from shillbench.core.locks import lock  # Slow to import, and most jobs never compile.

        # Saving is optional: skip it on a full disk, without flock, or if the lock stays taken.
        with suppress(OSError), lock(os.path.join(self.cache_path, "lock"), LOCK_SECONDS):
            super().save_overload(signature, compiled)
