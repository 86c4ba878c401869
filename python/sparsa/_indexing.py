"""What `A[rows, cols]` means."""

import operator
from typing import Any

import numpy as np

from sparsa import _core
from sparsa._array import is_dense
from sparsa._libraries import CuPy, PyTorch, model, operand
from sparsa._operands import NumPy, Operand
from sparsa._sparse import along_either, call
from sparsa._types import INT64

Choice = range | Operand


def _is_single(key: Any) -> bool:
    return hasattr(key, "__index__") and getattr(key, "ndim", 0) == 0


def _choice(key: Any, size: int) -> Choice:
    if key is ...:
        return range(size)
    if isinstance(key, slice):
        return range(size)[key]
    if _is_single(key):
        if not -size <= (index := operator.index(key)) < size:
            raise IndexError(f"index {index} is out of range for size {size}")
        return range(index % size, index % size + 1)
    if not is_dense(key):
        raise TypeError(f"an index is an integer, a slice or an array, not {type(key).__name__}")

    return _listed(operand(key), size)


def _listed(chosen: Operand, size: int) -> Choice:
    """A list of CuPy's or PyTorch's stays on its device, unless it counts from the end."""
    if len(chosen.shape) != 1:
        raise IndexError(f"an array of indices has to be a vector, not of shape {chosen.shape}")
    if not isinstance(chosen, NumPy | CuPy | PyTorch):
        chosen = NumPy(chosen.on_host())
    if chosen.dtype == bool:
        if chosen.shape != (size,):
            raise IndexError(f"a mask of length {chosen.shape[0]} does not match size {size}")
        found = chosen.array.nonzero()
        return operand(found[0] if isinstance(found, tuple) else found[:, 0])
    if chosen.shape == (0,):
        return range(0)
    if chosen.dtype.kind not in "iu":
        raise TypeError(f"indices have to be integers, not {chosen.dtype}")
    lowest, highest = int(chosen.array.min()), int(chosen.array.max())
    for extreme in (lowest, highest):
        _choice(extreme, size)
    if lowest >= 0:
        return chosen
    indices = chosen.on_host().astype(INT64)
    return NumPy(np.where(indices < 0, indices + size, indices))


def _take(a: _core.Matrix, axis: int, choice: Choice) -> _core.Matrix:
    if isinstance(choice, range):
        if choice.step == 1 or len(choice) < 2:
            first = choice.start if choice else 0
            return _core.slice(a, axis, first, first + len(choice))
        choice = NumPy(np.arange(choice.start, choice.stop, choice.step, dtype=a.index_dtype))
    result = call(lambda a: _core.select(a, axis, choice.packed(a.index_dtype)), a)
    choice.done()
    return result


def select(a: _core.Matrix, key: Any) -> Any:
    """A compiled matrix, or a number where both indices are."""
    keys = key if isinstance(key, tuple) else (key, ...)
    if len(keys) != 2:
        raise IndexError(f"a matrix takes two indices, not {len(keys)}")
    if all(is_dense(key) and not _is_single(key) for key in keys):
        rows, cols = (operand(key).on_host() for key in keys)
        if rows.shape[1:] != (1,) or cols.shape[:-1] not in ((), (1,)):
            raise IndexError("two arrays select a submatrix as A[numpy.ix_(rows, cols)]")
        keys = rows.ravel(), cols.ravel()

    choices = [_choice(key, size) for key, size in zip(keys, a.shape, strict=True)]
    narrowed = [
        axis
        for axis, choice in enumerate(choices)
        if not (isinstance(choice, range) and choice == range(a.shape[axis]))
    ]
    for axis in (narrowed[::-1] if a.format == "csc" else narrowed) or [0]:
        a = along_either(_take, a, axis, choices[axis])
    if all(map(_is_single, keys)):
        return model(None).give(_core.diagonal(a, 0))[0]
    return a
