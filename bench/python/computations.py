"""The cases of the sweep that multiply and solve."""

# ruff: noqa: B023

import numpy as np
from operands import Operands
from operations import Cases

import sparsa


def dense_products(o: Operands) -> Cases:
    a, A, size = o.a, o.A, o.a.shape[0]
    x, out, wide = o.dense(size), o.dense(size), o.dense(size, 16)
    single, tall = x.astype("float32"), o.xp.asfortranarray(wide)
    yield "A @ x", lambda: A @ x, lambda: a @ x
    yield "A @ x, mixed types", lambda: A @ single, lambda: a @ single
    yield "A.T @ x", lambda: A.T @ x, lambda: a.T @ x
    yield "x @ A", lambda: x @ A, lambda: x @ a
    yield "matmul, out", lambda: sparsa.matmul(A, x, out, alpha=2), lambda: 2 * (a @ x)
    yield "A @ X", lambda: A @ wide, lambda: a @ wide
    yield "A @ X, by columns", lambda: A @ tall, lambda: a @ tall
    yield "X @ A", lambda: wide.T @ A, lambda: wide.T @ a
    coo, COO, BSR, P = a.tocoo(), A.tocoo(), A.tobsr((2, 2)), sparsa.prepare(A)
    blocks = BSR.to_cupy() if o.is_cupy else BSR.to_scipy()
    yield "A @ x, of coo", lambda: COO @ x, lambda: coo @ x
    yield "A @ x, of bsr", lambda: BSR @ x, lambda: blocks @ x
    yield "A @ x, prepared", lambda: P @ x, lambda: a @ x
    yield "prepare", lambda: sparsa.prepare(A)
    yield "refresh", lambda: P.refresh(A)
    row, col, thin = coo.row, coo.col, o.dense(size, 4)
    yield (
        "sampled_product",
        lambda: sparsa.sampled_product(thin, thin.T, A),
        lambda: o.with_values(o.xp.einsum("ij,ij->i", thin[row], thin[col])),
    )


def sparse_products(o: Operands) -> Cases:
    a, A = o.a, o.A
    top, TOP = o.both(o.part(8))
    pairs = np.arange(a.shape[0], dtype=np.int32) // 2
    p, P = o.both(sparsa.eye(a.shape[0] // 2, device="cpu")[pairs].to_scipy())
    plan, galerkin = sparsa.plan_product(TOP, A), sparsa.plan_galerkin(A, P)
    C, BSR, mask = TOP @ A, A.tobsr((2, 2)), o.both(o.part(8).sign())[0]
    yield "A @ B", lambda: TOP @ A, lambda: top @ a
    yield "A.T @ B.T", lambda: A.T @ TOP.T, lambda: (top @ a).T
    PS = P.tobsr((2, 1))
    yield "A @ B, of bsr", lambda: BSR @ PS, lambda: a @ p
    yield "galerkin_product", lambda: sparsa.galerkin_product(A, P), lambda: p.T @ (a @ p)
    yield "product_nnz", lambda: sparsa.product_nnz(TOP, A), lambda: (top @ a).nnz
    yield "plan_product", lambda: sparsa.plan_product(TOP, A)
    yield "Plan.multiply", lambda: plan.multiply(TOP, A, C), lambda: top @ a
    yield "plan_galerkin", lambda: sparsa.plan_galerkin(A, P)
    yield "Plan.multiply, Galerkin", lambda: galerkin.multiply(A, P), lambda: p.T @ (a @ p)
    yield (
        "masked_product",
        lambda: sparsa.masked_product(TOP, A, TOP),
        lambda: (top @ a).multiply(mask),
    )
    yield "top_k_product", lambda: sparsa.top_k_product(TOP, A, 5)


def solvers(o: Operands) -> Cases:
    (a, A), b = o.both(o.definite), o.dense(o.a.shape[0])
    for name in ("cg", "gmres", "bicgstab"):
        ours = getattr(sparsa, name)
        yield name, lambda: ours(A, b, rtol=1e-9).x, lambda: getattr(o.la, name)(a, b, rtol=1e-9)[0]
    yield (
        "cg, of a function",
        lambda: sparsa.cg(A.dot, b, rtol=1e-9).x,
        lambda: o.la.cg(a, b, rtol=1e-9)[0],
    )
    peer = o.la.lsmr if o.is_cupy else o.la.lsqr  # CuPy's lsqr is a direct solver.
    yield "lsqr", lambda: sparsa.lsqr(A, b, rtol=1e-8).x, lambda: peer(a, b, atol=0, btol=1e-8)[0]
    yield (
        "eigsh",
        lambda: sparsa.eigsh(A, 3, rtol=1e-8, like=b).values,
        lambda: o.la.eigsh(a, 3, which="LA", tol=1e-8)[0],
    )
    yield "jacobi", lambda: sparsa.jacobi(A), lambda: o.sp.diags(1 / a.diagonal(), format="csr")
    yield "block_jacobi", lambda: sparsa.block_jacobi(A, 2)
