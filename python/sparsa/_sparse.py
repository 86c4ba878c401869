"""The steps around each call on compiled matrices: equal types first, and wider indices after."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from numpy.typing import DTypeLike

from sparsa import _core
from sparsa._libraries import vector
from sparsa._operands import Operand, Shape
from sparsa._types import (
    INT32,
    INT64,
    Dense,
    DeviceLike,
    DType,
    Number,
    as_device,
    as_pair,
    index_type_for,
    promote,
    value_type,
)

Result = TypeVar("Result")


def typed(a: _core.Matrix, dtype: DType, index_dtype: DType | None = None) -> _core.Matrix:
    """`a` itself if it has these types."""
    if a.dtype != dtype:
        a = a.with_values(a.plain_values().cast(dtype))
    return a if index_dtype is None or a.index_dtype == index_dtype else a.with_indices(index_dtype)


def blank(a: _core.Matrix, dtype: DType) -> _core.Matrix:
    """The pattern of `a`, with values yet to be written."""
    return a.with_values(_core.empty((a.nnz,), dtype, a.device, False))


def along(a: _core.Matrix, axis: int) -> _core.Matrix:
    """The view whose rows run along `axis`."""
    if axis not in (0, 1, -1, -2):
        raise ValueError(f"axis has to be 0, 1 or None, not {axis!r}")
    return a if axis in (1, -1) else a.transpose()


def scaled(a: _core.Matrix, factor: Number, dtype: DType) -> _core.Matrix:
    return a.with_values(typed(a, dtype).plain_values().scaled(complex(factor)))


def call(
    function: Callable[..., Result], *matrices: _core.Matrix, dtype: DType | None = None
) -> Result:
    """`function(*matrices)` in their common types, again with 64-bit indices if it needs them."""
    dtypes = {a.dtype for a in matrices}
    if dtype is not None:
        dtypes.add(dtype)
    common = promote(*dtypes)
    if all(a.index_dtype is INT32 for a in matrices):
        try:
            return function(
                *(matrices if len(dtypes) == 1 else [typed(a, common) for a in matrices])
            )
        except _core.IndexOverflow:
            pass
    return function(*[typed(a, common, INT64) for a in matrices])


def entrywise(function: Callable[..., _core.Matrix], *matrices: _core.Matrix) -> _core.Matrix:
    """As `call`, for what commutes with transposing. CSC stays CSC, without a conversion."""
    if all(a.format == "csc" and a.shape == matrices[0].shape for a in matrices):
        return call(function, *(a.transpose() for a in matrices)).transpose()
    return call(function, *matrices)


def along_either(
    function: Callable[..., _core.Matrix], a: _core.Matrix, axis: int, *rest: object
) -> _core.Matrix:
    """`function(a, axis, *rest)`. CSC stays CSC, without a conversion."""
    if a.format == "csc":
        return function(a.transpose(), 1 - axis, *rest).transpose()
    return function(a, axis, *rest)


def index_vector(indices: Dense, name: str) -> Operand:
    found = vector(indices, name)
    if found.dtype.kind not in "iu" and found.shape != (0,):
        raise TypeError(f"{name} has to hold integers, not {found.dtype}")
    return found


def from_arrays(
    format: str,
    shape: Shape,
    arrays: Sequence[tuple[str, Dense]],
    device: DeviceLike | None,
    dtype: DTypeLike | None,
    blocksize: Sequence[int] = (1, 1),
) -> _core.Matrix:
    """`arrays` are the two of indices and that of values, with their names."""
    outer, inner = (index_vector(array, name) for name, array in arrays[:2])
    values = vector(arrays[2][1], arrays[2][0])
    shape = as_pair(shape, "shape")
    needed = index_type_for(*shape, *values.shape)
    # Indices are narrowed after they are checked, lest one wrap around into the matrix.
    checked = needed if outer.dtype == inner.dtype == INT32 else INT64
    numbers = values.packed(promote(values.dtype) if dtype is None else value_type(dtype))
    a = _core.from_arrays(
        format,
        shape,
        as_pair(blocksize, "blocksize", 32),
        outer.packed(checked),
        inner.packed(checked),
        numbers,
        numbers.device if device is None else as_device(device),
    )
    for array in (outer, inner, values):
        array.done()
    return typed(a, a.dtype, needed)
