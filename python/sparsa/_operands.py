"""A caller's dense arrays during one call, whichever library they belong to.

sparsa queues its GPU work on the default stream. Viewing an array makes that stream wait for the
library's current one, and `done` makes the library's wait in turn, so that neither a result is
read nor an input's memory is reused too early. Results come from the library's own allocator, for
the same reason.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sparsa import _core
from sparsa._array import Array
from sparsa._types import CPU, Dense, DType

Shape = tuple[int, ...]


class Operand:
    __slots__ = ("array", "dtype", "shape")
    array: Any
    dtype: DType
    shape: Shape

    def __init__(self, array: Any) -> None:
        self.array = array
        self.dtype = array.dtype
        self.shape = array.shape

    def view(self, dtype: DType) -> _core.Array:
        """The elements as they lie, or a copy if they have another type or are misaligned."""
        found = _core.view(self._lend()) if self.dtype == dtype else None
        return self._view_of_copy(dtype) if found is None else found

    def packed(self, dtype: DType) -> _core.Array:
        """The same, without gaps."""
        found = self.view(dtype)
        return found if found.is_packed else self._view_of_copy(dtype)

    def shared(self, dtype: DType) -> _core.Array:
        """As `view`, and writable where the array is."""
        try:
            return self.output() if self.dtype == dtype else self.view(dtype)
        except (TypeError, ValueError):
            return self.view(dtype)

    def output(self) -> _core.Array:
        found = _core.writable_view(self._lend())
        if found is None:
            raise ValueError("the output array is read-only, or not aligned")
        return found

    def empty(self, shape: Shape, dtype: DType, by_columns: bool = False) -> Operand:
        """A new array of the same library, on the same device."""
        raise NotImplementedError

    def give(self, elements: _core.Array) -> Dense:
        """Elements that nothing else refers to, as an array like this one."""
        return self.give_copy(elements)

    def give_copy(self, elements: _core.Array) -> Dense:
        result = self.empty(elements.shape, elements.dtype, elements.by_columns)
        result.output().assign(elements)
        return result.done()

    def on_host(self) -> NDArray[Any]:
        return np.asarray(self.array)

    def done(self) -> Dense:
        """The array, once sparsa has queued all its work on it."""
        return self.array

    def _lend(self) -> Any:
        """A DLPack capsule, or what gives one."""
        return self.array

    def _copy(self, dtype: DType) -> Operand:
        raise NotImplementedError

    def _view_of_copy(self, dtype: DType) -> _core.Array:
        if self.dtype.kind == "c" and dtype.kind != "c":
            raise TypeError(f"expected real numbers, not {self.dtype}")
        return self._copy(dtype).output()


class NumPy(Operand):
    __slots__ = ()

    def empty(self, shape: Shape, dtype: DType, by_columns: bool = False) -> Operand:
        return NumPy(np.empty(shape, dtype, "F" if by_columns else "C"))

    def give(self, elements: _core.Array) -> Dense:
        return np.asarray(elements.to(CPU).export())

    def _copy(self, dtype: DType) -> Operand:
        return NumPy(np.array(self.array, dtype))


class Sparsa(Operand):
    __slots__ = ("core",)

    def __init__(self, array: Array) -> None:
        self.array = array
        self.core = core = array._core
        self.dtype = core.dtype
        self.shape = core.shape

    def view(self, dtype: DType) -> _core.Array:
        return self.core if self.dtype == dtype else self._view_of_copy(dtype)

    def output(self) -> _core.Array:
        return self.core

    def empty(self, shape: Shape, dtype: DType, by_columns: bool = False) -> Operand:
        return Sparsa(Array(_core.empty(shape, dtype, self.core.device, by_columns)))

    def give(self, elements: _core.Array) -> Dense:
        return Array(elements.to(self.core.device))

    def _lend(self) -> Any:
        return self.core.export()

    def _copy(self, dtype: DType) -> Operand:
        if (self.dtype.kind == "i") != (dtype.kind == "i"):
            return NumPy(np.array(self.array, dtype))
        return Sparsa(Array(self.core.cast(dtype)))
