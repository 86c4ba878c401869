"""The differentiable product, against finite differences and PyTorch's dense product."""

import importlib

import libraries
import numpy as np
import pytest
from inputs import assert_same, elements, pair, sparse_elements

import sparsa

torch = pytest.importorskip("torch")
matmul = importlib.import_module("sparsa.torch").matmul

pytestmark = pytest.mark.filterwarnings("ignore:Sparse .* (beta|invariant)|Sparse invariant")
library = libraries.fixture("torch")

ROW, COL = np.array([3, 0, 3, 1, 0, 3]), np.array([1, 2, 1, 0, 0, 2])  # (3, 1) is there twice.


def leaf(library, x):
    return library.array(x).requires_grad_()


def check_gradients(function, *inputs):
    assert torch.autograd.gradcheck(function, inputs)
    assert torch.autograd.gradgradcheck(function, inputs)


@pytest.mark.parametrize("dtype", ["float64", "complex128"])
@pytest.mark.parametrize("width", [(), (2,)])
@pytest.mark.parametrize("format", ["csr", "csc", "coo"])
def test_gradients_of_values_and_operand(library, format, width, dtype):
    A = getattr(sparsa.from_coo(np.ones(6), ROW, COL, (4, 3), library.device), "to" + format)()
    values, x = elements((A.nnz,), dtype), elements((3, *width), dtype)
    weighted = A.astype(dtype)
    weighted.data = values
    inputs = leaf(library, x), leaf(library, values)
    assert_same(library.numpy(matmul(A, *inputs)), weighted.to_scipy() @ x)
    check_gradients(lambda x, values: matmul(A, x, values), *inputs)


def test_a_constant_matrix_of_any_kind(library):
    A, a = pair((4, 6), library.device, "complex128")
    x = elements((6, 2))
    for B in (A, A.tobsr((2, 3)), sparsa.prepare(A), A.H.tocsr().H):
        assert_same(library.numpy(B @ leaf(library, x)), a @ x)
        check_gradients(lambda x, B=B: B @ x, leaf(library, x))
    check_gradients(lambda w: w @ A, leaf(library, elements((2, 4))))


@pytest.mark.parametrize("layout", ["sparse_csr", "sparse_csc", "sparse_coo"])
def test_a_sparse_tensor_gets_its_gradient(library, layout):
    a, x = sparse_elements((6, 5)), elements((5, 3))
    tensor = library.array(a).to_sparse(layout=getattr(torch, layout)).requires_grad_()
    y = matmul(tensor, library.array(x))
    (gradient,) = torch.autograd.grad(y, tensor, library.array(elements((6, 3))))
    assert_same(library.numpy(y), a @ x)
    assert_same(library.numpy(gradient.to_dense()), elements((6, 3)) @ x.T * (a != 0))


def test_a_tensor_with_unsorted_rows(library):
    indices = library.array([0, 2]), library.array([1, 0])
    a = torch.sparse_csr_tensor(*indices, library.array([2.0, 3.0]), (1, 2), check_invariants=False)
    assert matmul(a, library.array([1.0, 10.0])).item() == 23


def test_mixed_types_and_places(library, device):
    A = sparsa.from_coo(np.ones(6), ROW, COL, (4, 3), device)
    x = leaf(library, elements((3, 40), "float16"))
    values = torch.tensor(elements((6,), "float32"), requires_grad=True)
    y = matmul(A, x, values)
    y.sum().backward()
    assert (y.dtype, y.device) == (torch.float32, x.device)
    assert_same(values.grad, library.numpy(x).astype("float32").sum(1)[COL])
    column_sums = np.bincount(COL, values.detach()).astype("float16")
    assert_same(library.numpy(x.grad), np.tile(column_sums[:, None], 40))


def test_a_matrix_that_has_taken_another_pattern(library):
    A, a = pair((6, 6), library.device)
    x = library.array(elements((6,)))
    for expected in (a, a @ a):
        values = library.array(np.array(A.data))
        assert_same(library.numpy(matmul(A, x, values)), expected @ elements((6,)))
        sparsa.matmul(A, A, out=A)


def test_an_operand_overwritten_before_the_backward_pass():
    A, x = sparsa.eye(3, device="cpu"), torch.ones(3, dtype=float)
    y = matmul(A, x, torch.ones(3, requires_grad=True))
    sparsa.matmul(2 * A, x, out=x)
    with pytest.raises(RuntimeError, match="modified by an inplace"):
        y.sum().backward()


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda A, x: matmul(A, x.detach().numpy()), TypeError, "have to be tensors"),
        (lambda A, x: matmul(A.to_scipy(), x), TypeError, "not csr_array"),
        (lambda A, x: matmul(A, x[:3]), ValueError, "cannot multiply"),
        (lambda A, x: matmul(A, x, x[:3]), ValueError, "expected 4 values"),
        (lambda A, x: matmul(A.tobsr((1, 1)), x, x), ValueError, "not bsr"),
        (lambda A, x: sparsa.cg(A, x), TypeError, "lose the tensor's gradient"),
    ],
)
def test_refusals(call, error, message):
    with pytest.raises(error, match=message):
        call(sparsa.eye(4, device="cpu"), torch.ones(4, requires_grad=True))
