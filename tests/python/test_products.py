"""Products, sums and plans."""

import pickle

import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st
from inputs import VALUE_TYPES, arrays, assert_same, elements, matrices, pair, sizes

import sparsa

any_types = st.sampled_from([*VALUE_TYPES, "float16", "bool", "int8", "int32", "int64", ">f8"])


@given(st.data())
def test_sparse_times_sparse(device, data):
    A, a = data.draw(matrices(device))
    B, b = data.draw(matrices(device, rows=a.shape[1]))
    assert_same(A @ B, a @ b)
    assert_same(A @ sp.csc_array(b), a @ b)
    assert_same(sp.coo_array(a) @ B, a @ b)
    assert sparsa.product_nnz(A, B) == (A.tocsr() @ B.tocsr()).nnz
    assert_same(sparsa.galerkin_product(A.H @ A, B), b.T.conj() @ a.T.conj() @ a @ b)


def test_cancellations_stay_until_pruned(device):
    C = sparsa.from_dense([[1, 1], [0, 1]], device) @ sparsa.from_dense([[1, 2], [-1, 3]], device)
    assert (C.nnz, sparsa.prune(C).nnz) == (4, 3)


@given(st.data())
def test_sparse_times_dense(device, data):
    A, a = data.draw(matrices(device))
    width = data.draw(st.just(()) | st.tuples(sizes))
    x = data.draw(arrays((a.shape[1], *width), any_types))
    w = data.draw(arrays((*width, a.shape[0]), any_types))
    assert type(A @ x) is type(w @ A) is np.ndarray
    assert_same(A @ x, a @ x)
    assert_same(w @ A, w @ a)


@given(st.data())
def test_out(device, data):
    A, a = data.draw(matrices(device))
    x = data.draw(arrays((a.shape[1], 3), st.just(a.dtype)))
    y = data.draw(arrays((a.shape[0], 3), st.just(a.dtype)))
    expected = 2 * a @ x - 3 * y
    assert sparsa.matmul(A, x, y, alpha=2, beta=-3) is y
    assert_same(y, expected)
    y[:] = np.nan
    sparsa.matmul(x.T, A.T, out=y.T)
    assert_same(y, a @ x)


def test_out_may_be_the_operand(device):
    A, a = pair((9, 9), device)
    x = elements((9,))
    for y in (x.copy(), sparsa.asarray(x.copy(), device)):
        sparsa.matmul(A, y, out=y)
        assert_same(y, a @ x)
    assert sparsa.matmul(A, A, out=A, alpha=2, beta=1) is A
    assert_same(A, 2 * a @ a + a)


def test_a_product_on_another_device(device):
    A, a = pair((9, 9), "cpu")
    C = sparsa.matmul(A, A, alpha=1j, device=device)
    assert C.device == "cpu"
    assert_same(C, 1j * a @ a)
    assert_same(sparsa.matmul(A, a, device=device), a @ a)


def test_odd_dense_operands(device):
    A, a = pair((4, 3), device)
    x = elements((3,))
    misaligned = np.frombuffer(b"\0" + x.tobytes(), offset=1)
    field = np.rec.fromarrays([x + 0j, x])["f0"]
    for operand in (list(x), tuple(x), misaligned, field, np.broadcast_to(2.0, (3, 5))):
        assert_same(A @ operand, a @ operand)


@given(st.data())
def test_sums_and_elementwise_products(device, data):
    A, a = data.draw(matrices(device))
    B, b = data.draw(matrices(device, *a.shape))
    for other in (B, sp.csr_array(b), b):
        assert_same(A + other, a + b)
        assert_same(A - other, a - b)
        assert_same(A * other, a * b)
    assert_same(b - A, b - a)
    assert_same(sum([A, B]), a + b)
    for shape in ((a.shape[1],), (1, a.shape[1]), (a.shape[0], 1)):
        x = data.draw(arrays(shape))
        assert_same(x * A, x * a)


@given(st.data(), st.sampled_from([2, -0.5, 2j, np.float64(4), np.float32(2), True]))
def test_numbers_promote_as_in_numpy(device, data, number):
    A, a = data.draw(matrices(device))
    assert_same(number * A, number * a)
    assert_same(A / number, a / number)
    assert_same(-A, -a)
    A *= number
    assert_same(A, a * number)


@given(st.data())
def test_prepared(device, data):
    A, a = data.draw(matrices(device))
    P = sparsa.prepare(A)
    x, w = (data.draw(arrays((size,), st.just(a.dtype))) for size in a.shape[::-1])
    assert_same(P @ x, a @ x)
    assert_same(P.H @ w, a.T.conj() @ w)
    assert_same((2 * P) @ x, 2 * a @ x)
    assert_same(P @ A.T, a @ a.T)
    A *= 3
    assert_same(P, a)
    P.H.refresh(A.H)
    assert_same(P @ x, 3 * a @ x)
    assert_same(w @ P, 3 * w @ a)
    restored = pickle.loads(pickle.dumps(P))
    assert (type(restored), restored.nbytes > 0) == (sparsa.Prepared, True)
    assert_same(restored, 3 * a)


def test_a_prepared_matrix_changes_only_by_refresh(device):
    P = sparsa.prepare(pair((5, 5), device)[0])
    with pytest.raises(ValueError, match="read-only"):
        P.data = 0
    with pytest.raises(ValueError, match="another pattern"):
        P.refresh(sparsa.eye(5, device=device))


def test_plans(device):
    A, a = pair((12, 12), device, "complex128")
    P, p = pair((12, 6), device)
    for B in (A, A.H.tocsr().H, A.tobsr((2, 2))):
        Q = P.tobsr((2, 3)) if B.format == "bsr" else P
        product, galerkin = sparsa.plan_product(B, Q), sparsa.plan_galerkin(B, Q)
        C, G = product.multiply(B, Q), galerkin.multiply(B, Q)
        assert (product.shape, product.nnz) == (C.shape, C.nnz)
        assert product.nbytes > 0
        assert_same(C, a @ p)
        view = C.T
        assert product.multiply(3 * B, Q, out=C) is C
        assert_same(view, 3 * (a @ p).T)
        assert_same(galerkin.multiply(2 * B, Q, out=G), 2 * p.T @ a @ p)


def test_a_plan_refuses_other_patterns(device):
    A, _ = pair((9, 9), device)
    plan = sparsa.plan_product(A, A)
    with pytest.raises(ValueError, match="another pattern"):
        plan.multiply(A.T.tocsr(), A)
    for out in (A.copy(), (A @ A).tocsc()):
        with pytest.raises(ValueError, match="plan"):
            plan.multiply(A, A, out)
    with pytest.raises(TypeError, match="cannot hold complex128"):
        plan.multiply(1j * A, A)


def test_indices_widen_by_themselves(device):
    row = sparsa.from_csr([3], [99_999], [0, 1], (1, 100_000), device)
    assert row.index_dtype == np.int32
    square = sparsa.kron(row, row)
    assert (square.index_dtype, square[0, -1], square.shape) == (np.int64, 9, (1, 10**10))

    # 2.5 billion entries get past the index type, as far as asking for their memory.
    column = sparsa.from_dense(np.ones((50_000, 1), np.float32), device)
    if "emulated" not in device.model:
        device.set_memory_limit(device.memory_in_use + 2**30)
        try:
            with pytest.raises(MemoryError, match="out of memory"):
                column @ column.T
        finally:
            device.set_memory_limit(None)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda A: A @ A, ValueError, "3 x 2 matrix by a 3 x 2"),
        (lambda A: A @ np.ones(3), ValueError, r"\(3, 2\) by shape \(3,\)"),
        (lambda A: np.ones(2) @ A, ValueError, r"\(2,\) by shape \(3, 2\)"),
        (lambda A: A @ np.ones((2, 2, 2)), ValueError, "cannot multiply"),
        (lambda A: A @ np.array(["a", "b"]), TypeError, "expected numbers"),
        (lambda A: A @ 2, TypeError, "unsupported operand"),
        (lambda A: A @ "text", TypeError, "unsupported operand"),
        (lambda A: A + 1, TypeError, "would fill"),
        (lambda A: A + A.T, ValueError, "2 x 3"),
        (lambda A: A * np.ones(3), ValueError, "element by element"),
        (lambda A: sparsa.matmul(A, np.ones(2), np.ones(2)), ValueError, "out has"),
        (lambda A: sparsa.matmul(A, np.ones(2), np.ones(3, "f4")), TypeError, "out is float32"),
        (lambda A: sparsa.matmul(A, np.ones(2), [0, 0, 0]), TypeError, "not list"),
        (lambda A: sparsa.matmul(A, np.ones(2), np.broadcast_to(1.0, 3)), ValueError, "read-only"),
        (lambda A: sparsa.matmul(A, np.ones(2), beta=1), ValueError, "not given"),
        (lambda A: sparsa.matmul(A, A.T, np.ones((3, 3))), TypeError, "has to be a Matrix"),
        (lambda A: sparsa.matmul(np.eye(2), np.eye(2)), TypeError, "has to be a sparse"),
    ],
)
def test_refusals(device, call, error, message):
    with pytest.raises(error, match=message):
        call(pair((3, 2), device)[0])
