"""The arrays and sparse matrices of PyTorch, CuPy and JAX."""

import gc

import libraries
import numpy as np
import pytest
import scipy.sparse as sp
from inputs import VALUE_TYPES, assert_same, elements, laplacian, pair, sparse_elements

import sparsa

pytestmark = pytest.mark.filterwarnings("ignore:Sparse .* (beta|invariant)|Sparse invariant")

library = libraries.fixture("torch", "cupy", "jax")
mutable = libraries.fixture("torch", "cupy")
torch = libraries.fixture("torch")
cupy = libraries.fixture("cupy")


@pytest.mark.parametrize("dtype", [*VALUE_TYPES, "float16", "int32", "int8", "bool"])
def test_a_result_is_like_its_operand(library, device, dtype):
    A, a = pair((6, 5), device, "float32")
    for shape in [(5,), (5, 3), (5, 0)]:
        x = elements(shape, dtype)
        assert_same(library.numpy(A @ library.array(x)), a @ x)
        assert_same(library.numpy(library.array(x.T) @ A.T), x.T @ a.T)


def test_other_calls(library):
    A, a = pair((6, 6), library.device)
    x = elements((6, 6))
    X = library.array(x)
    assert_same(library.numpy(A.toarray(like=X)), a)
    assert_same(library.numpy(A.sum(0, like=X)), a.sum(0))
    assert_same(library.numpy(A + X), a + x)
    assert_same(A * X[0], a * x[0])
    assert_same(A * X, a * x)
    assert_same(A[library.array(np.array([4, -1]))], a[[4, -1]])
    assert_same(A[:, library.array(np.array([4, 0]))], a[:, [4, 0]])
    assert_same(A[library.array(x[0] > 0)], a[x[0] > 0])
    with pytest.raises(IndexError, match="index 6"):
        A[library.array(np.array([6]))]
    assert sparsa.from_dense(X).device == library.device
    row, col = a.nonzero()
    assert_same(sparsa.from_coo(*map(library.array, (a[row, col], row, col)), (6, 6)), a)


def test_solvers(library):
    a, b = laplacian(4), elements((16,))
    A = sparsa.from_scipy(a, library.device)
    for operator in (A, lambda x: A @ x):
        x = sparsa.cg(operator, library.array(b), M=lambda r: r / 4).x
        np.testing.assert_allclose(a @ library.numpy(x), b, atol=1e-6)
    w, v = sparsa.eigsh(A, 1, like=library.array(b))
    np.testing.assert_allclose(a @ library.numpy(v), w * library.numpy(v), atol=1e-7)


def test_memory_is_shared_and_outlives_its_owner(library):
    x = library.array(elements((1000, 64)))
    address = library.address(x)
    view = library.from_dlpack(sparsa.asarray(x))
    assert library.address(view) == address
    del x
    gc.collect()
    other = library.array(np.zeros((1000, 64)))
    assert library.address(other) != address
    assert_same(library.numpy(view), elements((1000, 64)))


def test_the_pattern_can_be_viewed(library):
    A, a = pair((6, 5), library.device)
    indices = sparsa.Array(A._core.inner)
    assert np.array_equal(library.numpy(library.from_dlpack(indices)), a.nonzero()[1])


def test_strides_and_outputs(mutable):
    A, a = pair((6, 5), mutable.device)
    x, y = elements((9, 10)), elements((12, 4))
    X, Y = mutable.array(x), mutable.array(y)
    assert_same(mutable.numpy(A @ X[::3, ::2].T), a @ x[::3, ::2].T)
    out = Y[::2, 1:]
    assert sparsa.matmul(A, X[:5, :3], out, beta=2) is out
    y[::2, 1:] = a @ x[:5, :3] + 2 * y[::2, 1:]
    assert_same(mutable.numpy(Y), y)
    mutable.from_dlpack(A.data)[:] *= 2
    assert_same(A, 2 * a)


def test_backward_strides(cupy):
    A, a = pair((6, 5), cupy.device)
    x, out = elements((5, 3)), cupy.array(np.zeros((6, 3)))
    sparsa.matmul(A, cupy.array(x)[::-1, ::-1], out[::-1])
    assert_same(cupy.numpy(out)[::-1], a @ x[::-1, ::-1])
    assert_same(sparsa.asarray(cupy.array(x)[::-1]), x[::-1])


def test_jax_arrays_are_not_written():
    jax = libraries.load("jax-cpu")
    x = jax.array(np.ones(2))
    with pytest.raises(TypeError, match="an output has to be"):
        sparsa.matmul(sparsa.eye(2), x, out=x)
    with pytest.raises(ValueError, match="read-only"):
        sparsa.asarray(x)[:] = 0


def test_lazy_tensors(torch):
    A, a = pair((6, 5), torch.device, "complex128")
    x = elements((5,), "complex128")
    X = torch.array(x)
    assert_same(torch.numpy(A @ X.conj()), a @ x.conj())
    assert_same(torch.numpy(A.real @ X.conj().imag), a.real @ -x.imag)
    assert_same(torch.numpy(A @ X.real.bfloat16()), a @ x.real)
    with pytest.raises(ValueError, match="conjugated"):
        sparsa.matmul(A[:5], X, out=X.conj())


def taken_without_the_host(take, a, device):
    cpu = sparsa.Device("cpu")
    cpu.set_memory_limit(cpu.memory_in_use if device.is_gpu else None)
    try:
        A = take(a)
    finally:
        cpu.set_memory_limit(None)
    assert (A.device, A.index_dtype) == (device, np.int32)
    return A


@pytest.mark.parametrize("layout", ["coo", "csr", "csc", "bsr", "bsc"])
def test_sparse_tensors(torch, layout):
    a = sparse_elements((6, 4))
    blocks = {"blocksize": (3, 2)} if layout[0] == "b" else {}
    tensor = torch.array(a).to_sparse(layout=getattr(torch.module, "sparse_" + layout), **blocks)
    A = taken_without_the_host(sparsa.from_torch, tensor, torch.device)
    assert_same(A, a)
    assert_same(A.T @ tensor, a.T @ a)
    assert_same(torch.numpy(A.to_torch().to_dense()), a)


def test_uncoalesced_tensors(torch):
    places, values = torch.array([[1, 0, 1], [0, 1, 0]]), torch.array([1, 2, 3])
    tensor = torch.module.sparse_coo_tensor(places, values)
    assert_same(sparsa.from_torch(tensor), [[0.0, 2], [4, 0]])
    assert not tensor.is_coalesced()


@pytest.mark.parametrize("format", ["csr", "csc", "coo"])
def test_cupy_matrices(cupy, format):
    import cupyx.scipy.sparse

    a = sp.csr_matrix(([1.0, 2, 3, 4], [2, 0, 2, 1], [0, 3, 4]))
    a = {"csr": a, "csc": a.T, "coo": a.tocoo()}[format]
    arrays = (a.data, (a.row, a.col)) if format == "coo" else (a.data, a.indices, a.indptr)
    on_gpu = [tuple(map(cupy.array, x)) if type(x) is tuple else cupy.array(x) for x in arrays]
    theirs = getattr(cupyx.scipy.sparse, format + "_matrix")(tuple(on_gpu), a.shape)
    A = taken_without_the_host(sparsa.from_cupy, theirs, cupy.device)
    assert_same(cupy.numpy(theirs.data), [1.0, 2, 3, 4])
    assert_same(A, a.toarray())
    assert_same(cupy.numpy(A.to_cupy().toarray()), a.toarray())
    assert_same(cupy.numpy(A.to("cpu").to_cupy().toarray()), a.toarray())
