"""The inputs of the sweep, and each of them as sparsa and its peer hold it.

No kernel was tuned on these kinds of matrix.
"""

import importlib
import lzma
import math
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import scipy.io
import scipy.sparse as sp

import sparsa


def _with_random_values(pattern: Any, rng: np.random.Generator) -> sp.csr_array:
    a = sp.csr_array(pattern)
    a.sum_duplicates()
    narrow = (x.astype(np.int32) for x in (a.indices, a.indptr))
    return sp.csr_array((rng.uniform(0.5, 1.5, a.nnz), *narrow), a.shape)


def lattice(entries: int, rng: np.random.Generator) -> sp.csr_array:
    """A strip of triangles, with two unknowns at each node."""
    width = max(round(math.sqrt(entries / 84)), 3)
    steps = [-width, 1 - width, -1, 0, 1, width - 1, width]
    nodes = sp.diags_array([1.0] * 7, offsets=steps, shape=(entries // 28,) * 2)
    return _with_random_values(sp.kron(nodes.tocsr(), np.ones((2, 2)), "bsr"), rng)


def skewed(entries: int, rng: np.random.Generator) -> sp.csr_array:
    """Row lengths by Zipf's law, eight on average and many none, and columns at random."""
    size = entries // 16 * 2
    weights = rng.permutation(np.arange(1, size + 1) ** -0.9)
    offsets = np.r_[0, rng.multinomial(entries, weights / weights.sum()).cumsum()]
    columns = rng.integers(0, size, entries)
    return _with_random_values(
        sp.csr_array((np.ones(entries), columns, offsets), (size, size)), rng
    )


def load(path: Path) -> sp.csr_array:
    with lzma.open(path) if path.suffix == ".xz" else open(path, "rb") as file:
        return sp.csr_array(scipy.io.mmread(file)) * 1.0


class Operands:
    """`host` is a SciPy matrix, `a` the peer's copy of it, and `A` sparsa's.

    The peer's modules are `xp`, `sp` and `la`. sparsa gets the same dense arrays as the peer.
    """

    def __init__(self, host: sp.csr_array, device: sparsa.Device, folder: Path, peer: str) -> None:
        self.host, self.device, self.folder = host, device, folder
        self.is_cupy = peer == "CuPy"
        sparse = "cupyx.scipy.sparse" if self.is_cupy else "scipy.sparse"
        modules = ("cupy" if self.is_cupy else "numpy", sparse, sparse + ".linalg")
        self.xp, self.sp, self.la = map(importlib.import_module, modules)
        self.rng = np.random.default_rng(23)
        self.a, self.A = self.both(host)

    def make(self, format: str, *arguments: Any) -> Any:
        return getattr(self.sp, format + ("_matrix" if self.is_cupy else "_array"))(*arguments)

    def if_scipy(self, way: object) -> list[object]:
        return [] if self.is_cupy else [way]

    def both(self, host: Any) -> tuple[Any, sparsa.Matrix]:
        return self.make(host.format, host), sparsa.from_scipy(host, self.device)

    def dense(self, *shape: int) -> Any:
        return self.xp.asarray(self.rng.uniform(1, 2, shape).astype(self.host.dtype))

    def permutation(self, size: int) -> Any:
        return self.xp.asarray(self.rng.permutation(size).astype(np.int32))

    def with_values(self, values: Any) -> Any:
        return self.make("csr", (values, self.a.indices.copy(), self.a.indptr.copy()), self.a.shape)

    def part(self, share: int) -> sp.csr_array:
        """The first rows, with one entry in `share`, for what would take too long on all."""
        return self.host[: max(np.searchsorted(self.host.indptr, self.host.nnz // share), 1)]

    @cached_property
    def triplets(self) -> tuple[Any, ...]:
        """Values, rows and columns, mixed within long stretches. One in four comes twice."""
        coo = self.host.tocoo()
        order = np.arange(coo.nnz * 5 // 4) * 4 // 5
        stretches = order[: len(order) // 4096 * 4096].reshape(-1, 4096)
        stretches[:] = stretches[:, self.rng.permutation(4096)]
        return tuple(self.xp.asarray(x[order]) for x in (coo.data, coo.row, coo.col))

    @cached_property
    def definite(self) -> sp.csr_array:
        """With eigenvalues between 1 and 3, but for three large ones."""
        both = self.A + self.A.T
        scale = (both.sum(1) + 1) ** -0.5
        diagonal = np.r_[10.0, 20, 30, np.full(len(scale) - 3, 2)]
        return (
            both * scale * scale[:, None] + sparsa.diags(diagonal, device=self.device)
        ).to_scipy()

    def file(self, name: str, matrix: Any = None) -> Path:
        """A path of this input's own, where `matrix` is written if it is given."""
        path = self.folder / f"{id(self)}-{name}"
        if matrix is not None:
            sparsa.write(path, matrix)
        return path
