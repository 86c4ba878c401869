"""sparsa's own dense array."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from sparsa import _core
from sparsa._core import Device
from sparsa._types import (
    CPU,
    Dense,
    DeviceLike,
    DType,
    Number,
    as_device,
    as_scalar,
    is_number,
    promote,
    promote_by,
    value_type,
)

_DLPACK_CPU = (1, 0)
_NO_STREAMS = (0,) if _core.default_stream == 1 else (1, 2)  # For CUDA, and for ROCm.


class Array:
    """A dense vector or matrix on a device, made by `asarray` or `zeros`.

    It keeps data on a GPU without another library, and has `+`, `-` and multiplication by a
    number. For more, view it with the `from_dlpack` of CuPy, PyTorch or JAX. `numpy.asarray`
    views it on the CPU, and copies it from a GPU.
    """

    __module__ = "sparsa"
    __slots__ = ("__weakref__", "_core")
    __array_priority__ = 10.0

    def __init__(self, core: _core.Array) -> None:
        if not isinstance(core, _core.Array):
            raise TypeError("sparsa.asarray makes an Array")
        self._core = core

    @property
    def shape(self) -> tuple[int, ...]:
        return self._core.shape

    @property
    def ndim(self) -> int:
        return len(self._core.shape)

    @property
    def dtype(self) -> DType:
        return self._core.dtype

    @property
    def device(self) -> Device:
        return self._core.device

    @property
    def T(self) -> Array:
        """A view of the transpose."""
        return Array(self._core.transpose())

    def to(self, device: DeviceLike) -> Array:
        """This array on `device`: a copy, unless it is there already."""
        return Array(self._core.to(as_device(device)))

    def copy(self) -> Array:
        return Array(self._core.copy(self.device))

    def astype(self, dtype: DTypeLike) -> Array:
        """A copy of another floating-point type. A real type takes the real part."""
        return Array(self._core.cast(value_type(dtype)))

    def sum(self) -> Any:
        return as_scalar(self._core.sum(), self.dtype)

    def __len__(self) -> int:
        return self._core.shape[0]

    def __getitem__(self, key: Any) -> Array:
        if not _is_whole(key):
            raise TypeError("an Array has no subscript but [:]; index numpy.asarray(x) instead")
        return self

    def __setitem__(self, key: Any, values: Dense | Number) -> None:
        """`x[:] = values` overwrites all elements, with a number or an array from any device."""
        from sparsa._libraries import operand

        if not _is_whole(key):
            raise TypeError("an Array is written whole, as in x[:] = values")
        if is_number(values):
            return self._core.fill(complex(values))
        source = operand(values)
        self._core.assign(source.view(self.dtype))
        source.done()
        return None

    def _combine(self, alpha: int, other: Dense, beta: int) -> Array:
        from sparsa._libraries import operand

        right = operand(other)
        if right.shape != self.shape:
            raise ValueError(f"the shapes {self.shape} and {right.shape} differ")
        dtype = promote(self.dtype, right.dtype)
        left = operand(self).view(dtype)
        result = left.alike()
        _core.combine(alpha, left, beta, right.view(dtype), result)
        right.done()
        return Array(result)

    def __add__(self, other: Dense) -> Array:
        return self._combine(1, other, 1) if is_dense(other) else NotImplemented

    __radd__ = __add__

    def __sub__(self, other: Dense) -> Array:
        return self._combine(1, other, -1) if is_dense(other) else NotImplemented

    def __rsub__(self, other: Dense) -> Array:
        return self._combine(-1, other, 1) if is_dense(other) else NotImplemented

    def __mul__(self, number: Number) -> Array:
        if not is_number(number):
            return NotImplemented
        dtype = promote_by(self.dtype, number)
        source = self._core if dtype == self.dtype else self._core.cast(dtype)
        return Array(source.scaled(complex(number)))

    __rmul__ = __mul__

    def __truediv__(self, number: Number) -> Array:
        return self * (1 / number) if is_number(number) else NotImplemented

    def __neg__(self) -> Array:
        return self * -1

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False and self.device.is_gpu:
            raise ValueError(f"an array on {self.device} reaches NumPy only as a copy")
        host = np.asarray(self._core.to(CPU).export(), dtype)
        return host.copy() if copy and not self.device.is_gpu else host

    def __dlpack_device__(self) -> tuple[int, int]:
        kind, number = self._core.export().__dlpack_device__()
        return kind, number

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        place = CPU if dl_device == _DLPACK_CPU else self.device
        if stream is not None and (not place.is_gpu or stream < -1 or stream in _NO_STREAMS):
            raise ValueError(f"DLPack has no stream {stream} on {place}")
        if copy is False and place != self.device:
            raise BufferError(f"an array on {self.device} reaches the CPU only as a copy")
        core = self._core.copy(place) if copy or place != self.device else self._core
        if stream not in (None, -1, _core.default_stream):
            place.synchronize()
        capsule = core.export().__dlpack__(max_version=max_version, dl_device=dl_device)
        if core is not self._core:
            _core.mark_as_copied(capsule)
        return capsule

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (np.array(self), str(self.device))

    def __repr__(self) -> str:
        return f"<sparsa.Array of shape {self.shape}, {self.dtype}, on {self.device}>"


def _is_whole(key: Any) -> bool:
    return key is ... or (isinstance(key, slice) and key == slice(None))


def is_dense(x: object) -> bool:
    return isinstance(x, list | tuple) or (
        not is_number(x) and (hasattr(x, "__dlpack__") or hasattr(x, "__array__"))
    )


def device_or_cpu(name: str) -> Device:
    """Where an unpickled object goes, which may be on a machine without its GPU."""
    try:
        return Device(name)
    except _core.DeviceError:
        return CPU


def _restore(elements: NDArray[Any], device: str) -> Array:
    view = _core.view(elements)
    assert view is not None
    return Array(view.copy(device_or_cpu(device)))
