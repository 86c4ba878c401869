"""Making matrices and arrays: from other libraries, from arrays, and from files."""

import os
from collections.abc import Sequence
from typing import Any

from numpy.typing import DTypeLike

from sparsa import _core, _foreign
from sparsa._array import Array
from sparsa._libraries import model, operand
from sparsa._matrix import Matrix
from sparsa._sparse import from_arrays
from sparsa._stored import Sparse, compiled, is_sparse
from sparsa._types import (
    CPU,
    INT32,
    INT64,
    Dense,
    DeviceLike,
    as_device,
    as_int,
    promote,
    value_type,
)

Path = str | bytes | os.PathLike[str] | os.PathLike[bytes]


def _take(a: Any, library: str, device: DeviceLike | None, dtype: DTypeLike | None) -> Matrix:
    if _foreign.library_of(a) != library:
        raise TypeError(f"expected a sparse matrix of {library}, not {type(a).__name__}")
    return Matrix(_foreign.take(a, device, dtype))


def from_scipy(a: Any, device: DeviceLike = "auto", dtype: DTypeLike | None = None) -> Matrix:
    """A copy of a SciPy sparse array or matrix, with sorted indices and summed duplicates.

    CSR, CSC and BSR keep their format, and the others become CSR. Integers and booleans become
    float64. `device` is 'cpu', 'gpu', 'gpu:N', or 'auto': a GPU if there is one.
    """
    return _take(a, "scipy.sparse", device, dtype)


def from_cupy(a: Any, device: DeviceLike | None = None, dtype: DTypeLike | None = None) -> Matrix:
    """As `from_scipy`, for CuPy. By default the copy is made on its GPU, without the host."""
    return _take(a, "cupyx.scipy.sparse", device, dtype)


def from_torch(a: Any, device: DeviceLike | None = None, dtype: DTypeLike | None = None) -> Matrix:
    """As `from_scipy`, for a sparse tensor. By default the copy is made on its device."""
    return _take(a, "torch", device, dtype)


def from_csr(
    data: Dense,
    indices: Dense,
    indptr: Dense,
    shape: tuple[int, int],
    device: DeviceLike | None = None,
    dtype: DTypeLike | None = None,
) -> Matrix:
    """A copy of CSR arrays from any library, by default on the device of `data`.

    Rows may be unsorted, and duplicates are summed.
    """
    arrays = [("indptr", indptr), ("indices", indices), ("data", data)]
    return Matrix(from_arrays("csr", shape, arrays, device, dtype))


def from_coo(
    data: Dense,
    row: Dense,
    col: Dense,
    shape: tuple[int, int],
    device: DeviceLike | None = None,
    dtype: DTypeLike | None = None,
) -> Matrix:
    """A copy of triplets from any library, by default on the device of `data`.

    They keep their order, and duplicates add. `tocsr` sorts and sums them once for all.
    """
    arrays = [("row", row), ("col", col), ("data", data)]
    return Matrix(from_arrays("coo", shape, arrays, device, dtype))


def from_dense(
    x: Dense, device: DeviceLike | None = None, dtype: DTypeLike | None = None
) -> Matrix:
    """The elements that are not zero, in CSR, by default on the device of `x`."""
    elements = asarray(x, device, dtype)
    if elements.ndim != 2:
        raise ValueError(f"expected a matrix of two dimensions, not shape {elements.shape}")
    try:
        a = _core.from_dense(elements._core, INT32)
    except _core.IndexOverflow:
        a = _core.from_dense(elements._core, INT64)
    operand(x).done()
    return Matrix(a)


def asarray(x: Dense, device: DeviceLike | None = None, dtype: DTypeLike | None = None) -> Array:
    """A vector or matrix as an Array. It shares the memory of `x` if device and type allow."""
    source = operand(x)
    view = source.shared(promote(source.dtype) if dtype is None else value_type(dtype))
    result = Array(view if device is None else view.to(as_device(device)))
    source.done()
    return result


def zeros(
    shape: int | Sequence[int], dtype: DTypeLike = float, device: DeviceLike = "auto"
) -> Array:
    """A dense vector or matrix of zeros."""
    sizes = [as_int(n, "shape") for n in (shape if isinstance(shape, Sequence) else [shape])]
    elements = _core.empty(sizes, value_type(dtype), as_device(device), False)
    elements.fill(0)
    return Array(elements)


def read(path: Path, device: DeviceLike = "auto", dtype: DTypeLike | None = None) -> Any:
    """A Matrix Market file, plain or compressed, or SciPy's .npz, or NumPy's .npy.

    A sparse file gives a CSR Matrix on `device`, and a dense one a NumPy array. The type is
    float64 or complex128 unless `dtype` names another.
    """
    place = as_device(device)
    found = _core.read(_encoded(path), None if dtype is None else value_type(dtype))
    return Matrix(found).to(place) if isinstance(found, _core.Matrix) else model(None).give(found)


def write(path: Path, a: Sparse | Dense) -> None:
    """Write a sparse or dense matrix or a vector, whole or not at all.

    The extension names the format: .mtx, .mtx.gz, .mtx.bz2, .mtx.xz, .mtx.zst, .tar.gz, .npz, .npy.
    """
    _core.write(_encoded(path), compiled(a, CPU) if is_sparse(a) else asarray(a)._core)


def _encoded(path: Path) -> bytes:
    name = os.fsencode(path)
    if b"\0" in name:
        raise ValueError("a path cannot hold a null character")
    return name
