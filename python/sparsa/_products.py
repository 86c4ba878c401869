"""Products with options, prepared matrices, and plans."""

from __future__ import annotations

from typing import Any

from sparsa import _core
from sparsa._core import Device
from sparsa._libraries import operand
from sparsa._matrix import Matrix
from sparsa._sparse import call, scaled, typed
from sparsa._stored import Sparse, all_compiled, compiled, is_sparse
from sparsa._types import Dense, DeviceLike, DType, Number, as_device, promote, promote_by
from sparsa._with_dense import times_dense


def matmul(
    a: Sparse | Dense,
    b: Sparse | Dense,
    out: Matrix | Dense | None = None,
    *,
    alpha: Number = 1,
    beta: Number = 0,
    device: DeviceLike | None = None,
) -> Any:
    """`alpha * a @ b + beta * out`, where one factor or both are sparse.

    A dense `out` is written in place, may be the dense factor, and is not read if `beta` is 0. A
    sparse `out` takes the result's arrays; to reuse its memory, see `plan_product`.

    `device` runs the product elsewhere than where the sparse factor is. The product of two host
    matrices may then be larger than the GPU's memory.
    """
    if out is None and beta != 0:
        raise ValueError("beta scales out, which is not given")
    left, right = is_sparse(a), is_sparse(b)
    if left and right:
        return _sparse_product(a, b, out, alpha, beta, device)
    if not left and not right:
        raise TypeError("one factor has to be a sparse matrix")
    matrix = compiled(a if left else b, device or "auto")
    if device is not None:
        matrix = Matrix(matrix).to(device)._core
    plain = type(alpha) in (int, float) and type(beta) in (int, float)
    dtype = None if plain else promote_by(matrix.dtype, alpha, beta)
    x = operand(b if left else a)
    return times_dense(matrix, x, out, complex(alpha), complex(beta), dtype, from_left=right)


def _sparse_product(
    a: Sparse, b: Sparse, out: Any, alpha: Number, beta: Number, device: DeviceLike | None
) -> Matrix:
    left, right = all_compiled(a, b)
    dtype = promote_by(promote(left.dtype, right.dtype), alpha, beta)
    if out is not None:
        check_sparse_output(out, (left.shape[0], right.shape[1]), dtype)
    if device is None:
        c = call(lambda a, b: _core.product(a, b, complex(alpha)), left, right, dtype=dtype)
    else:
        place = as_device(device)
        c = call(lambda a, b: _core.product_on(a, b, place), left, right, dtype=dtype)
        c = c if alpha == 1 else scaled(c, alpha, dtype)
    if out is None:
        return Matrix(c)
    result: Matrix = out
    if beta != 0:
        c = call(lambda c, old: _core.add(c, old, 1, complex(beta)), c, result._core)
    result._core = Matrix(c).to(result.device)._core
    return result


def check_sparse_output(out: object, shape: tuple[int, int], dtype: DType) -> None:
    if not isinstance(out, Matrix) or isinstance(out, Prepared):
        raise TypeError(
            f"the result is sparse, so out has to be a Matrix, not {type(out).__name__}"
        )
    if out.shape != shape:
        raise ValueError(f"the result has shape {shape}, but out has {out.shape}")
    if out.dtype != dtype:
        raise TypeError(f"the result is {dtype}, but out is {out.dtype}")


def galerkin_product(a: Sparse, p: Sparse) -> Matrix:
    """`p.H @ a @ p`."""
    return Matrix(call(_core.galerkin_product, *all_compiled(a, p)))


def product_nnz(a: Sparse, b: Sparse) -> int:
    """The number of entries that `a @ b` would have. It takes no memory for them."""
    return call(_core.product_nnz, *all_compiled(a, b))


class Prepared(Matrix):
    """A snapshot of a matrix, laid out for many products with dense operands. See `prepare`."""

    __module__ = "sparsa"
    __slots__ = ()

    @property
    def nbytes(self) -> int:
        """What it holds on its device."""
        return _core.prepared_bytes(self._core)

    def refresh(self, a: Sparse) -> None:
        """Take the values of `a`, which has the same pattern."""
        _core.refresh(self._core, _as(compiled(a, self.device), self.dtype, self.index_dtype))

    def __reduce__(self) -> tuple[Any, ...]:
        return prepare, (Matrix(self._core),)


def prepare(a: Sparse) -> Prepared:
    """Analyse a matrix once, so that its products with vectors move fewer bytes."""
    return Prepared(_core.prepare(compiled(a)))


def _as(a: _core.Matrix, dtype: DType, index_dtype: DType) -> _core.Matrix:
    if promote(a.dtype, dtype) != dtype:
        raise TypeError(f"this was made for {dtype}, which cannot hold {a.dtype}")
    return typed(a, dtype, index_dtype)


class PlanSizes:
    _core: _core.PlanSizes
    _device: Device

    @property
    def shape(self) -> tuple[int, int]:
        """That of the result."""
        return self._core.shape

    @property
    def nnz(self) -> int:
        """That of the result."""
        return self._core.nnz

    @property
    def nbytes(self) -> int:
        """What the plan holds on its device."""
        return self._core.nbytes

    def __repr__(self) -> str:
        return (
            f"<sparsa.{type(self).__name__} for shape {self.shape} "
            f"with {self.nnz:,} stored values, on {self._device}>"
        )


class Plan(PlanSizes):
    """A product whose pattern is known. See `plan_product` and `plan_galerkin`."""

    __module__ = "sparsa"
    _core: _core.Plan

    def __init__(self, a: Sparse, b: Sparse, *, galerkin: bool = False) -> None:
        self._core, self._types, self._device = call(
            lambda a, b: (_core.plan(a, b, galerkin), (a.dtype, a.index_dtype), a.device),
            *all_compiled(a, b),
        )

    def multiply(self, a: Sparse, b: Sparse, out: Matrix | None = None) -> Matrix:
        """The product of operands that have the planned patterns and formats.

        `out` is an earlier result, whose values are overwritten in place.
        """
        left = _as(compiled(a, self._device), *self._types)
        right = _as(compiled(b, self._device), *self._types)
        if out is None:
            return Matrix(self._core.create(left, right))
        check_sparse_output(out, self.shape, self._types[0])
        self._core.refill(left, right, out._core)
        return out


def plan_product(a: Sparse, b: Sparse) -> Plan:
    """Work out the pattern of `a @ b` once, for values that change."""
    return Plan(a, b)


def plan_galerkin(a: Sparse, p: Sparse) -> Plan:
    """The same for `p.H @ a @ p`, which `plan.multiply(a, p)` carries out."""
    return Plan(a, p, galerkin=True)
