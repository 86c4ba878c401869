"""The sparse matrix, under the names of SciPy's sparse arrays."""

from __future__ import annotations

import math
import sys
from collections.abc import Sequence
from typing import Any, TypeAlias, TypeVar

from numpy.typing import DTypeLike

from sparsa import _core, _foreign, _indexing
from sparsa._array import Array, device_or_cpu, is_dense
from sparsa._core import Device
from sparsa._operands import model, operand, output
from sparsa._sparse import (
    along,
    call,
    from_arrays,
    plus_dense,
    scaled,
    times_dense,
    times_elements,
    times_plain_vector,
    typed,
)
from sparsa._types import (
    Dense,
    DeviceLike,
    DType,
    Number,
    as_device,
    as_int,
    as_pair,
    as_scalar,
    index_type,
    is_number,
    promote_by,
    value_type,
)

Self = TypeVar("Self", bound="Matrix")
Sparse: TypeAlias = Any
"""A Matrix, or a sparse matrix of SciPy, CuPy or PyTorch, which is copied for the call."""


class Matrix:
    """A sparse matrix on a device, made by `from_scipy`, `read` and their like.

    Its pattern is fixed, and its values can be written through `data`. Work runs where the matrix
    is: a dense operand from elsewhere is copied there, and the result is copied back.
    """

    __module__ = "sparsa"
    __slots__ = ("__weakref__", "_core")
    __array_ufunc__ = None  # Makes NumPy and CuPy leave `x @ A` to this class.
    ndim = 2

    def __init__(self, core: _core.Matrix) -> None:
        if not isinstance(core, _core.Matrix):
            raise TypeError("sparsa.from_scipy, from_dense, from_csr and read make a Matrix")
        self._core = core

    @property
    def shape(self) -> tuple[int, int]:
        return self._core.shape

    @property
    def nnz(self) -> int:
        """The number of stored values, zeros among them included."""
        return self._core.nnz

    @property
    def dtype(self) -> DType:
        return self._core.dtype

    @property
    def index_dtype(self) -> DType:
        return self._core.index_dtype

    @property
    def device(self) -> Device:
        return self._core.device

    @property
    def format(self) -> str:
        """'csr', 'csc', 'coo', 'bsr', or 'bsc', which is the transpose of 'bsr'."""
        return self._core.format

    @property
    def blocksize(self) -> tuple[int, int]:
        return self._core.blocksize

    @property
    def data(self) -> Dense:
        """A flat view of the stored values: NumPy's on the CPU, an Array on a GPU.

        Assigning copies into them. That of `A.H` and of a prepared matrix is read-only.
        """
        return _stored(self._core.plain_values())

    @data.setter
    def data(self, values: Dense) -> None:
        if self._core.conjugated:
            raise ValueError("a conjugated view is read-only")
        Array(self._core.values)[:] = values

    def _pattern(self, name: str, elements: _core.Array, of_triplets: bool) -> Dense:
        if of_triplets != (self.format == "coo"):
            raise AttributeError(f"a matrix in {self.format} format has no {name}")
        return _stored(elements)

    indptr = property(lambda a: a._pattern("indptr", a._core.outer, False), doc="Read-only.")
    indices = property(lambda a: a._pattern("indices", a._core.inner, False), doc="Read-only.")
    row = property(lambda a: a._pattern("row", a._core.outer, True), doc="Of COO; read-only.")
    col = property(lambda a: a._pattern("col", a._core.inner, True), doc="Of COO; read-only.")

    def transpose(self: Self) -> Self:
        """A view of the transpose."""
        return type(self)(self._core.transpose())

    @property
    def T(self: Self) -> Self:
        """A view of the transpose."""
        return self.transpose()

    @property
    def H(self: Self) -> Self:
        """A view of the conjugate transpose."""
        return type(self)(self._core.transpose().conjugate())

    def conjugate(self) -> Matrix:
        return Matrix(self._core.conjugate().copy(self.device))

    conj = conjugate

    @property
    def real(self) -> Matrix:
        return self._mapped(_core.Array.real)

    @property
    def imag(self) -> Matrix:
        return self._mapped(_core.Array.imag)

    def __abs__(self) -> Matrix:
        return (self.tocsr() if self.format == "coo" else self)._mapped(_core.Array.abs)

    def _mapped(self, function: Any) -> Matrix:
        return Matrix(self._core.with_values(function(self._core.plain_values())))

    def to(self, device: DeviceLike) -> Matrix:
        """This matrix on `device`: a copy, unless it is there already."""
        place = as_device(device)
        return self if place == self.device else Matrix(self._core.copy(place))

    def copy(self) -> Matrix:
        return Matrix(self._core.copy(self.device))

    __copy__ = copy

    def __deepcopy__(self, memo: object) -> Matrix:
        return self.copy()

    def astype(self, dtype: DTypeLike, index_dtype: DTypeLike | None = None) -> Matrix:
        """A copy with other types. A real type takes the real part."""
        indices = None if index_dtype is None else index_type(index_dtype)
        cast = self._core.with_values(self._core.plain_values().cast(value_type(dtype)))
        return Matrix(typed(cast, cast.dtype, indices))

    def tocsr(self) -> Matrix:
        return self if self.format == "csr" else Matrix(self._core.to_csr())

    def tocsc(self) -> Matrix:
        return self if self.format == "csc" else self.T.tocsr().T

    def tocoo(self) -> Matrix:
        return self if self.format == "coo" else Matrix(self._core.to_coo())

    def tobsr(self, blocksize: Sequence[int] | None = None) -> Matrix:
        """By default, with the blocks that it has, or else those that take the fewest bytes."""
        if blocksize is None:
            has_blocks = self.format in ("bsr", "bsc")
            blocksize = self.blocksize if has_blocks else self._core.suggest_blocksize()
        size = as_pair(blocksize, "blocksize", 32)
        if self.format == "bsr" and size == self.blocksize:
            return self
        return Matrix(call(lambda a: a.to_bsr(size), self._core))

    def toarray(self, *, out: Dense | None = None, like: Dense | None = None) -> Dense:
        """A dense NumPy array, or one of the library and on the device of `like`."""
        if out is None:
            result = model(like).empty(self.shape, self.dtype)
        else:
            result = output(out, self.shape, self.dtype)
        self._core.to_dense(result.output())
        return result.done()

    def to_scipy(self) -> Any:
        """A copy as a SciPy sparse array of the same format."""
        return _foreign.to_scipy(self._core)

    def to_cupy(self) -> Any:
        """A copy as CuPy's CSR matrix."""
        return _foreign.to_cupy(self._core)

    def to_torch(self) -> Any:
        """A copy as PyTorch's CSR tensor, on the same device."""
        return _foreign.to_torch(self._core)

    def sum(self, axis: int | None = None, *, like: Dense | None = None) -> Any:
        """A number, or with an axis a vector: NumPy's, or of the library and device of `like`."""
        if axis is None:
            return as_scalar(self._core.plain_values().sum(), self.dtype)
        return model(like).give(_core.row_sums(along(self._core, axis)))

    def mean(self, axis: int | None = None, *, like: Dense | None = None) -> Any:
        """As `sum`, divided by the number of elements, stored or not."""
        return self.sum(axis, like=like) / (
            math.prod(self.shape) if axis is None else self.shape[axis]
        )

    def diagonal(self, k: int = 0, *, like: Dense | None = None) -> Dense:
        """The elements (i, i + k): NumPy's, or of the library and device of `like`."""
        return model(like).give(_core.diagonal(self._core, as_int(k, "k")))

    def trace(self, offset: int = 0) -> Any:
        return as_scalar(_core.diagonal(self._core, as_int(offset, "offset")).sum(), self.dtype)

    def __getitem__(self, key: Any) -> Any:
        """Rows and columns by number, slice, array or mask. A single row stays a matrix."""
        found = _indexing.select(self._core, key)
        return Matrix(found) if isinstance(found, _core.Matrix) else found

    def __matmul__(self, other: Sparse | Dense) -> Any:
        if type(other) not in _always_dense:
            return self._product(other, from_left=False)
        y = times_plain_vector(self._core, other)
        return times_dense(self._core, operand(other)) if y is None else y

    def __rmatmul__(self, other: Sparse | Dense) -> Any:
        return self._product(other, from_left=True)

    def _product(self, other: Any, from_left: bool) -> Any:
        if is_sparse(other):
            factors = self._core, compiled(other, self.device)
            return Matrix(call(_core.product, *(factors[::-1] if from_left else factors)))
        if getattr(other, "requires_grad", False) and sys.modules["torch"].is_grad_enabled():
            from sparsa.torch import matmul

            return matmul(self.T, other.t()).t() if from_left else matmul(self, other)
        if type(other) not in _always_dense and not is_dense(other):
            return NotImplemented
        return times_dense(self._core, operand(other), from_left=from_left)

    def dot(self, other: Sparse | Dense) -> Any:
        """`self @ other`. As `matvec` and `matmat`, it makes this a SciPy LinearOperator."""
        return self @ other

    matvec = matmat = dot

    def rmatvec(self, x: Dense) -> Dense:
        """`self.H @ x`."""
        return self.H @ x

    rmatmat = rmatvec

    def _sum_with(self, alpha: int, other: Any, beta: int) -> Any:
        if is_sparse(other):
            terms = self._core, compiled(other, self.device)
            return Matrix(call(lambda a, b: _core.add(a, b, alpha, beta), *terms))
        if is_number(other):
            if other != 0:
                raise TypeError("adding a number would fill the matrix; use toarray()")
            return self * alpha
        if not is_dense(other):
            return NotImplemented
        return plus_dense(alpha, self._core, beta, operand(other))

    def __add__(self, other: Sparse | Dense) -> Any:
        return self._sum_with(1, other, 1)

    __radd__ = __add__

    def __sub__(self, other: Sparse | Dense) -> Any:
        return self._sum_with(1, other, -1)

    def __rsub__(self, other: Sparse | Dense) -> Any:
        return self._sum_with(-1, other, 1)

    def __mul__(self, other: Sparse | Dense | Number) -> Matrix:
        """Element by element. A dense row or column scales the columns or rows."""
        if is_number(other):
            return Matrix(scaled(self._core, other, promote_by(self.dtype, other)))
        if is_sparse(other):
            return Matrix(call(_core.hadamard, self._core, compiled(other, self.device)))
        if not is_dense(other):
            return NotImplemented
        return Matrix(times_elements(self._core, operand(other)))

    __rmul__ = __mul__

    def multiply(self, other: Sparse | Dense | Number) -> Matrix:
        """`self * other`."""
        return self * other

    def __imul__(self, other: Sparse | Dense | Number) -> Matrix:
        """A number that keeps the type scales the values in place, so plans stay valid."""
        product = self * other
        in_place = self._core.values.writable and not self._core.conjugated
        if not (in_place and is_number(other) and product.dtype == self.dtype):
            return product
        self._core.values.assign(product._core.values)
        return self

    def __truediv__(self, number: Number) -> Matrix:
        return self * (1 / number) if is_number(number) else NotImplemented

    def __itruediv__(self, number: Number) -> Matrix:
        return self.__imul__(1 / number) if is_number(number) else NotImplemented

    def __neg__(self) -> Matrix:
        return self * -1

    def __reduce__(self) -> tuple[Any, ...]:
        transposed = self.format == "bsc"
        a = self._core.transpose() if transposed else self._core
        arrays = _foreign.copies(a, model(None))
        return _restore, (a.format, a.shape, a.blocksize, arrays, str(a.device), transposed)

    def __repr__(self) -> str:
        blocks = " in {} x {} blocks".format(*self.blocksize) if self.format[0] == "b" else ""
        return (
            f"<sparsa.{type(self).__name__} of shape {self.shape}, {self.dtype}, {self.format}, "
            f"with {self.nnz:,} stored values{blocks}, on {self.device}>"
        )


_always_dense = {type(model(None).array), Array}


def is_sparse(a: object) -> bool:
    if type(a) in _always_dense:
        return False
    return isinstance(a, Matrix) or _foreign.library_of(a) is not None


def compiled(a: Sparse, device: DeviceLike = "auto") -> _core.Matrix:
    """`device` is where another library's matrix goes."""
    if isinstance(a, Matrix):
        return a._core
    if _foreign.library_of(a) is None:
        raise TypeError(f"expected a sparse matrix, not {type(a).__name__}")
    return _foreign.take(a, device)


def all_compiled(*matrices: Sparse) -> list[_core.Matrix]:
    """Those of other libraries go where the first Matrix is."""
    device = next((a.device for a in matrices if isinstance(a, Matrix)), "auto")
    return [compiled(a, device) for a in matrices]


def _stored(elements: _core.Array) -> Dense:
    return Array(elements) if elements.device.is_gpu else model(None).give(elements)


def _restore(
    format: str,
    shape: tuple[int, int],
    blocksize: tuple[int, int],
    arrays: Sequence[Dense],
    device: str,
    transposed: bool,
) -> Matrix:
    named = list(zip(("outer", "inner", "values"), arrays, strict=True))
    a = from_arrays(format, shape, named, device_or_cpu(device), None, blocksize)
    a = typed(a, a.dtype, arrays[1].dtype)
    return Matrix(a.transpose() if transposed else a)
