"""Making matrices, looking at them, and converting them."""

import copy
import gc
import pickle

import numpy as np
import pytest
import scipy.sparse as sp
import scipy.sparse.linalg as sla
from hypothesis import given
from hypothesis import strategies as st
from inputs import (
    assert_same,
    elements,
    generators,
    laplacian,
    matrices,
    pair,
    sizes,
    sparse_elements,
)

import sparsa


@pytest.mark.parametrize("kind", ["array", "matrix"])
@pytest.mark.parametrize("format", ["csr", "csc", "coo", "bsr", "dia", "dok", "lil"])
def test_every_scipy_format(device, format, kind):
    a = sparse_elements((6, 4), "complex128")
    options = {"blocksize": (3, 2)} if format == "bsr" else {}
    A = sparsa.from_scipy(getattr(sp, f"{format}_{kind}")(a, **options), device)
    assert A.format == (format if format in ("csc", "bsr") else "csr")
    assert (A.shape, A.dtype, A.ndim, A.device) == ((6, 4), np.complex128, 2, device)
    assert A.to_scipy().format == A.format
    assert_same(A, a)


@pytest.mark.parametrize(
    ("given_type", "taken_type"),
    [("bool", "f8"), ("i1", "f8"), ("u8", "f8"), ("i8", "f8"), ("f4", "f4"), ("c8", "c8")],
)
def test_integers_and_booleans_become_floating_point(device, given_type, taken_type):
    a = sp.coo_array((np.ones(3, given_type), ([0, 0, 1], [1, 1, 0])))
    assert_same(sparsa.from_scipy(a, device), a.toarray().astype(taken_type))


@given(st.sampled_from(["csr", "csc", "bsr"]), sizes, generators)
def test_disorder_is_put_right_in_a_copy(device, format, size, rng):
    block = (2, 3) if format == "bsr" else ()
    indptr = np.cumsum([0, *rng.integers(0, 6, size)])
    indices = rng.integers(0, 4, indptr[-1])
    shape = {"csr": (size, 4), "csc": (4, size), "bsr": (2 * size, 12)}[format]
    data = elements((len(indices), *block), rng=rng)
    a = getattr(sp, format + "_array")((data, indices, indptr), shape)
    before = a.copy()

    A = sparsa.from_scipy(a, device)

    for name in ("data", "indices", "indptr"):
        assert_same(getattr(a, name), getattr(before, name))
    before.sum_duplicates()
    assert_same(A.data, before.data.ravel())
    assert np.array_equal(A.indices, before.indices)
    assert np.array_equal(A.indptr, before.indptr)


def test_arrays_are_taken_in_where_they_are(device):
    A, a = pair((9, 7), device)
    wide, cpu = A.tocoo().astype(float, "int64"), sparsa.Device("cpu")
    cpu.set_memory_limit(cpu.memory_in_use if device.is_gpu else None)
    try:
        B = sparsa.from_csr(A.data, A.indices, A.indptr, A.shape)
        C = sparsa.from_coo(wide.data, wide.row, wide.col, A.shape).tocsr()
    finally:
        cpu.set_memory_limit(None)
    assert B.device == C.device == device
    assert_same(B + C, 2 * a)


def test_a_matrix_does_not_follow_its_source(device):
    a = laplacian(3)
    A = sparsa.from_scipy(a, device)
    a.data[:] = 0
    A.to_scipy().data[:] = 0
    assert_same(A, laplacian(3).toarray())


def test_arrays_with_room_to_spare(device):
    a = sp.csr_array(np.eye(3))
    a.indptr[-1] = 2
    assert_same(sparsa.from_scipy(a, device), np.diag([1.0, 1, 0]))


def test_indices_are_as_narrow_as_the_shape_allows(device):
    wide = np.array([0, 1], np.int64)
    assert sparsa.from_csr([5], wide[1:], wide, (1, 2), device).index_dtype == np.int32
    A = sparsa.from_csr([5], [2**40], wide.astype(np.int32), (1, 2**41), device)
    assert (A.index_dtype, A[0, 2**40]) == (np.int64, 5)
    with pytest.raises(ValueError, match="needs int64"):
        A.astype(float, np.int32)


@pytest.mark.parametrize(
    ("indices", "indptr", "error", "message"),
    [
        ([0, 2], [0, 1, 2], ValueError, "column index 2"),
        ([0, -1], [0, 1, 2], ValueError, "column index -1"),
        ([0, 2**32], [0, 1, 2], ValueError, "column index 4294967296"),
        ([0, 1], [0, 3, 2], ValueError, "offsets must rise"),
        ([0, 1], [0, 2], ValueError, "2 offsets, but 3"),
        ([0], [0, 1, 1], ValueError, "2 values, but 1"),
        ([0.0, 1.0], [0, 1, 2], TypeError, "indices has to hold integers"),
        ([[0, 1]], [0, 1, 2], ValueError, "indices has to be a vector"),
    ],
)
def test_malformed_arrays(device, indices, indptr, error, message):
    with pytest.raises(error, match=message):
        sparsa.from_csr([1, 2], indices, indptr, (2, 2), device)


def test_triplets_keep_their_order_and_add(device):
    A = sparsa.from_coo([1, 2, 3, 4], [1, 0, 1, 0], [1, 1, 1, 0], (2, 2), device)
    assert np.array_equal([A.row, A.col], [[1, 0, 1, 0], [1, 1, 1, 0]])
    assert_same(A.tocsr().data, [4.0, 2, 4])
    assert not hasattr(A, "indptr")


@given(st.data())
def test_conversions(device, data):
    A, a = data.draw(matrices(device))
    for converted in (A.tocsr(), A.tocsc(), A.tocoo(), A.tobsr(), A.copy(), A.to("cpu")):
        assert_same(converted, a)
    assert_same(A.T, a.T)
    assert_same(A.H, a.T.conj())
    assert_same(A.conj(), a.conj())
    assert_same(A.real, a.real)
    assert_same(A.imag, a.imag)
    assert_same(A.astype("complex128"), a.astype("complex128"))
    np.testing.assert_allclose(abs(A).toarray(), abs(a), rtol=1e-6, strict=True)
    assert_same(sparsa.from_dense(a, device), a)
    out = np.full(a.shape, np.nan, a.dtype, order="F")
    assert A.toarray(out=out) is out
    assert_same(out, a)


@given(st.data())
def test_pickling(device, data):
    A, a = data.draw(matrices(device))
    for B in (pickle.loads(pickle.dumps(A)), copy.deepcopy(A)):
        assert repr(B) == repr(A)
        assert B.index_dtype == A.index_dtype
        assert_same(B, a)


def test_special_values_survive(device):
    values = np.array([complex(np.inf, 1), complex(2, np.nan), complex(-0.0, 5e-324)])
    A = sparsa.from_csr(values, [0, 1, 2], [0, 3], (1, 3), device)
    for B in (A, pickle.loads(pickle.dumps(A)), A.conj().conj()):
        assert B.to_scipy().data.tobytes() == values.tobytes()


def test_values_are_writable_and_the_pattern_is_not(device):
    A, a = pair((5, 4), device, "complex128")
    view = A.H
    A.data *= 4
    A.data[:] /= 2
    assert_same(view, 2 * a.T.conj())
    A.data = np.ones(A.nnz)
    assert_same(A.real, (a != 0) * 1.0)
    for locked in (A.indices, A.indptr, view.data):
        with pytest.raises((ValueError, TypeError), match="read-only|int32"):
            locked[:] = 0
    with pytest.raises(ValueError, match="shape"):
        A.data = np.ones(A.nnz + 1)


def test_views_keep_the_matrix_alive(device):
    gc.collect()
    before = device.memory_in_use
    A, a = pair((50, 40), device)
    transposed, data = A.T, A.data
    del A
    assert_same(transposed, a.T)
    del transposed
    assert device.memory_in_use > before
    assert_same(data, a[a != 0])
    del data
    assert device.memory_in_use == before


def test_as_scipy_linear_operator(device):
    A, a = pair((7, 5), device, "complex128")
    operator = sla.aslinearoperator(A)
    assert_same(operator @ elements((5,)), a @ elements((5,)))
    assert_same(operator.H @ elements((7, 2)), a.T.conj() @ elements((7, 2)))
    x, info = sla.cg(sparsa.from_scipy(laplacian(5), device), np.ones(25), rtol=1e-10)
    assert info == 0
    np.testing.assert_allclose(laplacian(5) @ x, 1)


@given(st.data())
def test_habits_from_scipy(device, data):
    A, a = data.draw(matrices(device))
    assert (A.size, A.count_nonzero()) == (A.nnz, np.count_nonzero(a))
    assert_same(np.array(A.nonzero(), int), np.array(a.nonzero()))
    assert_same(A.todense(order="F"), a)
    assert A.toarray("F").flags.f_contiguous
    assert A.has_sorted_indices == (A.format != "coo")
    assert A.astype(A.dtype, copy=False) is A
    for format in ("csr", "csc", "coo", "bsr"):
        B = A.asformat(format)
        assert (B.format, B.asformat(format) is B) == (format, True)
        C = getattr(B, "to" + format)(copy=True)
        C *= 0
        assert_same(B, a)
    assert_same(np.sum(A), a.sum())
    assert_same(A.sum(0, "complex128"), a.sum(0, "complex128"))
    if a.size:
        out = np.empty(a.shape[0], a.dtype)
        assert np.mean(A, 1, out=out) is out
        np.testing.assert_allclose(out, a.mean(1), rtol=1e-6)


@given(st.data(), st.integers(1, 5))
def test_powers_and_quotients(device, data, exponent):
    A, a = data.draw(matrices(device))
    assert_same(A**exponent, np.prod([a] * exponent, 0))
    rows, cols = a.shape
    for shape in [(cols,), (1, cols), (rows, 1), (rows, cols)]:
        x = 2 ** elements(shape, "float32")
        assert_same(A / x, a / x)


def test_a_dense_factor_keeps_the_pattern(device):
    A, a = pair((6, 5), device)
    x = np.where(a == 0, np.nan, elements((6, 5)))
    assert (A * x).nnz == A.nnz
    assert_same(A * x, a * elements((6, 5)))


def test_csc_is_not_converted(device):
    A, a = pair((6, 6), device, "complex128")
    B, b, x = A.H, a.T.conj(), elements((6,))
    for found, expected in [
        (B - A.T, b - a.T),
        (B * A.T, b * a.T),
        (B @ A.T, b @ a.T),
        (B * x, b * x),
        (B[1:, [4, 0]], b[1:, [4, 0]]),
        (sparsa.triu(B, 1), np.triu(b, 1)),
        (sparsa.prune(B, 2), b * (abs(b) > 2)),
        (sparsa.hstack([B, A.T]), np.hstack([b, a.T])),
    ]:
        assert found.format == "csc"
        assert_same(found, expected)


def test_repr():
    A = sparsa.from_scipy(laplacian(20), "cpu")
    assert repr(A) == (
        "<sparsa.Matrix of shape (400, 400), float64, csr, with 1,920 stored values, on cpu>"
    )
    assert "in 2 x 4 blocks" in repr(A.tobsr((2, 4)))


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: sparsa.from_scipy(np.eye(2)), TypeError, "scipy.sparse, not ndarray"),
        (lambda: sparsa.from_scipy(sp.coo_array([1, 0])), ValueError, "two dimensions"),
        (lambda: sparsa.from_scipy(sp.eye_array(2, dtype=np.longdouble)), TypeError, "float128"),
        (lambda: sparsa.from_scipy(sp.eye_array(2), dtype=int), TypeError, "not int64"),
        (lambda: sparsa.from_scipy(1j * sp.eye_array(2), dtype=float), TypeError, "real numbers"),
        (lambda: sparsa.from_dense(np.ones(3)), ValueError, "two dimensions"),
        (lambda: sparsa.from_dense([["a"]]), TypeError, "array of numbers"),
        (lambda: sparsa.from_coo([], [], [], (-1, 2)), ValueError, "negative"),
        (lambda: sparsa.from_coo([], [], [], (2**70, 2)), ValueError, "too large"),
        (lambda: sparsa.eye(4).tobsr((3, 3)), ValueError, "3 x 3"),
        (lambda: sparsa.eye(4).tobsr((0, 1)), ValueError, "0 x 1"),
        (lambda: sparsa.eye(2).asformat("lil"), ValueError, "not 'lil'"),
        (lambda: sparsa.eye(2) == sparsa.eye(2), TypeError, "count_nonzero"),
        (lambda: sparsa.eye(2) != 0, TypeError, "count_nonzero"),
        (lambda: sparsa.eye(2) ** 0.5, ValueError, "whole positive"),
        (lambda: sparsa.eye(2).__setitem__((0, 1), 1), TypeError, "A.data"),
        (lambda: sparsa.eye(2).eliminate_zeros(), AttributeError, "sparsa.prune"),
        (lambda: sparsa.eye(2).absent, AttributeError, "no attribute 'absent'"),
        (lambda: sparsa.eye(2).row, AttributeError, "csr format has no row"),
        (lambda: sparsa.Matrix(sp.eye_array(2)), TypeError, "from_scipy"),
    ],
)
def test_refusals(call, error, message):
    with pytest.raises(error, match=message):
        call()
