"""Matrices made of diagonals."""

from collections.abc import Sequence

from numpy.typing import DTypeLike

from sparsa import _core
from sparsa._create import asarray, from_coo, zeros
from sparsa._libraries import operand
from sparsa._matrix import Matrix
from sparsa._toolbox import hstack, vstack
from sparsa._types import (
    Dense,
    DeviceLike,
    as_device,
    as_int,
    as_pair,
    index_type_for,
    is_number,
    promote,
    value_type,
)


def eye(
    m: int,
    n: int | None = None,
    k: int = 0,
    dtype: DTypeLike = float,
    format: str | None = None,
    device: DeviceLike = "auto",
) -> Matrix:
    """Ones at (i, i + k), in `m` rows and `n` columns: by default, the identity matrix."""
    m = as_int(m, "m")
    if n not in (None, m) or k != 0:
        return diags(1, k, (m, m if n is None else n), format, dtype, device)
    a = _core.identity(m, value_type(dtype), index_type_for(m), as_device(device))
    return Matrix(a).asformat(format)


def diags(
    diagonals: Dense,
    offsets: Dense = 0,
    shape: tuple[int, int] | None = None,
    format: str | None = None,
    dtype: DTypeLike | None = None,
    device: DeviceLike = "auto",
) -> Matrix:
    """A vector at (i, i + offset), or for a list of offsets one vector each.

    A number fills its diagonal, and a vector that is too long is cut. `shape` is by default the
    square that the first vector fills.
    """
    if is_number(offsets):
        diagonals, offsets = [diagonals], [offsets]
    places = [as_int(k, "an offset", 63) for k in offsets]
    sources = [operand([x] if is_number(x) else x) for x in diagonals]
    if not 0 < len(sources) == len(places) == len(set(places)):
        raise ValueError(f"{len(sources)} diagonals need as many different offsets, not {places}")
    if any(len(x.shape) != 1 for x in sources):
        raise ValueError("a diagonal has to be a vector or a number")
    side = sources[0].shape[0] + abs(places[0])
    rows, cols = (side, side) if shape is None else as_pair(shape, "shape")
    if min(rows, cols) < 0:
        raise ValueError(f"a shape cannot be negative, as {shape} is")
    common = promote(*(x.dtype for x in sources)) if dtype is None else value_type(dtype)

    terms = []
    for source, k in zip(sources, places, strict=True):
        length = max(min(rows + min(k, 0), cols - max(k, 0)), 0)
        if length == 0:  # An offset far outside the matrix must not take memory.
            values, k = zeros(0, common, device), 0
        elif source.shape[0] >= length:
            values = asarray(source.array, device, common)
        elif source.shape == (1,):
            values = zeros(length, common, device)
            values[:] = source.on_host()[0]
        else:
            raise ValueError(f"diagonal {k} has {length} elements, not {source.shape[0]}")
        square = _core.diagonal_matrix(values._core, k, index_type_for(len(values) + abs(k)))
        source.done()
        terms.append(_resized(Matrix(square), rows, cols))
    return _total(terms).asformat(format)


def _resized(a: Matrix, rows: int, cols: int) -> Matrix:
    def nothing(*shape: int) -> Matrix:
        return from_coo([], [], [], as_pair(shape, "shape"), a.device, a.dtype)

    if a.shape[0] > rows or a.shape[1] > cols:
        a = a[:rows, :cols]
    if a.shape[0] < rows:
        a = vstack([a, nothing(rows - a.shape[0], a.shape[1])])
    return hstack([a, nothing(rows, cols - a.shape[1])]) if a.shape[1] < cols else a


def _total(terms: Sequence[Matrix]) -> Matrix:
    """By halves, so that no entry is copied more than log2(len(terms)) times."""
    half = len(terms) // 2
    return terms[0] if half == 0 else _total(terms[:half]) + _total(terms[half:])
