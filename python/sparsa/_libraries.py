"""The arrays of CuPy, PyTorch and others as operands, and which library an array belongs to.

No library is imported here: whoever passes its arrays has done that.
"""

from __future__ import annotations

import contextlib
import functools
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sparsa import _core
from sparsa._array import Array
from sparsa._operands import NumPy, Operand, Shape, Sparsa
from sparsa._types import CPU, Dense, DType

_AS_IT_IS = contextlib.nullcontext()


class CuPy(Operand):
    __slots__ = ()

    def empty(self, shape: Shape, dtype: DType, by_columns: bool = False) -> Operand:
        with self._its_gpu():
            return CuPy(sys.modules["cupy"].empty(shape, dtype, "F" if by_columns else "C"))

    def on_host(self) -> NDArray[Any]:
        return np.asarray(self.array.get())

    def done(self) -> Dense:
        cuda = sys.modules["cupy"].cuda
        with self._its_gpu():
            if (stream := cuda.get_current_stream()).ptr:
                stream.wait_event(cuda.Stream.null.record())
        return self.array

    def _lend(self) -> Any:
        with self._its_gpu():
            return self.array.__dlpack__(stream=_core.default_stream)

    def _copy(self, dtype: DType) -> Operand:
        with self._its_gpu():
            return CuPy(self.array.astype(dtype))

    def _its_gpu(self) -> Any:
        """Entering a device takes microseconds even where it is the current one."""
        is_current = self.array.data.device_id == sys.modules["cupy"].cuda.runtime.getDevice()
        return _AS_IT_IS if is_current else self.array.device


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
        if self.is_on_side_stream(array):
            self.side_stream = torch.cuda.current_stream(array.device)

    @staticmethod
    def is_on_side_stream(array: Any) -> bool:
        # The raw call, which Triton makes too, is far quicker than making a Stream object.
        calls = sys.modules["torch"]._C
        return bool(array.is_cuda and calls._cuda_getCurrentRawStream(array.get_device()))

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

    def on_host(self) -> NDArray[Any]:
        return np.asarray(self.array.cpu())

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

    def _copy(self, dtype: DType) -> Operand:
        return PyTorch(self.empty(self.shape, dtype).array.copy_(self.array))


class Foreign(Operand):
    """JAX, and any other library that speaks DLPack. Its streams are unknown, so the host waits."""

    __slots__ = ("core",)

    def __init__(self, array: Any) -> None:
        self.array = array
        on_gpu = array.__dlpack_device__()[0] in _core.dlpack_gpu_types
        stream = _core.default_stream if on_gpu else None
        try:
            capsule = array.__dlpack__(stream=stream, max_version=(1, 0))
        except TypeError:  # It is older than DLPack 1.0.
            capsule = array.__dlpack__(stream=stream)
        self.core = _core.view(capsule)
        source = self.on_host() if self.core is None else self.core
        self.dtype = source.dtype
        self.shape = source.shape

    def on_host(self) -> NDArray[Any]:
        if hasattr(self.array, "__array__"):
            return np.asarray(self.array)
        return np.from_dlpack(self.array, device="cpu")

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

    def _copy(self, dtype: DType) -> Operand:
        if self.core is None:
            return NumPy(np.array(self.on_host(), dtype))
        return Sparsa(Array(self.core))._copy(dtype)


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
def library_of_array(kind: type) -> type[Operand] | None:
    if kind is np.ndarray:
        return NumPy
    if issubclass(kind, Array):
        return Sparsa
    for module, name, library in (("cupy", "ndarray", CuPy), ("torch", "Tensor", PyTorch)):
        if module in sys.modules and issubclass(kind, getattr(sys.modules[module], name)):
            return library
    return Foreign if hasattr(kind, "__dlpack__") and not issubclass(kind, np.ndarray) else None


def operand(x: Dense) -> Operand:
    library = library_of_array(x.__class__)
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
    library = NumPy if isinstance(out, np.ndarray) else library_of_array(out.__class__)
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
