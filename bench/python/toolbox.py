"""Times the toolbox on the CPU beside SciPy, through the Python package.

Each result is compared with SciPy's before its time counts. SciPy gets the fastest of the ways
listed for it, and is not timed for putting its result into sorted CSR.
"""

import argparse
import lzma
import statistics
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import scipy.io
import scipy.sparse as sp
import scipy.sparse.linalg as spla
from timing import figure, median_time, print_table

import sparsa

Race = tuple[Any, ...]


def with_values(a: sp.csr_array, values: Any) -> sp.csr_array:
    return sp.csr_array((values, a.indices.copy(), a.indptr.copy()), a.shape)


def pruned(a: sp.csr_array, threshold: float) -> sp.csr_array:
    result = with_values(a, a.data * (abs(a.data) > threshold))
    result.eliminate_zeros()
    return result


def valuewise(a: sp.csr_array, x: sparsa.Matrix, rng: np.random.Generator) -> Iterator[Race]:
    b = a[np.roll(np.arange(a.shape[0]), 1)]
    y = sparsa.from_scipy(b, x.device)
    down, across = (rng.uniform(1, 2, size).astype(a.dtype) for size in a.shape)
    single = np.complex64 if a.dtype.kind == "c" else np.float32
    yield "a + b", lambda: x + y, lambda: a + b
    yield "hadamard", lambda: x * y, lambda: a.multiply(b)
    yield "2 * a", lambda: 2 * x, lambda: 2 * a
    yield "abs", lambda: abs(x), lambda: abs(a)
    yield "cast", lambda: x.astype(single), lambda: with_values(a, a.data.astype(single))
    yield (
        "scale_rows",
        lambda: x * down[:, None],
        lambda: a.multiply(down[:, None]),
        lambda: with_values(a, a.data * np.repeat(down, np.diff(a.indptr))),
    )
    yield (
        "scale_cols",
        lambda: x * across,
        lambda: a.multiply(across),
        lambda: with_values(a, a.data * across[a.indices]),
    )


def reductions(a: sp.csr_array, x: sparsa.Matrix) -> Iterator[Race]:
    yield "row_sums", lambda: x.sum(1), lambda: a.sum(1)
    yield "col_sums", lambda: x.sum(0), lambda: a.sum(0)
    yield "row_norms", lambda: sparsa.norm(x, axis=1), lambda: spla.norm(a, axis=1)
    yield "col_norms", lambda: sparsa.norm(x, axis=0), lambda: spla.norm(a, axis=0)
    yield "diagonal", x.diagonal, a.diagonal


def selections(a: sp.csr_array, x: sparsa.Matrix, rng: np.random.Generator) -> Iterator[Race]:
    threshold = float(np.mean(abs(a.data))) * 0.99
    rows, cols = (rng.permutation(size).astype(np.int32) for size in a.shape)
    some_rows, some_cols = rows[::2].copy(), np.sort(cols[::2])
    top, left = (slice(size // 2) for size in a.shape)
    yield "prune", lambda: sparsa.prune(x, threshold), lambda: pruned(a, threshold)
    yield "upper_triangle", lambda: sparsa.triu(x), lambda: sp.triu(a)
    yield "slice_rows", lambda: x[top], lambda: a[top]
    yield "slice_cols", lambda: x[:, left], lambda: a[:, left]
    yield "select_rows", lambda: x[some_rows], lambda: a[some_rows]
    yield "select_cols", lambda: x[:, some_cols], lambda: a[:, some_cols]
    yield "permute", lambda: sparsa.permute(x, rows, cols), lambda: a[rows][:, cols]


def compositions(a: sp.csr_array, x: sparsa.Matrix, rng: np.random.Generator) -> Iterator[Race]:
    size, values = a.nnz, a.data
    small = sp.csr_array([[1.0, 2, 0], [0, 0, 3], [4, 0, 0]], dtype=a.dtype)
    factor = sparsa.from_scipy(small, x.device)
    yield (
        "identity",
        lambda: sparsa.eye(size, device=x.device),
        lambda: sp.identity(size, "d", "csr"),
    )
    yield (
        "diagonal_matrix",
        lambda: sparsa.diags(values, device=x.device),
        lambda: sp.diags_array(values, format="csr"),
    )
    yield "kron", lambda: sparsa.kron(x, factor), lambda: sp.kron(a, small, "coo")
    yield "vstack", lambda: sparsa.vstack([x, x]), lambda: sp.vstack([a, a])
    yield "hstack", lambda: sparsa.hstack([x, x]), lambda: sp.hstack([a, a])

    # Each entry comes twice, in an order that is mixed within stretches of a few thousand.
    order = np.argsort(np.arange(2 * size) + rng.integers(0, 4096, 2 * size)) // 2
    triplets = a.tocoo()
    row, col, terms = triplets.row[order], triplets.col[order], a.data[order]
    plan = sparsa.plan_assembly(row, col, a.shape, a.dtype, x.device)
    yield (
        "assemble",
        lambda: plan.assemble(terms),
        lambda: sp.csr_array((terms, (row, col)), a.shape),
    )


def races(a: sp.csr_array, device: str = "cpu") -> Iterator[Race]:
    """The name of each function, sparsa's way to it, and SciPy's ways."""
    x = sparsa.from_scipy(a, device)
    rng = np.random.default_rng(1)
    yield from valuewise(a, x, rng)
    yield from reductions(a, x)
    yield from selections(a, x, rng)
    yield from compositions(a, x, rng)


def require_close(name: str, ours: Any, theirs: Any, a: sp.csr_array) -> None:
    if isinstance(ours, sparsa.Matrix):
        ours, theirs = ours.to_scipy(), sp.csr_array(theirs)
        assert ours.has_canonical_format, name
    assert (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype), name
    assert abs(ours - theirs).max() <= 1e-12 * max(abs(a.data).max(), abs(theirs).max()), name


def load(path: Path) -> sp.csr_array:
    if path.suffix == ".npz":
        return sp.csr_array(sp.load_npz(path))
    with lzma.open(path) if path.suffix == ".xz" else open(path, "rb") as file:
        return sp.csr_array(scipy.io.mmread(file)) * 1.0


def partial_products(a: sp.csr_array) -> list[float]:
    """The time of the whole product over that of its masked part, and of its top ten."""
    x = sparsa.from_scipy(a, "cpu")
    square = a.shape[0] == a.shape[1]
    y = x if square else x.T.tocsr()
    mask = x if square else sparsa.top_k_product(x, y, 10)
    whole, *parts = (
        median_time(x.device, work, 10)
        for work in (
            lambda: x @ y,
            lambda: sparsa.masked_product(x, y, mask),
            lambda: sparsa.top_k_product(x, y, 10),
        )
    )
    return [whole / part for part in parts]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("matrices", type=Path, nargs="+")
    options = parser.parse_args()
    cpu = sparsa.Device("cpu")
    ratios: dict[str, dict[str, float]] = {}
    for path in options.matrices:
        a = load(path)
        matrix = path.name.split(".")[0]
        for name, ours, *ways in races(a):
            for way in ways:
                require_close(f"{name} of {path}", ours(), way(), a)
            own, *others = (median_time(cpu, work, 10) for work in (ours, *ways))
            ratios.setdefault(name, {})[matrix] = min(others) / own
        for name, ratio in zip(("masked", "top-10"), partial_products(a), strict=True):
            ratios.setdefault(f"{name}, to sparsa's whole product", {})[matrix] = ratio

    rows = []
    for name, of_matrix in ratios.items():
        worst = min(of_matrix, key=of_matrix.__getitem__)
        mean = statistics.geometric_mean(of_matrix.values())
        rows.append([name, figure(mean), figure(of_matrix[worst]), worst])
    title = f"The toolbox on the CPU: the time of SciPy {scipy.__version__} over sparsa's"
    print_table(title, ["function", "geometric mean", "lowest", "on"], rows)


if __name__ == "__main__":
    main()
