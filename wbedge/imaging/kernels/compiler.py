"""How kernels are compiled and cached."""

import hashlib
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar, cast

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from platformdirs import user_cache_path

_Function = TypeVar("_Function", bound=Callable[..., object])

# Multiply-adds may fuse and NaN is assumed away, but sums keep their order: results must not
# depend on where a vector loop ends and its scalar tail begins.
_OPTIONS = {"nogil": True, "error_model": "numpy", "fastmath": {"contract", "nnan", "ninf", "nsz"}}
_HELPER_OPTIONS = _OPTIONS | {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}


def _cache_folder() -> Path:
    """Numba notices edits to a kernel's own file only, so the name covers every kernel file."""
    digest = hashlib.sha256()
    for source in sorted(Path(__file__).parent.glob("*.py")):
        digest.update(source.read_bytes())
    folder = user_cache_path("wbedge") / "kernels" / digest.hexdigest()[:16]
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    return folder


CACHE_FOLDER = _cache_folder()


class _QuickCache(FunctionCache):  # type: ignore[misc]
    """Numba's own first loads all that it could ever compile, SciPy too, which takes half of the
    time to the first frame. Finished code needs only the runtime."""

    def load_overload(self, signature: object, target_context: object) -> object:
        rtsys.initialize(target_context)
        return self._load_overload(signature, target_context)


@contextmanager
def in_cache_folder() -> Iterator[bool]:
    """Whether it is writable. The host program's own kernels keep their folder."""
    host_setting = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(CACHE_FOLDER)
    try:
        yield os.access(CACHE_FOLDER, os.W_OK)
    finally:
        numba.config.CACHE_DIR = host_setting


def kernel(function: _Function) -> _Function:
    """Compile an entry point on first use, and cache it if the user's cache is writable."""
    dispatcher = numba.njit(**_OPTIONS)(function)
    with in_cache_folder() as is_writable:
        if is_writable and not numba.config.DISABLE_JIT:
            dispatcher._cache = _QuickCache(function)
    return cast(_Function, dispatcher)


def helper(function: _Function) -> _Function:
    """A function that only kernels call. It counts no references, which on every row would
    cost atomic instructions, and so it can neither allocate nor return an array."""
    return cast(_Function, numba.njit(_nrt=False, **_HELPER_OPTIONS)(function))


def allocating_helper(function: _Function) -> _Function:
    return cast(_Function, numba.njit(_nrt=True, **_HELPER_OPTIONS)(function))


def inlined(function: _Function) -> _Function:
    """A helper for inner loops that is too large for LLVM to inline unasked."""
    return cast(_Function, numba.njit(_nrt=False, forceinline=True, **_HELPER_OPTIONS)(function))
