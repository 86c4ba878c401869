"""What the operators of a matrix do with each kind of operand.

Each gives a compiled matrix, a dense array, or NotImplemented for an operand that it does not know.
"""

import sys
from typing import Any

from sparsa import _core
from sparsa._array import is_dense
from sparsa._libraries import operand
from sparsa._sparse import call, entrywise, scaled
from sparsa._stored import compiled, is_sparse
from sparsa._types import is_number, promote_by
from sparsa._with_dense import plus_dense, times_dense, times_elements


def matmul(a: _core.Matrix, other: Any, from_left: bool = False) -> Any:
    if is_sparse(other):
        b = compiled(other, a.device)
        return _product(b, a) if from_left else _product(a, b)
    if getattr(other, "requires_grad", False) and sys.modules["torch"].is_grad_enabled():
        from sparsa.torch import constant_product

        return (
            constant_product(a.transpose(), other.t()).t()
            if from_left
            else constant_product(a, other)
        )
    if not is_dense(other):
        return NotImplemented
    return times_dense(a, operand(other), from_left=from_left)


def _product(a: _core.Matrix, b: _core.Matrix) -> _core.Matrix:
    if a.format == "csc" == b.format and a.shape[1] == b.shape[0]:
        return call(_core.product, b.transpose(), a.transpose()).transpose()
    return call(_core.product, a, b)


def add(alpha: int, a: _core.Matrix, beta: int, other: Any) -> Any:
    if is_sparse(other):
        return entrywise(lambda a, b: _core.add(a, b, alpha, beta), a, compiled(other, a.device))
    if is_number(other):
        if other != 0:
            raise TypeError("adding a number would fill the matrix; use toarray()")
        return multiply(a, alpha)
    return plus_dense(alpha, a, beta, operand(other)) if is_dense(other) else NotImplemented


def multiply(a: _core.Matrix, other: Any) -> Any:
    if is_number(other):
        return scaled(a, other, promote_by(a.dtype, other))
    if is_sparse(other):
        return entrywise(_core.hadamard, a, compiled(other, a.device))
    return times_elements(a, operand(other)) if is_dense(other) else NotImplemented


def divide(a: _core.Matrix, other: Any) -> Any:
    if is_number(other):
        return multiply(a, 1 / other)
    if is_sparse(other) or not is_dense(other):
        return NotImplemented
    return times_elements(a, operand(other), divide=True)


def scale_in_place(a: _core.Matrix, factor: Any) -> bool:
    """False if `factor` is no number, would change the type, or the values are read-only."""
    if not is_number(factor) or promote_by(a.dtype, factor) != a.dtype:
        return False
    if a.conjugated or not a.values.writable:
        return False
    a.values.scale(complex(factor))
    return True


def power(a: _core.Matrix, exponent: Any) -> _core.Matrix:
    if not is_number(exponent) or exponent.imag or exponent.real < 1 or exponent.real % 1:
        raise ValueError(
            f"the exponent has to be a whole positive number, not {exponent!r}; "
            "for other functions of the entries, assign to the data of a copy"
        )
    if a.format == "coo":
        a = a.to_csr()
    result = base = a.plain_values()
    for bit in f"{int(exponent.real):b}"[1:]:
        result = result.times(result)
        if bit == "1":
            result = result.times(base)
    return a.with_values(base.copy(a.device) if result is base else result)
