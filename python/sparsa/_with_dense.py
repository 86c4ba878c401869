"""Arithmetic between a compiled matrix and a dense operand of any library."""

import functools
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from sparsa import _core
from sparsa._libraries import CuPy, PyTorch, library_of_array, operand, output
from sparsa._operands import NumPy, Operand
from sparsa._sparse import along_either, typed
from sparsa._types import Dense, DType, promote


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


def times_plain(a: _core.Matrix, x: Any) -> Dense | None:
    """a @ x, or None unless x has the type of `a`, lies by rows, and needs no care for streams.

    Loops make this call, and on a GPU it is often short enough for the general steps to show.
    """
    way = _plain_way(x.__class__)
    return way(a, x) if way is not None and 0 < x.ndim < 3 else None


@functools.lru_cache(maxsize=64)
def _plain_way(kind: type) -> Callable[[_core.Matrix, Any], Dense | None] | None:
    if kind is np.ndarray:
        return _times_numpy
    library = library_of_array(kind)
    return _times_cupy if library is CuPy else _times_torch if library is PyTorch else None


def _times_numpy(a: _core.Matrix, x: Any) -> Dense | None:
    factor = _core.view(x)
    if factor is None or (shape := _core.product_shape(a, factor)) is None:
        return None
    y = np.empty(shape, x.dtype)
    return y if _fill(a, factor, _core.writable_view(y)) else None


def _times_cupy(a: _core.Matrix, x: Any) -> Dense | None:
    cupy = sys.modules["cupy"]
    if cupy.cuda.get_current_stream().ptr or x.data.device_id != cupy.cuda.runtime.getDevice():
        return None
    factor = _core.view(x.__dlpack__(stream=-1))
    if factor is None or (shape := _core.product_shape(a, factor)) is None:
        return None
    y = cupy.ndarray(shape, x.dtype)
    return y if _fill(a, factor, _core.writable_view(y.__dlpack__(stream=-1))) else None


def _times_torch(a: _core.Matrix, x: Any) -> Dense | None:
    torch = sys.modules["torch"]
    if x.layout is not torch.strided or x.is_conj() or x.is_neg():
        return None
    if (x.requires_grad and torch.is_grad_enabled()) or PyTorch.is_on_side_stream(x):
        return None
    lend = torch.utils.dlpack.to_dlpack
    factor = _core.view(lend(x))
    if factor is None or (shape := _core.product_shape(a, factor)) is None:
        return None
    y = x.new_empty(shape)
    return y if _fill(a, factor, _core.writable_view(lend(y))) else None


def _fill(a: _core.Matrix, x: _core.Array, y: _core.Array | None) -> bool:
    if y is not None:
        _core.multiply(1 + 0j, a, x, 0j, y)
    return y is not None


def plus_dense(alpha: int, a: _core.Matrix, beta: int, x: Operand) -> Dense:
    if x.shape != a.shape:
        raise ValueError(f"cannot add shapes {a.shape} and {x.shape}")
    a = typed(a, promote(a.dtype, x.dtype))
    result = x.empty(x.shape, a.dtype)
    _core.add_dense(alpha, a, beta, x.view(a.dtype), result.output())
    x.done()
    return result.done()


def times_elements(a: _core.Matrix, x: Operand, divide: bool = False) -> _core.Matrix:
    rows, cols = a.shape
    if x.shape not in ((cols,), (1, cols), (rows, 1), (rows, cols)):
        raise ValueError(f"cannot combine shapes {a.shape} and {x.shape} element by element")
    a = typed(a, promote(a.dtype, x.dtype))
    is_line = x.shape != (rows, cols) or 1 in x.shape
    if not is_line:
        a = a if a.format in ("csr", "coo") else a.to_csr()
        x = _at_entries(x, a)
    factors = x.view(a.dtype).to(a.device)
    if divide:
        factors = factors.reciprocal()
    if not is_line:
        result = a.with_values(a.plain_values().times(factors))
    elif x.shape == (rows, 1):
        result = along_either(_core.scale, a, 0, factors)
    else:
        result = along_either(_core.scale, a, 1, factors.transpose())
    x.done()
    return result


def _at_entries(x: Operand, a: _core.Matrix) -> Operand:
    """The elements of `x` at those of `a`, in their order, gathered by its own library."""
    if not isinstance(x, CuPy | PyTorch):
        x = NumPy(x.on_host())
    triplets = a if a.format == "coo" else a.to_coo()
    return operand(x.array[x.give_copy(triplets.outer), x.give_copy(triplets.inner)])
