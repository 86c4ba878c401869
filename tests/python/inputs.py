"""Test inputs. Their values are small integers, so that every result is exact in every type."""

import numpy as np
import scipy.sparse as sp
from hypothesis import strategies as st

import sparsa

VALUE_TYPES = ["float32", "float64", "complex64", "complex128"]

sizes = st.sampled_from([0, 1, 2, 3, 6, 12, 40])
value_types = st.sampled_from(VALUE_TYPES)
generators = st.integers(0, 2**32).map(np.random.default_rng)


def elements(shape, dtype="float64", rng=None):
    real, imaginary = (rng or np.random.default_rng(1)).integers(-4, 5, (2, *shape))
    return (real + 1j * imaginary if np.dtype(dtype).kind == "c" else real).astype(dtype)


def sparse_elements(shape, dtype="float64", rng=None, density=0.3):
    rng = rng or np.random.default_rng(2)
    return elements(shape, dtype, rng) * (rng.random(shape) < density)


def pair(shape, device, dtype="float64"):
    """A matrix, and its elements."""
    a = sparse_elements(shape, dtype)
    return sparsa.from_scipy(sp.csr_array(a), device), a


def laplacian(side):
    line = sp.diags_array([-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(side, side))
    return sp.kronsum(line, line).tocsr()


@st.composite
def arrays(draw, shape, dtypes=value_types):
    """With rows or columns first, with gaps, or backwards."""
    x = elements(shape, draw(dtypes), draw(generators))
    layout = draw(st.sampled_from(["C", "F", "gaps", "backwards"]))
    if layout == "gaps":
        return np.repeat(x, 2, axis=-1)[..., ::2]
    return x[::-1].copy()[::-1] if layout == "backwards" else np.asarray(x, order=layout)


@st.composite
def matrices(draw, device, rows=None, cols=None, dtypes=value_types):
    """A matrix of any format and index type, or a view of one, and its elements."""
    shape = [draw(sizes) if n is None else n for n in (rows, cols)]
    density = draw(st.sampled_from([0.3, 0.05, 1, 0]))
    a = sparse_elements(shape, draw(dtypes), draw(generators), density)
    view = draw(st.sampled_from(["", "T", "H"]))
    stored = {"": a, "T": a.T, "H": a.T.conj()}[view]
    A = sparsa.from_scipy(sp.csr_array(stored), device)
    A = A.astype(A.dtype, draw(st.sampled_from(["int32", "int64"])))
    format = draw(st.sampled_from(["csr", "csc", "coo", "bsr"]))
    if format == "bsr":
        A = A.tobsr([next(k for k in (3, 2, 1) if n % k == 0) for n in A.shape])
    else:
        A = getattr(A, "to" + format)()
    return (getattr(A, view) if view else A), a


def assert_same(found, expected):
    """In shape, type and elements; a matrix as both sparsa and SciPy see it."""
    if isinstance(found, sparsa.Matrix):
        np.testing.assert_array_equal(found.to_scipy().toarray(), expected, strict=True)
        found = found.toarray()
    np.testing.assert_array_equal(np.asarray(found), expected, strict=True)
