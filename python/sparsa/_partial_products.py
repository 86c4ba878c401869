"""Parts of a product that is never held whole."""

import math

from sparsa import _core
from sparsa._libraries import operand
from sparsa._matrix import Matrix
from sparsa._sparse import blank, call
from sparsa._stored import Sparse, all_compiled, compiled
from sparsa._types import Dense, as_int, promote


def masked_product(a: Sparse, b: Sparse, mask: Sparse, *, outside: bool = False) -> Matrix:
    """The entries of `a @ b` within the pattern of `mask`, or outside it.

    The values of the mask are not used, and neither is their type.
    """
    left, right, pattern = all_compiled(a, b, mask)
    if pattern.dtype != (dtype := promote(left.dtype, right.dtype)):
        pattern = blank(pattern, dtype)
    return Matrix(
        call(lambda a, b, m: _core.masked_product(a, b, m, bool(outside)), left, right, pattern)
    )


def top_k_product(a: Sparse, b: Sparse, k: int, threshold: float = -math.inf) -> Matrix:
    """In each row of `a @ b`, the `k` largest stored entries that are at least `threshold`.

    Complex values count by their magnitudes. Of equal entries, the lower columns win.
    """
    count, least = as_int(k, "k"), float(threshold)
    return Matrix(call(lambda a, b: _core.top_k_product(a, b, count, least), *all_compiled(a, b)))


def sampled_product(x: Dense, y: Dense, mask: Sparse) -> Matrix:
    """The dense product `x @ y` at the entries of `mask` (SDDMM), in CSR, where the mask is.

    The values of the mask are not used. `x` is best stored by rows, and `y` by columns.
    """
    left, right = operand(x), operand(y)
    if len(left.shape) != 2 or len(right.shape) != 2:
        raise ValueError(f"expected two matrices, not shapes {left.shape} and {right.shape}")
    dtype, pattern = promote(left.dtype, right.dtype), compiled(mask)
    if pattern.format != "csr":
        pattern = pattern.to_csr()
    c = blank(pattern, dtype)
    _core.sample(left.view(dtype), right.view(dtype), c)
    left.done()
    right.done()
    return Matrix(c)
