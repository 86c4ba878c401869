"""The cases of the sweep that make, convert, add up and take apart matrices and arrays.

A case is a name, sparsa's way, and the peer's ways, of which the fastest counts. The peer is not
timed for sorting its results.
"""

# Each case is run before the next is made, so it may use the variable of a loop.
# ruff: noqa: B023

import importlib.util
import pickle
from collections.abc import Iterator
from typing import Any

import numpy as np
from operands import Operands

import sparsa

Cases = Iterator[tuple[Any, ...]]


def construction(o: Operands) -> Cases:
    a, host, shape, device = o.a, o.host, o.a.shape, o.device
    # The peer copies too, as sparsa does, but neither checks nor sorts the indices.
    for given in (host, host.tocsc()):
        peer = (lambda: o.make(given.format, given)) if o.is_cupy else given.copy
        yield f"from_scipy, {given.format}", lambda: sparsa.from_scipy(given, device), peer
    blocks = o.part(4)[: o.part(4).shape[0] // 2 * 2].tobsr((2, 2))
    yield "from_scipy, bsr", lambda: sparsa.from_scipy(blocks, device), *o.if_scipy(blocks.copy)
    bands = sparsa.diags([1, 2, 3], [-1, 0, 1], shape, device="cpu").to_scipy().todia()
    for given in (host.tocoo(), bands, o.part(100).tolil(), o.part(200).todok()):
        name = f"from_scipy, {given.format}"
        yield name, lambda: sparsa.from_scipy(given, device), lambda: o.make("csr", given)
    if o.is_cupy:
        yield "from_cupy", lambda: sparsa.from_cupy(a), a.copy
    if importlib.util.find_spec("torch"):
        tensor = o.A.to_torch()
        yield "from_torch", lambda: sparsa.from_torch(tensor)
        yield "to_torch", o.A.to_torch
    wide = [a.data, a.indices.astype("int64"), a.indptr.astype("int64")]
    yield "from_csr", lambda: sparsa.from_csr(a.data, a.indices, a.indptr, shape, device), a.copy
    yield (
        "from_csr, int64",
        lambda: sparsa.from_csr(wide[0], wide[1], wide[2], shape, device),
        lambda: o.make("csr", (a.data.copy(), *(x.astype("int32") for x in wide[1:])), shape),
    )
    values, row, col = o.triplets
    yield (
        "from_coo, tocsr",
        lambda: sparsa.from_coo(values, row, col, shape, device).tocsr(),
        lambda: o.make("coo", (values, (row, col)), shape).tocsr(),
    )
    yield "plan_assembly", lambda: sparsa.plan_assembly(row, col, shape, a.dtype, device)


def conversions(o: Operands) -> Cases:
    a, A = o.a, o.A
    yield "copy", A.copy, a.copy
    yield "tocsc", A.tocsc, a.tocsc
    yield "tocoo", A.tocoo, a.tocoo
    csc, CSC, coo, COO = a.tocsc(), A.tocsc(), a.tocoo(), A.tocoo()
    yield "tocsr, of csc", CSC.tocsr, csc.tocsr
    yield "tocsr, of coo", COO.tocsr, coo.tocsr
    yield "tobsr", lambda: A.tobsr((2, 2)), *o.if_scipy(lambda: a.tobsr((2, 2)))
    yield "tobsr, any size", A.tobsr, *o.if_scipy(a.tobsr)
    BSR = A.tobsr((2, 2))
    yield "tocsr, of bsr", BSR.tocsr, *o.if_scipy(BSR.to_scipy().tocsr)
    yield "astype, indices", lambda: A.astype(A.dtype, "int64")
    yield "T", lambda: A.T, lambda: a.T
    z, Z = o.both(o.host * (1 + 2j))
    yield "H", lambda: Z.H, lambda: z.conj().T
    yield "conj", Z.conj, z.conj
    yield "real", lambda: Z.real, lambda: o.with_values(z.data.real.copy())
    yield "imag", lambda: Z.imag, lambda: o.with_values(z.data.imag.copy())
    yield (
        "nonzero",
        lambda: A.nonzero(like=a.data),
        lambda: o.sp.find(a)[:2] if o.is_cupy else a.nonzero(),
    )
    side = min(int(o.host.nnz**0.5) * 2, a.shape[0])
    corner, CORNER = o.both(o.host[:side, :side])
    full = corner.toarray()
    yield "toarray", lambda: CORNER.toarray(like=full), corner.toarray
    yield "from_dense", lambda: sparsa.from_dense(full, o.device), lambda: o.make("csr", full)


def transfers(o: Operands) -> Cases:
    a, A = o.a, o.A
    yield "to_scipy", A.to_scipy, a.get if o.is_cupy else a.copy
    if o.is_cupy:
        on_cpu, x = A.to("cpu"), o.host.data
        yield "to_cupy", A.to_cupy, a.copy
        yield "to, the CPU", lambda: A.to("cpu"), a.get
        yield "to, a GPU", lambda: on_cpu.to(o.device), lambda: o.make("csr", o.host)
        yield "asarray, to a GPU", lambda: sparsa.asarray(x, o.device), lambda: o.xp.asarray(x)
        yield "numpy.asarray", lambda: np.asarray(A.data), a.data.get
    ours, theirs = pickle.dumps(A), pickle.dumps(a)
    yield "pickle.dumps", lambda: pickle.dumps(A), lambda: pickle.dumps(a)
    yield "pickle.loads", lambda: pickle.loads(ours), lambda: pickle.loads(theirs)


def entrywise(o: Operands) -> Cases:
    a, A = o.a, o.A
    b, B = o.both(o.host[np.roll(np.arange(a.shape[0]), 1)])
    down, across = o.dense(a.shape[0], 1), o.dense(a.shape[1])
    single = np.complex64 if a.dtype.kind == "c" else np.float32
    yield "A + B", lambda: A + B, lambda: a + b
    yield "A * B", lambda: A * B, lambda: a.multiply(b)
    yield "2 * A", lambda: 2 * A, lambda: 2 * a
    yield "abs", lambda: abs(A), lambda: abs(a)
    yield "astype", lambda: A.astype(single), lambda: o.with_values(a.data.astype(single))
    ways = o.if_scipy(lambda: o.with_values(a.data * np.repeat(down, np.diff(a.indptr))))
    yield "A * column", lambda: A * down, lambda: a.multiply(down), *ways
    yield (
        "A * row",
        lambda: A * across,
        lambda: a.multiply(across),
        lambda: o.with_values(a.data * across[a.indices]),
    )


def more_arithmetic(o: Operands) -> Cases:
    a, A, across = o.a, o.A, o.dense(o.a.shape[1])
    yield "A - A.T", lambda: A - A.T, lambda: a - a.T
    yield "A.T + A.T", lambda: A.T + A.T, lambda: (a + a).T
    yield "A ** 2", lambda: A**2, lambda: a.power(2)
    yield "A / row", lambda: A / across, lambda: o.with_values(a.data / across[a.indices])
    b, B = a.copy(), A.copy()
    yield "A *= -1", lambda: B.__imul__(-1.0), lambda: b.__imul__(-1.0)
    side = min(int(o.host.nnz**0.5), a.shape[0])
    (corner, CORNER), full = o.both(o.host[:side, :side]), o.dense(side, side)
    yield "A + dense", lambda: CORNER + full, lambda: corner + full
    yield "A * dense", lambda: CORNER * full, lambda: corner.multiply(full)


def arrays(o: Operands) -> Cases:
    x, y, z = (o.dense(o.host.nnz) for _ in range(3))
    X, Y, Z = (sparsa.asarray(v.copy(), o.device) for v in (x, y, z))
    yield "zeros", lambda: sparsa.zeros(len(x), device=o.device), lambda: o.xp.full(len(x), 0.0)
    yield "x + y", lambda: X + Y, lambda: x + y
    yield "2 * x", lambda: 2 * X, lambda: 2 * x
    yield "x.copy", X.copy, x.copy
    yield "x.astype", lambda: X.astype("float32"), lambda: x.astype("float32")
    yield "x.sum", X.sum, lambda: float(x.sum())
    yield "vdot", lambda: sparsa.vdot(X, Y), lambda: float(o.xp.vdot(x, y))
    yield "norm, of a vector", lambda: sparsa.norm(X), lambda: float(o.xp.linalg.norm(x))
    yield "axpy", lambda: sparsa.axpy(2, X, Z), lambda: z.__iadd__(2 * x)
    yield "x[:] = y", lambda: Z.__setitem__(..., Y), lambda: z.__setitem__(..., y)


def reductions(o: Operands) -> Cases:
    a, A, like = o.a, o.A, o.a.data
    yield "sum", A.sum, lambda: a.data.sum().item()
    yield "sum, rows", lambda: A.sum(1, like=like), lambda: a.sum(1)
    yield "sum, columns", lambda: A.sum(0, like=like), lambda: a.sum(0)
    yield "mean, rows", lambda: A.mean(1, like=like), lambda: a.mean(1)
    yield "norm", lambda: sparsa.norm(A), lambda: o.xp.linalg.norm(a.data).item()
    yield "norm, 1", lambda: sparsa.norm(A, 1), lambda: o.la.norm(a, 1).item()
    yield "norm, rows", lambda: sparsa.norm(A, axis=1, like=like), lambda: o.la.norm(a, axis=1)
    yield "norm, columns", lambda: sparsa.norm(A, axis=0, like=like), lambda: o.la.norm(a, axis=0)
    yield "diagonal", lambda: A.diagonal(like=like), a.diagonal
    yield "trace", A.trace, lambda: a.diagonal().sum().item()
    yield "count_nonzero", A.count_nonzero, lambda: int(a.count_nonzero())


def selections(o: Operands) -> Cases:
    a, A = o.a, o.A
    threshold = float(np.mean(abs(o.host.data))) * 0.99
    rows, cols = map(o.permutation, a.shape)
    some_rows, some_cols = rows[::2].copy(), o.xp.sort(cols[::2])
    i, j = (size // 2 for size in a.shape)

    def pruned() -> Any:
        result = o.with_values(a.data * (abs(a.data) > threshold))
        result.eliminate_zeros()
        return result

    yield "prune", lambda: sparsa.prune(A, threshold), pruned
    yield "triu", lambda: sparsa.triu(A), lambda: o.sp.triu(a)
    yield "A[:i]", lambda: A[:i], lambda: a[:i]
    yield "A[:, :j]", lambda: A[:, :j], lambda: a[:, :j]
    yield "A[rows]", lambda: A[some_rows], lambda: a[some_rows]
    yield "A[:, cols]", lambda: A[:, some_cols], lambda: a[:, some_cols]
    yield "permute", lambda: sparsa.permute(A, rows, cols), lambda: a[rows][:, cols]


def more_selections(o: Operands) -> Cases:
    a, A, i = o.a, o.A, o.a.shape[0] // 2
    mask, few = o.dense(a.shape[0]) < 1.5, o.permutation(a.shape[0])[:8]
    csc, CSC = a.tocsc(), A.tocsc()
    yield "tril", lambda: sparsa.tril(A), lambda: o.sp.tril(a)
    yield "A[i, j]", lambda: A[i, i], lambda: a[i, i].item()
    yield "A[i]", lambda: A[i], lambda: a[i : i + 1]
    yield "A[:, j]", lambda: A[:, i], lambda: a[:, i : i + 1]
    yield "A[::3]", lambda: A[::3], lambda: a[::3]
    yield "A[mask]", lambda: A[mask], lambda: a[mask]
    yield "A[8 rows]", lambda: A[few], lambda: a[few]
    yield "A[ix_(8, 8)]", lambda: A[few[:, None], few], lambda: a[few][:, few]
    yield "A[:, j], of csc", lambda: CSC[:, i], lambda: csc[:, i : i + 1]
    yield "A[i], of csc", lambda: CSC[i], lambda: csc[i : i + 1]


def compositions(o: Operands) -> Cases:
    a, A, size, device = o.a, o.A, o.host.nnz, o.device
    small, SMALL = o.both(type(o.host)([[1.0, 2, 0], [0, 0, 3]], dtype=a.dtype))
    yield "eye", lambda: sparsa.eye(size, device=device), lambda: o.sp.identity(size, "d", "csr")
    yield (
        "diags",
        lambda: sparsa.diags(a.data, device=device),
        lambda: o.sp.diags(a.data, format="csr"),
    )
    stencil = [-1.0, 2, -1], [-1, 0, 1], (size // 3, size // 3), "csr"
    yield (
        "diags, three",
        lambda: sparsa.diags(*stencil, device=device),
        lambda: o.sp.diags(*stencil),
    )
    yield "kron", lambda: sparsa.kron(A, SMALL), lambda: o.sp.kron(a, small, "coo")
    yield "vstack", lambda: sparsa.vstack([A, A]), lambda: o.sp.vstack([a, a])
    yield "hstack", lambda: sparsa.hstack([A, A]), lambda: o.sp.hstack([a, a])
    values, row, col = o.triplets
    plan = sparsa.plan_assembly(row, col, a.shape, a.dtype, device)
    yield (
        "assemble",
        lambda: plan.assemble(values),
        lambda: o.make("coo", (values, (row, col)), a.shape).tocsr(),
    )
