"""The sparse matrix, under the names of SciPy's sparse arrays: views, conversions and operators."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, TypeVar

from numpy.typing import DTypeLike

from sparsa import _arithmetic, _core, _indexing
from sparsa._array import Array, device_or_cpu, is_dense
from sparsa._libraries import model
from sparsa._sparse import call, from_arrays, typed
from sparsa._stored import Sparse, Stored, is_sparse
from sparsa._types import (
    Dense,
    DeviceLike,
    Number,
    as_device,
    as_pair,
    index_type,
    is_number,
    value_type,
)
from sparsa._with_dense import times_plain

Self = TypeVar("Self", bound="Matrix")


class Matrix(Stored):
    """A sparse matrix on a device, made by `from_scipy`, `read` and their like.

    Its pattern is fixed, and its values can be written through `data`. Work runs where the matrix
    is: a dense operand from elsewhere is copied there, and the result is copied back.
    """

    __module__ = "sparsa"
    __slots__ = ()
    __array_ufunc__ = None  # Makes NumPy and CuPy leave `x @ A` to this class.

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
        a = self._core.conjugate()
        return Matrix(
            a.with_values(a.values.conjugate() if a.conjugated else a.values.copy(a.device))
        )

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

    def astype(
        self, dtype: DTypeLike, index_dtype: DTypeLike | None = None, *, copy: bool = True
    ) -> Matrix:
        """With other types. A real type takes the real part."""
        values = value_type(dtype)
        indices = self.index_dtype if index_dtype is None else index_type(index_dtype)
        if not copy and (values, indices) == (self.dtype, self.index_dtype):
            return self
        cast = self._core.with_values(self._core.plain_values().cast(values))
        return Matrix(typed(cast, values, indices))

    def asformat(self, format: str | None, copy: bool = False) -> Matrix:
        """In 'csr', 'csc', 'coo' or 'bsr'. None keeps the format."""
        if format in (None, self.format):
            return self.copy() if copy else self
        if format == "csr":
            return Matrix(self._core.to_csr())
        if format == "csc":
            return Matrix(self._core.transpose().to_csr().transpose())
        if format == "coo":
            return Matrix(self._core.to_coo())
        if format == "bsr":
            return self.tobsr()
        raise ValueError(f"the formats are 'csr', 'csc', 'coo' and 'bsr', not {format!r}")

    def tocsr(self, copy: bool = False) -> Matrix:
        return self.asformat("csr", copy)

    def tocsc(self, copy: bool = False) -> Matrix:
        return self.asformat("csc", copy)

    def tocoo(self, copy: bool = False) -> Matrix:
        return self.asformat("coo", copy)

    def tobsr(self, blocksize: Sequence[int] | None = None, copy: bool = False) -> Matrix:
        """By default, with the blocks that it has, or else those that take the fewest bytes."""
        if blocksize is None:
            has_blocks = self.format in ("bsr", "bsc")
            blocksize = self.blocksize if has_blocks else self._core.suggest_blocksize()
        size = as_pair(blocksize, "blocksize", 32)
        if self.format == "bsr" and size == self.blocksize:
            return self.asformat(None, copy)
        return Matrix(call(lambda a: a.to_bsr(size), self._core))

    def __getitem__(self, key: Any) -> Any:
        """Rows and columns by number, slice, array or mask. A single row stays a matrix."""
        return _wrapped(_indexing.select(self._core, key))

    def __setitem__(self, key: Any, values: Any) -> None:
        raise TypeError("the pattern of a Matrix is fixed; its values are written through A.data")

    def __matmul__(self, other: Sparse | Dense) -> Any:
        if type(other) is Array and (y := _core.times(self._core, other._core)) is not None:
            return Array(y)
        found = times_plain(self._core, other)
        return _wrapped(_arithmetic.matmul(self._core, other)) if found is None else found

    def __rmatmul__(self, other: Sparse | Dense) -> Any:
        return _wrapped(_arithmetic.matmul(self._core, other, from_left=True))

    def dot(self, other: Sparse | Dense) -> Any:
        """`self @ other`. As `matvec` and `matmat`, it makes this a SciPy LinearOperator."""
        return self @ other

    matvec = matmat = dot

    def rmatvec(self, x: Dense) -> Dense:
        """`self.H @ x`."""
        return self.H @ x

    rmatmat = rmatvec

    def __add__(self, other: Sparse | Dense) -> Any:
        return _wrapped(_arithmetic.add(1, self._core, 1, other))

    __radd__ = __add__

    def __sub__(self, other: Sparse | Dense) -> Any:
        return _wrapped(_arithmetic.add(1, self._core, -1, other))

    def __rsub__(self, other: Sparse | Dense) -> Any:
        return _wrapped(_arithmetic.add(-1, self._core, 1, other))

    def __mul__(self, other: Sparse | Dense | Number) -> Any:
        """Element by element. A dense row or column scales the columns or rows."""
        return _wrapped(_arithmetic.multiply(self._core, other))

    __rmul__ = __mul__

    def multiply(self, other: Sparse | Dense | Number) -> Any:
        """`self * other`."""
        return self * other

    def __imul__(self, other: Sparse | Dense | Number) -> Any:
        """A number that keeps the type scales the values in place, so plans stay valid."""
        return self if _arithmetic.scale_in_place(self._core, other) else self * other

    def __truediv__(self, other: Dense | Number) -> Any:
        """Multiplies the stored entries by the reciprocal, as SciPy does."""
        return _wrapped(_arithmetic.divide(self._core, other))

    def __itruediv__(self, other: Dense | Number) -> Any:
        return self.__imul__(1 / other) if is_number(other) else self / other

    def __neg__(self) -> Matrix:
        return Matrix(_arithmetic.multiply(self._core, -1))

    def __pow__(self, exponent: int) -> Matrix:
        """Element by element, to a whole positive power."""
        return Matrix(_arithmetic.power(self._core, exponent))

    power = __pow__

    def __eq__(self, other: object) -> bool:
        if other is not self and (is_sparse(other) or is_dense(other) or is_number(other)):
            raise TypeError(
                "matrices have no == or !=; use (A - B).count_nonzero(), or norm(A - B)"
            )
        return other is self

    __hash__ = Stored.__hash__

    def __reduce__(self) -> tuple[Any, ...]:
        transposed = self.format == "bsc"
        a = self._core.transpose() if transposed else self._core
        arrays = [model(None).give(x) for x in (a.outer, a.inner, a.plain_values())]
        return _restore, (a.format, a.shape, a.blocksize, arrays, str(a.device), transposed)


def _wrapped(result: Any) -> Any:
    return Matrix(result) if type(result) is _core.Matrix else result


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
