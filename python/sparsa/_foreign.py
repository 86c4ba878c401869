"""The sparse matrices of SciPy, CuPy and PyTorch, in and out."""

import sys
from typing import Any

from numpy.typing import DTypeLike

from sparsa import _core
from sparsa._libraries import model, torch_device
from sparsa._operands import Operand
from sparsa._sparse import from_arrays
from sparsa._types import INT32, DeviceLike


def library_of(a: object) -> str | None:
    """The module whose sparse matrix `a` is."""
    for name in ("scipy.sparse", "cupyx.scipy.sparse"):
        if name in sys.modules and sys.modules[name].issparse(a):
            return name
    torch = sys.modules.get("torch")
    return "torch" if torch and isinstance(a, torch.Tensor) and a.layout != torch.strided else None


def take(a: Any, device: DeviceLike | None, dtype: DTypeLike | None = None) -> _core.Matrix:
    """CSR, CSC and BSR stay what they are, and other formats become CSR."""
    if len(a.shape) != 2:
        raise ValueError(f"expected a matrix of two dimensions, not shape {tuple(a.shape)}")
    taken = (_from_torch if library_of(a) == "torch" else _from_scipy_like)(a, device, dtype)
    return taken.to_csr() if taken.format == "coo" else taken


def _from_scipy_like(a: Any, device: DeviceLike | None, dtype: DTypeLike | None) -> _core.Matrix:
    if a.format not in ("csr", "csc", "bsr", "coo"):
        a = a.tocsr()
    if a.dtype == bool:  # True + True is True, which floating point would not make of it.
        a = a.copy()
        a.sum_duplicates()
    if a.format == "coo":
        triplets = [("row", a.row), ("col", a.col), ("data", a.data)]
        return from_arrays("coo", a.shape, triplets, device, dtype)
    blocksize = a.blocksize if a.format == "bsr" else (1, 1)
    count = a.nnz // (blocksize[0] * blocksize[1])  # The arrays may have room to spare.
    arrays = [
        ("indptr", a.indptr),
        ("indices", a.indices[:count]),
        ("data", a.data[:count].ravel()),
    ]
    return from_arrays(a.format, a.shape, arrays, device, dtype, blocksize)


def _from_torch(a: Any, device: DeviceLike | None, dtype: DTypeLike | None) -> _core.Matrix:
    a = a.detach()
    if a.dense_dim() != 0:
        raise ValueError("expected a matrix with two sparse dimensions")
    format = str(a.layout).removeprefix("torch.sparse_")
    if format == "coo":
        a = a.coalesce() if a.dtype == sys.modules["torch"].bool else a
        triplets = [("row", a._indices()[0]), ("col", a._indices()[1]), ("values", a._values())]
        return from_arrays("coo", a.shape, triplets, device, dtype)

    values, shape = a.values(), a.shape
    if format in ("csr", "bsr"):
        arrays = [("crow_indices", a.crow_indices()), ("col_indices", a.col_indices())]
    else:
        arrays = [("ccol_indices", a.ccol_indices()), ("row_indices", a.row_indices())]
    if format == "bsc":
        values, shape = values.mT, shape[::-1]
    blocksize = values.shape[1:] or (1, 1)
    arrays.append(("values", values.reshape(-1)))
    taken = from_arrays(format.replace("bsc", "bsr"), shape, arrays, device, dtype, blocksize)
    return taken.transpose() if format == "bsc" else taken


def copies(a: _core.Matrix, like: Operand) -> tuple[Any, Any, Any]:
    """Of the outer indices, the inner ones and the values."""
    return like.give_copy(a.outer), like.give_copy(a.inner), like.give_copy(a.plain_values())


def to_scipy(a: _core.Matrix) -> Any:
    import scipy.sparse

    if a.format == "bsc":
        a = a.to_bsr(a.blocksize)
    outer, inner, values = copies(a, model(None))
    if a.format == "coo":
        return scipy.sparse.coo_array((values, (outer, inner)), a.shape)
    if a.format == "bsr":
        values = values.reshape(-1, *a.blocksize)
    result = getattr(scipy.sparse, a.format + "_array")((values, inner, outer), a.shape)
    result.has_canonical_format = True
    return result


def to_cupy(a: _core.Matrix) -> Any:
    import cupy
    import cupyx.scipy.sparse

    if a.index_dtype != INT32:
        a = a.with_indices(INT32)
    with cupy.cuda.Device(a.device.id if a.device.is_gpu else None):
        outer, inner, values = copies(a if a.format == "csr" else a.to_csr(), model(cupy.empty(0)))
        result = cupyx.scipy.sparse.csr_matrix((values, inner, outer), a.shape)
    result.has_canonical_format = True
    return result


def to_torch(a: _core.Matrix) -> Any:
    import torch

    like = torch.empty(0, device=torch_device(a.device))
    arrays = copies(a if a.format == "csr" else a.to_csr(), model(like))
    return torch.sparse_csr_tensor(*arrays, a.shape, check_invariants=False)
