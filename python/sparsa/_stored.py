"""What can be read from a sparse matrix, and the way from any library's to a compiled one."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any, NoReturn, TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from sparsa import _core, _foreign
from sparsa._array import Array
from sparsa._core import Device
from sparsa._libraries import model, output
from sparsa._sparse import along, typed
from sparsa._types import Dense, DeviceLike, DType, as_int, as_scalar, value_type

Sparse: TypeAlias = Any
"""A Matrix, or a sparse matrix of SciPy, CuPy or PyTorch, which is copied for the call."""

_ALWAYS_IN_ORDER = "only triplets can be unsorted or repeated, and tocsr() puts them right"
_IN_PLACE_OF_SCIPYS = {
    "eliminate_zeros": "its pattern is fixed, and sparsa.prune(A) gives one without zeros",
    "setdiag": "its pattern is fixed; add sparsa.diags(values - A.diagonal())",
    "sort_indices": _ALWAYS_IN_ORDER,
    "sorted_indices": _ALWAYS_IN_ORDER,
    "sum_duplicates": _ALWAYS_IN_ORDER,
    "getnnz": "use A.nnz, or numpy.diff(A.indptr)",
    **dict.fromkeys(
        ("argmax", "argmin", "max", "maximum", "min", "minimum", "reshape", "resize", "tolil"),
        "use A.to_scipy() or A.to_cupy()",
    ),
}


class Stored:
    """The attributes of a Matrix, and its methods that give no other Matrix."""

    __slots__ = ("__weakref__", "_core")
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

    size = nnz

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
        return _viewed(self._core.plain_values())

    @data.setter
    def data(self, values: Dense) -> None:
        if self._core.conjugated:
            raise ValueError("a conjugated view is read-only")
        Array(self._core.values)[:] = values

    def _pattern(self, name: str, elements: _core.Array, of_triplets: bool) -> Dense:
        if of_triplets != (self.format == "coo"):
            raise AttributeError(f"a matrix in {self.format} format has no {name}")
        return _viewed(elements)

    indptr = property(lambda a: a._pattern("indptr", a._core.outer, False), doc="Read-only.")
    indices = property(lambda a: a._pattern("indices", a._core.inner, False), doc="Read-only.")
    row = property(lambda a: a._pattern("row", a._core.outer, True), doc="Of COO; read-only.")
    col = property(lambda a: a._pattern("col", a._core.inner, True), doc="Of COO; read-only.")
    coords = property(lambda a: (a.row, a.col), doc="Of COO; read-only.")

    @property
    def has_canonical_format(self) -> bool:
        """Whether the entries are known to be sorted and unique, as in every format but COO."""
        return self.format != "coo"

    has_sorted_indices = has_canonical_format

    def toarray(
        self, order: str | None = None, out: Dense | None = None, *, like: Dense | None = None
    ) -> Dense:
        """A dense NumPy array, or one of the library and on the device of `like`."""
        if out is None:
            result = model(like).empty(self.shape, self.dtype, order == "F")
        else:
            result = output(out, self.shape, self.dtype)
        self._core.to_dense(result.output())
        return result.done()

    todense = toarray

    def to_scipy(self) -> Any:
        """A copy as a SciPy sparse array of the same format."""
        return _foreign.to_scipy(self._core)

    def to_cupy(self) -> Any:
        """A copy as CuPy's CSR matrix."""
        return _foreign.to_cupy(self._core)

    def to_torch(self) -> Any:
        """A copy as PyTorch's CSR tensor, on the same device."""
        return _foreign.to_torch(self._core)

    def sum(
        self,
        axis: int | None = None,
        dtype: DTypeLike | None = None,
        out: Dense | None = None,
        *,
        like: Dense | None = None,
    ) -> Any:
        """A number, or with an axis a vector: NumPy's, or of the library and device of `like`."""
        a = self._core if dtype is None else typed(self._core, value_type(dtype))
        if axis is None and out is None:
            return as_scalar(a.plain_values().sum(), a.dtype)
        if axis is None:
            raise ValueError("out goes with an axis")
        sums = _core.row_sums(along(a, axis))
        if out is None:
            return model(like).give(sums)
        target = output(out, sums.shape, sums.dtype)
        target.output().assign(sums)
        return target.done()

    def mean(
        self,
        axis: int | None = None,
        dtype: DTypeLike | None = None,
        out: Dense | None = None,
        *,
        like: Dense | None = None,
    ) -> Any:
        """As `sum`, divided by the number of elements, stored or not."""
        sums = self.sum(axis, dtype, out, like=like)
        result = sums / (math.prod(self.shape) if axis is None else self.shape[axis])
        if out is None:
            return result
        out[:] = result
        return out

    def count_nonzero(self) -> int:
        """`nnz` without the stored zeros."""
        if self.format != "coo" and not self.device.is_gpu:
            return int(np.count_nonzero(self.data))
        return _core.prune(self._core, 0).nnz

    def nonzero(self, *, like: Dense | None = None) -> tuple[Dense, Dense]:
        """The rows and columns of the entries that are not zero."""
        triplets, kind = _core.prune(self._core, 0).to_coo(), model(like)
        return kind.give_copy(triplets.outer), kind.give_copy(triplets.inner)

    def diagonal(self, k: int = 0, *, like: Dense | None = None) -> Dense:
        """The elements (i, i + k): NumPy's, or of the library and device of `like`."""
        return model(like).give(_core.diagonal(self._core, as_int(k, "k")))

    def trace(self, offset: int = 0) -> Any:
        return as_scalar(_core.diagonal(self._core, as_int(offset, "offset")).sum(), self.dtype)

    if not TYPE_CHECKING:  # A type checker would take every name for an attribute.

        def __getattr__(self, name: str) -> NoReturn:
            if advice := _IN_PLACE_OF_SCIPYS.get(name):
                raise AttributeError(f"a sparsa.Matrix has no {name}: {advice}")
            return object.__getattribute__(self, name)

    def __repr__(self) -> str:
        blocks = " in {} x {} blocks".format(*self.blocksize) if self.format[0] == "b" else ""
        return (
            f"<sparsa.{type(self).__name__} of shape {self.shape}, {self.dtype}, {self.format}, "
            f"with {self.nnz:,} stored values{blocks}, on {self.device}>"
        )


def _viewed(elements: _core.Array) -> Dense:
    return Array(elements) if elements.device.is_gpu else model(None).give(elements)


def is_sparse(a: object) -> bool:
    if type(a) in (np.ndarray, Array):
        return False
    return isinstance(a, Stored) or _foreign.library_of(a) is not None


def compiled(a: Sparse, device: DeviceLike = "auto") -> _core.Matrix:
    """`device` is where another library's matrix goes."""
    if isinstance(a, Stored):
        return a._core
    if _foreign.library_of(a) is None:
        raise TypeError(f"expected a sparse matrix, not {type(a).__name__}")
    return _foreign.take(a, device)


def all_compiled(*matrices: Sparse) -> list[_core.Matrix]:
    """Those of other libraries go where the first Matrix is."""
    device = next((a.device for a in matrices if isinstance(a, Stored)), "auto")
    return [compiled(a, device) for a in matrices]
