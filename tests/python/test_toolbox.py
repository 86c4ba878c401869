"""Indexing, reductions and the rest of the toolbox."""

import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st
from inputs import arrays, assert_same, elements, generators, matrices, pair, sizes

import sparsa

offsets = st.integers(-8, 8)


def keys(size):
    masks = st.lists(st.booleans(), min_size=size, max_size=size).map(lambda m: np.array(m, bool))
    numbers = st.lists(st.integers(-size, size - 1), max_size=8) if size else st.just([])
    return st.slices(size) | masks | numbers


@given(st.data())
def test_indexing(device, data):
    A, a = data.draw(matrices(device))
    rows, cols = (data.draw(keys(size)) for size in a.shape)
    assert_same(A[rows], a[rows])
    assert_same(A[:, cols], a[:, cols])
    both = (rows, cols) if slice in (type(rows), type(cols)) else np.ix_(rows, cols)
    assert_same(A[both], a[both])
    if a.size:
        i, j = (data.draw(st.integers(-size, size - 1)) for size in a.shape)
        assert_same(A[i, j], a[i, j])
        assert_same(A[np.int32(i)], a[[i]])


@pytest.mark.parametrize(
    "key", [3, -4, [0, 3], [2**32], (0, 2), (0, 0, 0), [True], ([0, 1], [0, 1]), [[0]]]
)
def test_indices_that_do_not_fit(device, key):
    with pytest.raises(IndexError):
        pair((3, 2), device)[0][key]


@given(st.data(), offsets)
def test_reductions(device, data, k):
    A, a = data.draw(matrices(device))
    assert_same(A.diagonal(k), a.diagonal(k))
    assert_same(A.trace(k), a.trace(k))
    for axis in (None, 0, 1, -1):
        assert_same(A.sum(axis), a.sum(axis))
    if a.size == 0:
        return
    np.testing.assert_allclose(A.mean(0), a.mean(0), rtol=1e-6)
    for order, axis in [(None, None), (1, None), (np.inf, None), (None, 0), (1, 1), (np.inf, 0)]:
        expected = np.linalg.norm(a, order, axis)
        np.testing.assert_allclose(sparsa.norm(A, order, axis), expected, rtol=1e-5)


@given(st.data(), offsets, generators)
def test_parts(device, data, k, rng):
    A, a = data.draw(matrices(device))
    assert_same(sparsa.tril(A, k), np.tril(a, k))
    assert_same(sparsa.triu(A, k), np.triu(a, k))
    assert_same(sparsa.prune(A, 2.5), a * (abs(a) > 2.5))
    rows, cols = map(rng.permutation, a.shape)
    assert_same(sparsa.permute(A, rows, cols), a[rows][:, cols])


@given(st.data(), sizes, offsets)
def test_composition(device, data, size, k):
    A, a = data.draw(matrices(device))
    B, b = data.draw(matrices(device, rows=3, cols=a.shape[1]))
    assert_same(sparsa.kron(A, B), np.kron(a, b))
    assert_same(sparsa.vstack([A, B, sp.csr_array(a)]), np.vstack([a, b, a]))
    assert_same(sparsa.hstack([A.T, B.T]), np.hstack([a.T, b.T]))
    assert_same(sparsa.eye(size, dtype=a.dtype, device=device), np.eye(size, dtype=a.dtype))
    x = data.draw(arrays((size,)))
    assert_same(sparsa.diags(x, k, device=device), np.diag(x, k))


@given(sizes, sizes, st.lists(offsets, min_size=1, max_size=5, unique=True))
def test_diagonals(device, rows, cols, places):
    assert_same(sparsa.eye(rows, cols, places[0], device=device), np.eye(rows, cols, places[0]))
    expected, diagonals = np.zeros((rows, cols)), []
    for k in places:
        i, j = np.eye(rows, cols, k).nonzero()
        diagonals.append([k + 0.5, elements(i.shape), elements((50,))][k % 3])
        expected[i, j] = np.resize(diagonals[-1], len(i))
    A = sparsa.diags(diagonals, places, (rows, cols), "csc", device=device)
    assert (A.format, A.device) == ("csc", device)
    assert_same(A, expected)


def test_assembly(device):
    row, col = np.random.default_rng(3).integers(0, 7, (2, 100))
    plan = sparsa.plan_assembly(row, col, (7, 8), device=device)
    values = elements((100,))
    expected = sp.coo_array((values, (row, col)), (7, 8)).toarray()
    A = plan.assemble(values)
    assert (plan.shape, plan.nnz) == (A.shape, A.nnz)
    assert_same(A, expected)
    view = A.T
    assert plan.assemble(2 * values.astype(int), out=A) is A
    assert_same(view, 2 * expected.T)
    with pytest.raises(ValueError, match="another pattern"):
        plan.assemble(values, out=sparsa.triu(A))
    with pytest.raises(ValueError, match="99 values"):
        plan.assemble(values[1:])


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda A: A.sum(2), ValueError, "axis"),
        (lambda A: A[1.5], TypeError, "not float"),
        (lambda A: sparsa.norm(A, 2), ValueError, "no norm"),
        (lambda A: sparsa.permute(A, [0, 0, 1], [0, 1]), ValueError, "permutation"),
        (lambda A: sparsa.permute(A, [0, 1, 2**32 + 2], [0, 1]), ValueError, "4294967298"),
        (lambda A: sparsa.vstack([A, A.T]), ValueError, "2 x 3"),
        (lambda A: sparsa.diags([1, 2], [0, 0], (3, 3)), ValueError, "different offsets"),
        (lambda A: sparsa.diags([1, 2], 0, (3, 3)), ValueError, "3 elements, not 2"),
        (lambda A: sparsa.eye(2, -1), ValueError, "negative"),
        (lambda A: sparsa.vstack([]), ValueError, "no matrix"),
        (lambda A: sparsa.kron(A, np.eye(2)), TypeError, "sparse matrix, not ndarray"),
    ],
)
def test_refusals(device, call, error, message):
    with pytest.raises(error, match=message):
        call(pair((3, 2), device)[0])
