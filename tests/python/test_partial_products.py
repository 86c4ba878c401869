"""Masked, top-k and sampled products, against the whole product."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from inputs import arrays, assert_same, matrices, pair, sizes

import sparsa


def stored(A):
    """Where a matrix has entries, stored zeros included."""
    pattern = A.tocsr().to_scipy()
    pattern.data[:] = 1
    return pattern.toarray() != 0


@given(st.data())
def test_masked(device, data):
    A, a = data.draw(matrices(device))
    B, b = data.draw(matrices(device, rows=a.shape[1]))
    M, _ = data.draw(matrices(device, a.shape[0], b.shape[1]))
    assert_same(sparsa.masked_product(A, B, M), a @ b * stored(M))
    assert_same(sparsa.masked_product(A, B, M.to_scipy(), outside=True), a @ b * ~stored(M))


@given(st.data(), st.integers(0, 4))
def test_top_k(device, data, k):
    reals = st.sampled_from(["float32", "float64"])
    A, a = data.draw(matrices(device, dtypes=reals))
    B, b = data.draw(matrices(device, rows=a.shape[1], dtypes=reals))
    c = a @ b
    rank = np.argsort(np.argsort(-c, kind="stable"))
    assert_same(sparsa.top_k_product(A, B, k, threshold=2), c * ((rank < k) & (c >= 2)))


@given(st.data(), sizes)
def test_sampled(device, data, depth):
    M, m = data.draw(matrices(device))
    x, y = data.draw(arrays((m.shape[0], depth))), data.draw(arrays((depth, m.shape[1])))
    assert_same(sparsa.sampled_product(x, y, M), x @ y * stored(M))
    assert_same(M, m)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda A: sparsa.masked_product(A, A.T, A), "the mask is 3 x 2"),
        (lambda A: sparsa.top_k_product(A, A.T, -1), "-1 entries"),
        (lambda A: sparsa.sampled_product(np.ones(3), np.ones(2), A), "two matrices"),
        (lambda A: sparsa.sampled_product(np.eye(3), np.eye(3), A), "the mask is 3 x 2"),
    ],
)
def test_refusals(device, call, message):
    with pytest.raises(ValueError, match=message):
        call(pair((3, 2), device)[0])
