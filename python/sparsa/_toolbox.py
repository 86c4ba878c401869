"""Everyday operations on sparse matrices, under SciPy's names where it has them."""

import math
from collections.abc import Iterable
from typing import Any

from numpy.typing import DTypeLike

from sparsa import _core
from sparsa._create import asarray, from_coo, zeros
from sparsa._libraries import model, operand, vector
from sparsa._matrix import Matrix
from sparsa._products import PlanSizes, check_sparse_output
from sparsa._sparse import along, call, entrywise, index_vector, typed
from sparsa._stored import Sparse, all_compiled, compiled, is_sparse
from sparsa._types import (
    INT32,
    INT64,
    Dense,
    DeviceLike,
    as_int,
)


def kron(a: Sparse, b: Sparse, format: str | None = None) -> Matrix:
    """The Kronecker product."""
    return Matrix(call(_core.kron, *all_compiled(a, b))).asformat(format)


def _stack(matrices: Iterable[Sparse], axis: int) -> Matrix:
    if not (parts := all_compiled(*matrices)):
        raise ValueError("there is no matrix to stack")
    if all(a.format == "csc" and a.shape[1 - axis] == parts[0].shape[1 - axis] for a in parts):
        return _stack([Matrix(a.transpose()) for a in parts], 1 - axis).T
    return Matrix(call(lambda *parts: _core.stack(parts, axis), *parts))


def vstack(matrices: Iterable[Sparse], format: str | None = None) -> Matrix:
    """One below the other."""
    return _stack(matrices, 0).asformat(format)


def hstack(matrices: Iterable[Sparse], format: str | None = None) -> Matrix:
    """Side by side."""
    return _stack(matrices, 1).asformat(format)


def _band(a: _core.Matrix, lowest: int, highest: int) -> Matrix:
    if a.format == "csc":
        return _band(a.transpose(), -highest, -lowest).T
    return Matrix(_core.band(a, lowest, highest))


def tril(a: Sparse, k: int = 0, format: str | None = None) -> Matrix:
    """The entries (i, j) with j - i <= k."""
    matrix = compiled(a)
    return _band(matrix, -matrix.shape[0], as_int(k, "k")).asformat(format)


def triu(a: Sparse, k: int = 0, format: str | None = None) -> Matrix:
    """The entries (i, j) with j - i >= k."""
    matrix = compiled(a)
    return _band(matrix, as_int(k, "k"), matrix.shape[1]).asformat(format)


def prune(a: Sparse, threshold: float = 0) -> Matrix:
    """Without the entries whose magnitude is at most `threshold`: by default, stored zeros."""
    return Matrix(entrywise(lambda a: _core.prune(a, float(threshold)), compiled(a)))


def permute(a: Sparse, rows: Dense, cols: Dense | None = None) -> Matrix:
    """`a[rows][:, cols]` for two permutations; by default, `cols` is `rows`."""
    matrix = compiled(a)
    lists = index_vector(rows, "rows"), index_vector(rows if cols is None else cols, "cols")
    # Narrowing a list could wrap a wrong index into range, so the matrix is widened instead.
    index = matrix.index_dtype if lists[0].dtype == lists[1].dtype == INT32 else INT64
    result = _core.permute(typed(matrix, matrix.dtype, index), *(x.packed(index) for x in lists))
    for x in lists:
        x.done()
    return Matrix(typed(result, result.dtype, matrix.index_dtype))


def norm(
    a: Sparse | Dense,
    ord: float | str | None = None,
    axis: int | None = None,
    *,
    like: Dense | None = None,
) -> Any:
    """The Frobenius norm of a sparse or dense operand.

    Of a sparse matrix, `ord` may also be 1 or inf. With an `axis`, the result is the 1-, 2- or
    inf-norm of each column (0) or row (1): NumPy's, or of the library and device of `like`.
    """
    if axis is None and ord in (None, "fro"):
        return compiled(a).norm() if is_sparse(a) else asarray(a)._core.norm()
    order = 2 if ord is None else ord
    if isinstance(order, str) or order not in ((1, math.inf) if axis is None else (1, 2, math.inf)):
        raise ValueError(f"there is no norm for ord={ord!r} and axis={axis!r}")
    if axis is not None:
        return model(like).give(_core.row_norms(along(compiled(a), axis), order))
    sums = _core.row_norms(along(compiled(a), 0 if order == 1 else 1), 1)
    if sums.device.is_gpu:  # Only the largest is to cross to the host.
        sums = _core.row_norms(_core.from_dense(sums.as_row(), INT64), math.inf)
    return float(model(None).give(sums).max(initial=0))


class Assembly(PlanSizes):
    """Sums triplets whose positions stay and whose values change. See `plan_assembly`."""

    __module__ = "sparsa"

    def __init__(self, triplets: _core.Matrix) -> None:
        self._core: _core.Assembly = _core.plan_assembly(triplets)
        self._dtype = triplets.dtype
        self._device = triplets.device

    def assemble(self, values: Dense, out: Matrix | None = None) -> Matrix:
        """The CSR matrix for one value a triplet.

        `out` is an earlier result, whose values are overwritten, so that its plans stay valid.
        """
        source = vector(values, "values")
        elements = source.view(self._dtype).to(self._device)
        if out is None:
            out = Matrix(self._core.create(elements))
        else:
            check_sparse_output(out, self.shape, self._dtype)
            self._core.refill(elements, out._core)
        source.done()
        return out


def plan_assembly(
    row: Dense,
    col: Dense,
    shape: tuple[int, int],
    dtype: DTypeLike = float,
    device: DeviceLike = "auto",
) -> Assembly:
    """Sort the positions of triplets once, as for finite elements."""
    values = zeros(operand(row).shape, dtype, device)
    return Assembly(from_coo(values, row, col, shape)._core)
