"""Compile on first use, and keep the result on disk where that is possible."""

import hashlib
import logging
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache, NullCache
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

# Where nothing is allocated, reference counting (_nrt) would only slow each row's view.
OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
INLINED = {**OPTIONS, "forceinline": True}


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It runs without the GIL and checks no bounds."""
    return _cached(function, numba.njit(nogil=True, **OPTIONS)(function))


def allocating_kernel(function: Function) -> Function:
    """A kernel that may make new arrays, as NumPy expressions do."""
    dispatcher = numba.njit(nogil=True, error_model="numpy")(function)
    dispatcher.targetctx.refresh()  # starts Numba's allocator, which a cache hit would skip
    return _cached(function, dispatcher)


def _cached(function: Function, dispatcher: Any) -> Function:
    try:
        dispatcher._cache = _KernelCache(function)
    except (RuntimeError, OSError):  # no folder is writable
        dispatcher._cache = _NoCache()
    return cast(Function, dispatcher)


def inlined(function: Function, **options: Any) -> Function:
    """Let kernels call a plain Python function."""
    return cast(Function, register_jitable(**INLINED, **options)(function))


class _KernelCache(FunctionCache):  # type: ignore[misc]
    """Numba's cache, made to notice edits in other files and to survive damage."""

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        return super()._index_key(signature, codegen), _source_digest()

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            # The public method first imports all of Numba's compiler, which a hit never needs.
            compiled = self._load_overload(signature, context)
        except Exception:  # unpickling a damaged file can raise anything
            compiled = None
            with suppress(OSError):
                self.flush()
        # Two processes that save at once can leave the index pointing at each other's code.
        if compiled is not None and compiled.signature.args == tuple(signature):
            return compiled
        _announce("Compiling the training loop for this kind of data: a few seconds, once.")
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(Exception):  # a full disk costs the next run time, not this run its result
            super().save_overload(signature, compiled)


class _NoCache(NullCache):  # type: ignore[misc]
    def load_overload(self, signature: Any, context: Any) -> None:
        _announce(
            "Compiling the training loop: a few seconds. To do that only once, set "
            "NUMBA_CACHE_DIR to a writable folder."
        )


@cache
def _source_digest() -> str:
    package = Path(__file__).parents[1]
    sources = sorted(
        path for part in ("rules", "gradients", "compiled") for path in package.glob(f"{part}/*.py")
    )
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()


@cache
def _announce(message: str) -> None:
    logging.getLogger("perceptron_lab").warning(message)
