"""Compile on first use, and cache the result on disk where that is possible.

Every private name of Numba that the package uses is here, and is why its version has an upper
bound. So are the instructions that Python cannot express: a prefetch, and atomic operations.
"""

import gc
import hashlib
import logging
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.caching import FunctionCache, NullCache
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.extending import intrinsic, overload, register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])


class _KernelLibrary(JITCodeLibrary):  # type: ignore[misc]
    """LLVM code that is optimised as a whole, and not first a function at a time."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout


class _CalleeLibrary(_KernelLibrary):
    """LLVM code that is only linked into kernels, and so needs no machine code of its own."""

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _InlinedLibrary(_CalleeLibrary):
    """A callee that is optimised in its kernel alone, and not at each level on the way up."""

    def _optimize_final_module(self) -> None:
        pass


class _KernelCompiler(Compiler):  # type: ignore[misc]
    seconds = 0.0

    def compile_extra(self, function: Any) -> Any:
        self.state.library = _KernelLibrary(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        began, collecting = time.monotonic(), gc.isenabled()
        gc.disable()  # it would walk the compiler's many live objects again and again
        try:
            return super().compile_extra(function)
        finally:
            _KernelCompiler.seconds += time.monotonic() - began
            if collecting:
                gc.enable()


class _CalleeCompiler(Compiler):  # type: ignore[misc]
    def compile_extra(self, function: Any) -> Any:
        context = self.state.targetctx  # a copy, for this function alone
        library = _InlinedLibrary if self.state.flags.forceinline else _CalleeLibrary
        self.state.library = library(context.codegen(), function.__qualname__)
        # There is no machine code to call. Numba still wants a new built-in method, as a key.
        context.get_executable = lambda *_: object().__dir__
        return super().compile_extra(function)


_ALWAYS = {"error_model": "numpy", "no_cfunc_wrapper": True}
_KERNEL = {**_ALWAYS, "nogil": True, "pipeline_class": _KernelCompiler}
# For code that returns an array. It counts references, so it must not call `rows.row`.
ALLOCATING = {**_ALWAYS, "pipeline_class": _CalleeCompiler}
# Where nothing is allocated, reference counting (_nrt) would only slow each row's view.
INLINED = {**ALLOCATING, "_nrt": False, "forceinline": True}


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It runs without the GIL and checks no bounds."""
    return _cached(function, numba.njit(_nrt=False, **_KERNEL)(function))


def allocating_kernel(function: Function) -> Function:
    """A kernel that may make new arrays, as NumPy expressions do."""
    dispatcher = numba.njit(**_KERNEL)(function)
    dispatcher.targetctx.refresh()  # starts Numba's allocator, which a cache hit would skip
    return _cached(function, dispatcher)


def seconds_compiling() -> float:
    """How long this process has spent on compiling kernels."""
    return _KernelCompiler.seconds


def _cached(function: Function, dispatcher: Any) -> Function:
    try:
        dispatcher._cache = _KernelCache(function)
    except (RuntimeError, OSError):  # no folder is writable
        dispatcher._cache = _NoCache()
    return cast(Function, dispatcher)


def inlined(function: Function, **options: Any) -> Function:
    """Let kernels call a plain Python function."""
    return cast(Function, register_jitable(**INLINED, **options)(function))


def implements(
    function: Callable[..., Any], options: dict[str, Any] = INLINED
) -> Callable[[Function], Function]:
    """Decorates a function from argument types to the body that kernels run for `function`."""
    return overload(function, jit_options=options, strict=False)  # type: ignore[no-any-return]


class _KernelCache(FunctionCache):  # type: ignore[misc]
    """Numba's cache, made to notice edits in other files and to survive damage."""

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        # Numba's own key pickles a kernel's closure, to bytes that can differ between processes.
        return signature, codegen.magic_tuple(), _source_digest()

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


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Of `array[index]`, which are the first two arguments."""
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.gep(array.data, [arguments[1]])


@intrinsic  # type: ignore[untyped-decorator]
def prefetch(typing_context: Any, array: Any, index: Any) -> Any:
    """Ask the processor to load `array[index]` into its cache. It never faults."""

    def generate(context: Any, builder: Any, *call: Any) -> Any:
        address = builder.bitcast(_address(context, builder, *call), cgutils.voidptr_t)
        flag = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [address.type, flag, flag, flag])
        hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(hint, [address, flag(0), flag(3), flag(1)])  # read, keep close, data
        return context.get_dummy_value()

    return types.void(array, types.intp), generate


@intrinsic  # type: ignore[untyped-decorator]
def atomic_load(typing_context: Any, counters: Any, index: Any) -> Any:
    """`counters[index]`. What its last writer had written before it is then visible too."""

    def generate(context: Any, builder: Any, *call: Any) -> Any:
        return builder.load_atomic(_address(context, builder, *call), "acquire", align=8)

    return types.int64(counters, types.intp), generate


@intrinsic  # type: ignore[untyped-decorator]
def compare_and_swap(typing_context: Any, counters: Any, index: Any, old: Any, new: Any) -> Any:
    """If `counters[index]` is `old`, make it `new`, in one step. Returns whether it was."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, signature, arguments)
        outcome = builder.cmpxchg(address, arguments[2], arguments[3], "acq_rel", "acquire")
        return builder.extract_value(outcome, 1)

    return types.boolean(counters, types.intp, types.int64, types.int64), generate


@intrinsic  # type: ignore[untyped-decorator]
def data_pointer(typing_context: Any, array: Any) -> Any:
    """Where an array's data begins. Views made from that compile far sooner than `reshape`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return context.make_array(array)(context, builder, arguments[0]).data

    return types.CPointer(array.dtype)(array), generate


@intrinsic  # type: ignore[untyped-decorator]
def trailing_zeros(typing_context: Any, bits: Any) -> Any:
    """The position of the lowest set bit."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], ir.IntType(1)(0))

    return bits(bits), generate
