"""Rows of dense and CSR matrices: all that a kernel knows about storage.

Each plain function here is a name for kernels to call. Its `overload` picks the body
from the argument types when the kernel is compiled.
"""

from typing import Any, NamedTuple, TypeAlias

from llvmlite import ir
from numba import types, uint64
from numba.core import cgutils
from numba.extending import intrinsic, overload

from perceptron_lab.kernels.compiler import INLINED, inlined
from perceptron_lab.rules import vectors
from perceptron_lab.rules.vectors import Row

Array: TypeAlias = Any  # a NumPy array, as Numba sees it
CACHE_LINE = 64


class Csr(NamedTuple):
    """A CSR matrix. Its indices are unsigned, which spares a test for negative ones."""

    values: Array
    columns: Array
    starts: Array


Matrix: TypeAlias = Any  # a C-contiguous 2-D array, or a Csr

# Reassociation allows SIMD sums. Full fastmath would also delete the checks for NaN.
inlined(vectors.dot, fastmath={"reassoc", "contract"})
inlined(vectors.add, fastmath={"contract"})


@overload(vectors.column, jit_options=INLINED, strict=False)  # type: ignore[untyped-decorator]
def _column(columns: Any, entry: Any) -> Any:
    if columns == types.none:
        return lambda columns, entry: uint64(entry)
    return lambda columns, entry: columns[entry]


@overload(vectors.like, jit_options=INLINED, strict=False)  # type: ignore[untyped-decorator]
def _like(w: Any, number: Any) -> Any:
    width = w.dtype
    return lambda w, number: width(number)


def row(X: Matrix, i: int) -> Row:
    """Row `i`, as a view."""
    raise TypeError("only kernels can call this")


@overload(row, jit_options=INLINED, strict=False)  # type: ignore[untyped-decorator]
def _row(X: Any, i: Any) -> Any:
    if isinstance(X, types.Array):
        return lambda X, i: Row(X[i], None)

    def sparse(X: Csr, i: int) -> Row:
        start, end = X.starts[i], X.starts[i + 1]
        return Row(X.values[start:end], X.columns[start:end])

    return sparse


def prefetch_row(X: Matrix, soon: int, later: int) -> None:
    """Start fetching row `soon`, and what is needed to find row `later`."""
    raise TypeError("only kernels can call this")


@overload(prefetch_row, jit_options=INLINED, strict=False)  # type: ignore[untyped-decorator]
def _prefetch_row(X: Any, soon: Any, later: Any) -> Any:
    if isinstance(X, types.Array):
        return lambda X, soon, later: _prefetch_array(X[soon])

    def sparse(X: Csr, soon: int, later: int) -> None:
        prefetch(X.starts, later)
        x = row(X, soon)
        _prefetch_array(x.values)
        _prefetch_array(x.columns)

    return sparse


@inlined
def _prefetch_array(array: Array) -> None:
    # The processor streams in the rest of a long row by itself.
    for line in range(16):
        entry = line * (CACHE_LINE // array.itemsize)
        if entry >= len(array):
            prefetch(array, len(array) - 1)
            break
        prefetch(array, entry)


@intrinsic  # type: ignore[untyped-decorator]
def prefetch(typing_context: Any, array: Any, index: Any) -> Any:
    """Ask the processor to load `array[index]` into its cache. It never faults."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        flag = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [address.type, flag, flag, flag])
        hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(hint, [address, flag(0), flag(3), flag(1)])  # read, keep close, data
        return context.get_dummy_value()

    return types.void(array, types.intp), generate
