"""The steps around each call on compiled matrices: equal types first, and wider indices after."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np
from numpy.typing import DTypeLike

from sparsa import _core
from sparsa._array import Array
from sparsa._operands import Operand, Shape, output, vector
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


def times_dense(
    a: _core.Matrix,
    x: Operand,
    out: Dense | None = None,
    alpha: complex = 1 + 0j,
    beta: complex = 0j,
    dtype: DType | None = None,
    from_left: bool = False,
) -> Dense:
    """alpha * a @ x + beta * out, or with x @ a."""
    shape = x.shape
    rows, cols = a.shape
    if not 0 < len(shape) < 3 or (shape[-1] != rows if from_left else shape[0] != cols):
        left, right = (shape, a.shape) if from_left else (a.shape, shape)
        raise ValueError(f"cannot multiply shape {left} by shape {right}")
    shape = shape[:-1] + (cols,) if from_left else (rows,) + shape[1:]
    if dtype is not None or x.dtype is not a.dtype:
        dtype = promote(a.dtype if dtype is None else dtype, x.dtype)
        a = typed(a, dtype)
    else:
        dtype = x.dtype

    factor = x.view(dtype)
    y = x.empty(shape, dtype, factor.by_columns) if out is None else output(out, shape, dtype)
    target = y.output()
    if from_left:
        a, factor, target = a.transpose(), factor.transpose(), target.transpose()
    _core.multiply(alpha, a, factor, beta, target)
    x.done()
    result = y.done()
    return result if out is None else out


def times_plain_vector(a: _core.Matrix, x: object) -> Dense | None:
    """a @ x if x is a vector of NumPy or sparsa that fits as it is.

    Loops make this call, and on a GPU it is often short enough for the general steps to show.
    """
    rows, cols = a.shape
    if type(x) is Array:
        elements = x._core
        if elements.shape == (cols,) and (dtype := elements.dtype) is a.dtype:
            y = _core.empty((rows,), dtype, elements.device, False)
            _core.multiply(1 + 0j, a, elements, 0j, y)
            return Array(y)
    elif type(x) is np.ndarray and x.shape == (cols,) and x.dtype is a.dtype:
        result = np.empty(rows, x.dtype)
        if (factor := _core.view(x)) and (target := _core.writable_view(result)):
            _core.multiply(1 + 0j, a, factor, 0j, target)
            return result
    return None


def plus_dense(alpha: int, a: _core.Matrix, beta: int, x: Operand) -> Dense:
    if x.shape != a.shape:
        raise ValueError(f"cannot add shapes {a.shape} and {x.shape}")
    a = typed(a, promote(a.dtype, x.dtype))
    result = x.empty(x.shape, a.dtype)
    _core.add_dense(alpha, a, beta, x.view(a.dtype), result.output())
    x.done()
    return result.done()


def times_elements(a: _core.Matrix, x: Operand) -> _core.Matrix:
    rows, cols = a.shape
    if x.shape not in ((cols,), (1, cols), (rows, 1), (rows, cols)):
        raise ValueError(f"cannot multiply shapes {a.shape} and {x.shape} element by element")
    a = typed(a, promote(a.dtype, x.dtype))
    factors = x.view(a.dtype).to(a.device)
    if x.shape == (rows, 1) or x.shape == (cols,):
        result = _core.scale(a, int(len(x.shape) == 1), factors)
    elif x.shape == (1, cols):
        result = _core.scale(a, 1, factors.transpose())
    else:
        result = call(_core.hadamard, a, _core.from_dense(factors, index_type_for(rows * cols)))
    x.done()
    return result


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
