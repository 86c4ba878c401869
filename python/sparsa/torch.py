"""A sparse product that PyTorch can differentiate, as graph neural networks need it.

A = sparsa.from_coo(weights.detach(), target, source, (n, n))  # once
h = sparsa.torch.matmul(A, features, weights)  # in each step
"""

from __future__ import annotations

import weakref
from typing import Any

import torch
from torch import Tensor
from torch.autograd.forward_ad import unpack_dual

from sparsa import _core
from sparsa._create import from_coo, from_torch
from sparsa._libraries import PyTorch, as_dtype, torch_device, torch_type
from sparsa._matrix import Matrix
from sparsa._sparse import blank
from sparsa._types import DType, promote
from sparsa._with_dense import times_dense, times_plain

__all__ = ["matmul"]


def matmul(a: Matrix | Tensor, x: Tensor, values: Tensor | None = None) -> Tensor:
    """`a @ x` for a dense vector or matrix `x`, differentiable in `x` and in the matrix's values.

    `values` stands in for `a.data`, which is then not read: one for each entry of a CSR, CSC or COO
    matrix, in its order. Without it the matrix is a constant, and has to keep its values until the
    backward pass.

    `a` may also be a sparse tensor, which gets the gradient. It is then checked and copied in each
    call, so a Matrix is faster.
    """
    if not isinstance(x, Tensor) or not isinstance(values, Tensor | None):
        raise TypeError("x and values have to be tensors")
    if isinstance(a, Tensor) and a.layout != torch.strided:
        a, own_values = _taken_apart(a)
        values = own_values if values is None else values
    if not isinstance(a, Matrix):
        raise TypeError(f"expected a sparsa.Matrix or a sparse tensor, not {type(a).__name__}")

    if values is None:
        return constant_product(a._core, x)
    if values.shape != (a.nnz,):
        raise ValueError(f"expected {a.nnz} values, not shape {tuple(values.shape)}")
    dtype = promote(as_dtype(values.dtype), as_dtype(x.dtype))
    return _product(_Pattern.of(a, dtype), False, _as(values, dtype), _as(x, dtype))


def _as(x: Tensor, dtype: DType) -> Tensor:
    wanted = torch_type(dtype)
    return x if x.dtype is wanted else x.to(wanted)


def _is_recorded(x: Tensor) -> bool:
    """Autograd's bookkeeping takes as long as a small product, so other calls go around it."""
    return (x.requires_grad and torch.is_grad_enabled()) or unpack_dual(x).tangent is not None


def _times(a: _core.Matrix, x: Tensor) -> Tensor:
    y = times_plain(a, x)
    return times_dense(a, PyTorch(x)) if y is None else y


def _taken_apart(a: Tensor) -> tuple[Matrix, Tensor]:
    """A matrix, and its values as a function of `a`."""
    if a.layout == torch.sparse_csr:
        matrix, columns = from_torch(a), a.col_indices()
        if matrix.nnz == len(columns) and (_as_tensor(matrix._core.inner) == columns).all():
            return matrix, a.values()
    if a.dim() != 2 or a.dense_dim() != 0:
        raise ValueError("expected a matrix with two sparse dimensions")
    a = a.to_sparse_coo().coalesce()
    row, col = a.indices()
    return from_coo(a.values().detach(), row, col, a.shape), a.values()


class _Pattern:
    """Where the values of a matrix go. What sparsa has learnt of its pattern is kept with it."""

    _known: weakref.WeakKeyDictionary[Matrix, _Pattern] = weakref.WeakKeyDictionary()

    @classmethod
    def of(cls, a: Matrix, dtype: DType) -> _Pattern:
        found = cls._known.get(a)
        if found is None or found.source is not a._core or found.matrix.dtype != dtype:
            found = cls._known[a] = cls(a, dtype)
        return found

    def __init__(self, a: Matrix, dtype: DType) -> None:
        if a.format not in ("csr", "csc", "coo"):
            raise ValueError(f"values go with a csr, csc or coo matrix, not {a.format}")
        self.source = a._core
        shares_analysis = type(a) is Matrix and a.dtype == dtype
        self.matrix = a._core if shares_analysis else blank(a._core, dtype)
        self._merged: tuple[_core.Matrix, Tensor] | None = None

    def multiply(self, values: Tensor, x: Tensor, transposed: bool) -> Tensor:
        source = PyTorch(values)
        a = self.matrix.with_values(source.packed(source.dtype).to(self.matrix.device))
        y = _times(a.transpose() if transposed else a, x)
        source.done()
        return y

    def sample(self, u: Tensor, w: Tensor) -> Tensor:
        """`u @ w.T` at each entry."""
        if self.matrix.format == "csr":
            return _sampled(self.matrix, u, w)
        if self.matrix.format == "csc":
            return _sampled(self.matrix.transpose(), w, u)
        if self._merged is None:
            row, col = map(_as_tensor, (self.matrix.outer, self.matrix.inner))
            keys = row.long() * self.matrix.shape[1] + col
            self._merged = self.matrix.to_csr(), keys.unique(return_inverse=True)[1]
        merged, places = self._merged
        return _sampled(merged, u, w).index_select(0, places)


def _as_tensor(indices: _core.Array) -> Tensor:
    """A copy, because a tensor cannot be read-only."""
    return PyTorch(torch.empty(0, device=torch_device(indices.device))).give_copy(indices)


def _sampled(csr: _core.Matrix, u: Tensor, w: Tensor) -> Tensor:
    left, right = (PyTorch(x if x.dim() == 2 else x[:, None]) for x in (u, w))
    result = PyTorch(u.new_empty(csr.nnz, device=torch_device(csr.device)))
    c = csr.with_values(result.output())
    _core.sample(left.view(c.dtype), right.view(c.dtype).transpose(), c)
    left.done()
    right.done()
    return result.done()


# Each backward pass is made of these three functions, so that it can be differentiated in turn.
# Gradients are made contiguous because that of a sum arrives with strides of zero.


def constant_product(a: _core.Matrix, x: Tensor) -> Tensor:
    if not _is_recorded(x):
        return _times(a, x)
    return _ConstantProduct.apply(a, _as(x, promote(a.dtype, as_dtype(x.dtype))))


def _product(pattern: _Pattern, transposed: bool, values: Tensor, x: Tensor) -> Tensor:
    if _is_recorded(values) or _is_recorded(x):
        return _Product.apply(pattern, transposed, values, x)
    return pattern.multiply(values, x, transposed)


def _samples(pattern: _Pattern, u: Tensor, w: Tensor) -> Tensor:
    return _Samples.apply(pattern, u, w) if torch.is_grad_enabled() else pattern.sample(u, w)


class _ConstantProduct(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, a: _core.Matrix, x: Tensor) -> Tensor:
        context.a = a
        return _times(a, x)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[None, Tensor]:
        adjoint = context.a.transpose().conjugate()
        return None, constant_product(adjoint, gradient.contiguous())


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(
        context: Any, pattern: _Pattern, transposed: bool, values: Tensor, x: Tensor
    ) -> Tensor:
        context.pattern, context.transposed, context.place = pattern, transposed, values.device
        _, _, for_values, for_x = context.needs_input_grad
        context.save_for_backward(values if for_x else None, x if for_values else None)
        return pattern.multiply(values, x, transposed)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        values, x = context.saved_tensors
        gradient = gradient.contiguous()
        for_values = for_x = None
        if x is not None:
            factors = (x.conj(), gradient) if context.transposed else (gradient, x.conj())
            for_values = _samples(context.pattern, *factors).to(context.place)
        if values is not None:
            for_x = _product(context.pattern, not context.transposed, values.conj(), gradient)
        return None, None, for_values, for_x


class _Samples(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, pattern: _Pattern, u: Tensor, w: Tensor) -> Tensor:
        context.pattern = pattern
        context.save_for_backward(u, w)
        return pattern.sample(u, w)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[None, Tensor, Tensor]:
        u, w = context.saved_tensors
        for_u = _product(context.pattern, False, gradient, w.conj())
        return None, for_u, _product(context.pattern, True, gradient, u.conj())
