"""A caller's dense arrays during one call, whichever library they belong to.

sparsa queues its GPU work on the default stream. Viewing an array makes that stream wait for the
library's current one, and `done` makes the library's wait in turn, so that neither a result is
read nor an input's memory is reused too early. Results come from the library's own allocator, for
the same reason. No library is imported here: whoever passes its arrays has done that.
"""

from __future__ import annotations

import functools
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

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

    def done(self) -> Dense:
        """The array, once sparsa has queued all its work on it."""
        return self.array

    def _lend(self) -> Any:
        """A DLPack capsule, or what gives one."""
        return self.array

    def _copy(self, dtype: DType) -> Any:
        raise NotImplementedError

    def _view_of_copy(self, dtype: DType) -> _core.Array:
        if self.dtype.kind == "c" and dtype.kind != "c":
            raise TypeError(f"expected real numbers, not {self.dtype}")
        return operand(self._copy(dtype)).output()


class NumPy(Operand):
    __slots__ = ()

    def empty(self, shape: Shape, dtype: DType, by_columns: bool = False) -> Operand:
        return NumPy(np.empty(shape, dtype, "F" if by_columns else "C"))

    def give(self, elements: _core.Array) -> Dense:
        return np.asarray(elements.to(CPU).export())

    def _copy(self, dtype: DType) -> Any:
        return np.array(self.array, dtype)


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

    def _copy(self, dtype: DType) -> Any:
        if (self.dtype.kind == "i") != (dtype.kind == "i"):
            return np.array(self.array, dtype)
        return Array(self.core.cast(dtype))


class CuPy(Operand):
    __slots__ = ()

    def empty(self, shape: Shape, dtype: DType, by_columns: bool = False) -> Operand:
        with self.array.device:
            return CuPy(sys.modules["cupy"].empty(shape, dtype, "F" if by_columns else "C"))

    def done(self) -> Dense:
        cuda = sys.modules["cupy"].cuda
        with self.array.device:
            if (stream := cuda.get_current_stream()).ptr:
                stream.wait_event(cuda.Stream.null.record())
        return self.array

    def _lend(self) -> Any:
        with self.array.device:
            return self.array.__dlpack__(stream=_core.default_stream)

    def _copy(self, dtype: DType) -> Any:
        with self.array.device:
            return self.array.astype(dtype)


@functools.cache
def as_dtype(kind: Any) -> DType:
    """NumPy's name for a type of NumPy or PyTorch."""
    name = str(kind).removeprefix("torch.")
    return np.dtype("float16" if name == "bfloat16" else name)  # Both promote to float32.


@functools.cache
def torch_type(dtype: DType) -> Any:
    return getattr(sys.modules["torch"], dtype.name)


def torch_device(device: _core.Device) -> str:
    return f"cuda:{device.id}" if device.is_gpu else "cpu"


class PyTorch(Operand):
    __slots__ = ("side_stream", "torch")

    def __init__(self, array: Any) -> None:
        self.torch = torch = sys.modules["torch"]
        if array.layout is not torch.strided:
            raise TypeError("expected a dense tensor; sparsa.from_torch takes a sparse one")
        if array.requires_grad and torch.is_grad_enabled():
            raise TypeError(
                "this would lose the tensor's gradient; detach it, or use sparsa.torch.matmul"
            )
        self.array = array
        self.dtype = as_dtype(array.dtype)
        self.shape = tuple(array.shape)
        self.side_stream = None
        # The raw call, which Triton makes too, is far quicker than making a Stream object.
        if array.is_cuda and torch._C._cuda_getCurrentRawStream(array.get_device()):
            self.side_stream = torch.cuda.current_stream(array.device)

    def view(self, dtype: DType) -> _core.Array:
        return self._view_of_copy(dtype) if self._is_lazy() else super().view(dtype)

    def output(self) -> _core.Array:
        if self._is_lazy():
            raise ValueError("the output tensor is a conjugated or negated view")
        return super().output()

    def empty(self, shape: Shape, dtype: DType, by_columns: bool = False) -> Operand:
        if by_columns and len(shape) == 2:
            return PyTorch(
                self.array.new_empty_strided(shape, (1, shape[0]), dtype=torch_type(dtype))
            )
        return PyTorch(self.array.new_empty(shape, dtype=torch_type(dtype)))

    def done(self) -> Dense:
        if self.side_stream is not None:
            self.side_stream.wait_stream(self.torch.cuda.default_stream(self.array.device))
        return self.array

    def _is_lazy(self) -> bool:
        return bool(self.array.is_conj() or self.array.is_neg())

    def _lend(self) -> Any:
        if self.side_stream is not None:
            self.torch.cuda.default_stream(self.array.device).wait_stream(self.side_stream)
        return self.torch.utils.dlpack.to_dlpack(self.array)

    def _copy(self, dtype: DType) -> Any:
        return self.array.new_empty(self.shape, dtype=torch_type(dtype)).copy_(self.array)


class Foreign(Operand):
    """JAX, and any other library that speaks DLPack. Its streams are unknown, so the host waits."""

    __slots__ = ("core",)

    def __init__(self, array: Any) -> None:
        self.array = array
        on_gpu = array.__dlpack_device__()[0] in _core.dlpack_gpu_types
        capsule = array.__dlpack__(stream=_core.default_stream) if on_gpu else array.__dlpack__()
        self.core = _core.view(capsule)
        source = np.asarray(array) if self.core is None else self.core
        self.dtype = source.dtype
        self.shape = source.shape

    def output(self) -> _core.Array:
        raise TypeError("an output has to be an array of NumPy, CuPy, PyTorch or sparsa")

    def empty(self, shape: Shape, dtype: DType, by_columns: bool = False) -> Operand:
        kind, number = self.array.__dlpack_device__()
        device = _core.Device(f"gpu:{number}") if kind in _core.dlpack_gpu_types else CPU
        return ForeignResult(Array(_core.empty(shape, dtype, device, False)), self.array)

    def done(self) -> Dense:
        if self.core is not None:
            self.core.device.synchronize()
        return self.array

    def _lend(self) -> Any:
        return None if self.core is None else self.core.export()

    def _copy(self, dtype: DType) -> Any:
        return (
            np.array(self.array, dtype)
            if self.core is None
            else Sparsa(Array(self.core))._copy(dtype)
        )


class ForeignResult(Sparsa):
    __slots__ = ("like",)

    def __init__(self, array: Array, like: Any) -> None:
        super().__init__(array)
        self.like = like

    def done(self) -> Dense:
        if not hasattr(self.like, "__array_namespace__"):
            return self.array
        return self.like.__array_namespace__().from_dlpack(self.array)


@functools.lru_cache(maxsize=64)
def _library_of(kind: type) -> type[Operand] | None:
    if kind is np.ndarray:
        return NumPy
    if issubclass(kind, Array):
        return Sparsa
    for module, name, library in (("cupy", "ndarray", CuPy), ("torch", "Tensor", PyTorch)):
        if module in sys.modules and issubclass(kind, getattr(sys.modules[module], name)):
            return library
    return Foreign if hasattr(kind, "__dlpack__") and not issubclass(kind, np.ndarray) else None


def operand(x: Dense) -> Operand:
    library = _library_of(x.__class__)
    if library is not None:
        return library(x)
    array = np.asarray(x)
    if array.dtype.kind not in "biufc":
        raise TypeError(f"expected an array of numbers, not {type(x).__name__}")
    return NumPy(array)


def model(like: Dense | None) -> Operand:
    """What a `like=` argument stands for."""
    return NumPy(np.empty(0)) if like is None else operand(like)


def vector(x: Dense, name: str) -> Operand:
    found = operand(x)
    if len(found.shape) != 1:
        raise ValueError(f"{name} has to be a vector, not of shape {found.shape}")
    return found


def output(out: Dense, shape: Sequence[int], dtype: DType) -> Operand:
    library = NumPy if isinstance(out, np.ndarray) else _library_of(out.__class__)
    if library is None:
        raise TypeError(f"out has to be an array, not {type(out).__name__}")
    found = library(out)
    if found.shape != shape:
        raise ValueError(f"the result has shape {shape}, but out has {found.shape}")
    if found.dtype != dtype:
        raise TypeError(f"the result is {dtype}, but out is {found.dtype}")
    if isinstance(found, PyTorch):
        found.torch.autograd.graph.increment_version(out)
    return found
