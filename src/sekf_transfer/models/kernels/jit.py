"""How kernels are compiled, and where the compiled code is kept."""

import contextlib
import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import llvmlite.binding
import numba
import platformdirs
from numba.core.caching import FunctionCache

Kernel = Callable[..., Any]

_CONFIG: Any = numba.config
CPU_FEATURES: str = _CONFIG.CPU_FEATURES or llvmlite.binding.get_host_cpu_features().flatten()

# Without the runtime, a slice of an array costs no reference counting.
_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def _cache_folder() -> str:
    """One folder for each CPU type and each version of the shared kernels.

    numba notices a change to a function's own file, but not to the files of those that it calls.
    """
    digest = hashlib.sha256(f"{numba.__version__} {CPU_FEATURES}".encode())
    for source in sorted(Path(__file__).parent.glob("*.py")):
        digest.update(source.read_bytes())
    base = _CONFIG.CACHE_DIR or platformdirs.user_cache_dir("sekf-transfer")
    return str(Path(base, digest.hexdigest()[:16]))


_CACHE_FOLDER = _cache_folder()


class _QuickCache(FunctionCache):
    """Loads compiled code without first importing the compiler, which doubles start-up time."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)

    def save_overload(self, sig: Any, data: Any) -> None:
        with contextlib.suppress(OSError):  # On a full disk the kernel still runs.
            super().save_overload(sig, data)


def kernel(function: Kernel) -> Kernel:
    """Compile, on first use, a function that Python calls, and keep the result on disk."""
    compiled: Any = numba.njit(**_OPTIONS)(function)
    users_folder, _CONFIG.CACHE_DIR = _CONFIG.CACHE_DIR, _CACHE_FOLDER
    with contextlib.suppress(RuntimeError):  # Nowhere to write: compile in each process.
        compiled._cache = _QuickCache(function)
    _CONFIG.CACHE_DIR = users_folder
    return compiled


def routine(function: Kernel) -> Kernel:
    """Compile a function that only kernels call."""
    return numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function)


def inlined(function: Kernel) -> Kernel:
    """Compile a routine too small to be worth a call."""
    return numba.njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)(function)


def reordered(function: Kernel) -> Kernel:
    """Compile a routine whose sums may be taken in any order, so that they vectorise."""
    return numba.njit(no_cpython_wrapper=True, fastmath={"reassoc"}, **_OPTIONS)(function)
