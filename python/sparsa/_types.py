"""The types that sparsa computes in, and which of them serves a given input."""

import functools
import operator
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from sparsa._core import Device

DType: TypeAlias = np.dtype[Any]
DeviceLike: TypeAlias = Device | str
Number: TypeAlias = complex | np.number[Any]
Dense: TypeAlias = Any
"""An array of NumPy, CuPy, PyTorch, JAX or sparsa, or whatever `numpy.asarray` takes."""

CPU = Device("cpu")
INT32 = np.dtype(np.int32)
INT64 = np.dtype(np.int64)
VALUE_TYPES = tuple(map(np.dtype, ("float32", "float64", "complex64", "complex128")))


def as_device(device: DeviceLike) -> Device:
    if isinstance(device, Device):
        return device
    if not isinstance(device, str):
        raise TypeError(f"a device is 'auto', 'cpu', 'gpu' or 'gpu:N', not {device!r}")
    return Device(device)


def value_type(dtype: DTypeLike) -> DType:
    """`dtype`, which has to be one that sparsa computes in."""
    found = np.dtype(dtype)
    if found not in VALUE_TYPES:
        raise TypeError(
            f"sparsa computes in float32, float64, complex64 or complex128, not {found}"
        )
    return found


def index_type(dtype: DTypeLike) -> DType:
    found = np.dtype(dtype)
    if found not in (INT32, INT64):
        raise TypeError(f"indices are int32 or int64, not {found}")
    return found


def index_type_for(*sizes: int) -> DType:
    return INT32 if max(sizes) < 2**31 else INT64


@functools.cache
def promote(*dtypes: DType) -> DType:
    """NumPy's common type, where integers and booleans become float64, and float16 float32."""
    for dtype in dtypes:
        if dtype.kind not in "biufc":
            raise TypeError(f"expected numbers, not elements of type {dtype}")
    common = np.result_type(*dtypes)
    return value_type(np.result_type(common, np.float32 if common.kind in "fc" else np.float64))


def promote_by(dtype: DType, *numbers: Number) -> DType:
    """Python's numbers do not raise the precision, as in NumPy."""
    return value_type(np.result_type(dtype, *numbers))


def is_number(x: object) -> bool:
    return isinstance(x, int | float | complex | np.number | np.bool_) or (
        isinstance(x, np.ndarray) and x.ndim == 0 and x.dtype.kind in "biufc"
    )


def as_scalar(number: complex, dtype: DType) -> Any:
    return dtype.type(number if dtype.kind == "c" else number.real)


def as_int(number: Any, name: str, bits: int = 64) -> int:
    found = operator.index(number)
    if abs(found) >= 2 ** (bits - 1):
        raise ValueError(f"{name} is too large: {found}")
    return found


def as_pair(sizes: Sequence[int], name: str, bits: int = 64) -> tuple[int, int]:
    if len(sizes) != 2:
        raise ValueError(f"{name} has two numbers, not {tuple(sizes)}")
    return as_int(sizes[0], name, bits), as_int(sizes[1], name, bits)
