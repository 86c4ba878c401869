"""The toolbox and the partial products against SciPy, on each real matrix in SPARSA_DATA."""

import os
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse as sp

import sparsa

ROOT = Path(__file__).parents[2]
FOLDER = Path(os.environ.get("SPARSA_DATA", ROOT.parent / "shared")) / "matrices"
ABSENT = pytest.param(None, marks=pytest.mark.skip(reason=f"{FOLDER} is absent; set SPARSA_DATA"))
FILES = [pytest.param(path, id=path.name) for path in sorted(FOLDER.glob("*.mtx.xz"))]


@pytest.fixture(scope="module", params=FILES or [ABSENT])
def a(request, sweep):
    return sweep.operands.load(request.param)


def ones_like(a):
    return sp.csr_array((np.ones(a.nnz), a.indices, a.indptr), a.shape)


def assert_close(actual, expected, bound):
    assert (abs(actual.to_scipy() - expected) - 1e-12 * bound).max() <= 0


def test_the_toolbox(sweep, a, device, tmp_path):
    operands = sweep.operands.Operands(a, device, tmp_path, "SciPy")
    for group in ("entrywise", "reductions", "selections", "compositions"):
        assert list(sweep.first_runs(operands, getattr(sweep.operations, group)))


def test_parts_of_a_product(a, device):
    left, right = a[:: a.shape[0] // 500 + 1], a.T.tocsr()
    x, y = sparsa.from_scipy(left, device), sparsa.from_scipy(right, device)
    whole, bound = left @ right, abs(left) @ abs(right)
    pattern = ones_like(ones_like(left) @ ones_like(right))
    mask = ones_like(sp.csr_array(sp.triu(pattern, 40) + sp.eye_array(*pattern.shape)))

    within = sparsa.masked_product(x, y, sparsa.from_scipy(mask, device))
    outside = sparsa.masked_product(x, y, sparsa.from_scipy(mask, device), outside=True)
    assert within.nnz == pattern.multiply(mask).nnz == pattern.nnz - outside.nnz
    assert_close(within, whole.multiply(mask), bound)
    assert_close(outside, whole - whole.multiply(mask), bound)

    best = sparsa.top_k_product(x, y, 5, 0.0)
    assert_close(best, whole.multiply(ones_like(best.to_scipy())), bound)
    score = abs if a.dtype.kind == "c" else np.asarray
    rows = (np.split(score(c.data), c.indptr[1:-1]) for c in (best.to_scipy(), whole))
    for ours, theirs, scale in zip(*rows, bound.max(1).toarray().ravel(), strict=True):
        # SciPy stores no zeros, and rounding may break a tie either way.
        largest = [np.sort(np.r_[np.zeros(5), scores])[-5:] for scores in (ours, theirs)]
        np.testing.assert_allclose(*largest, rtol=0, atol=1e-12 * scale)


def test_samples_of_a_dense_product(a, device):
    rng = np.random.default_rng(1)
    x, y = (rng.random((size, 5)) for size in a.shape)
    mask = sparsa.from_scipy(a, device)
    samples = sparsa.sampled_product(sparsa.asarray(x, device), sparsa.asarray(y, device).T, mask)
    rows, cols = a.tocoo().coords
    np.testing.assert_allclose(samples.to_scipy().data, np.einsum("ij,ij->i", x[rows], y[cols]))
