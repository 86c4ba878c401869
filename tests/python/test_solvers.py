"""The solvers, against SciPy's direct ones."""

import os
import signal
import threading

import numpy as np
import pytest
import scipy.sparse as sp
import scipy.sparse.linalg as sla
from inputs import assert_same, elements, laplacian

import sparsa

METHODS = [sparsa.cg, sparsa.gmres, sparsa.bicgstab, sparsa.lsqr]
a = laplacian(4) + sp.diags_array(np.arange(16.0))
b = elements((16,))


def assert_solves(x, matrix=a, rhs=b):
    np.testing.assert_allclose(x, sla.spsolve(matrix, rhs), atol=1e-6)


@pytest.mark.parametrize("method", METHODS, ids=repr)
def test_every_kind_of_operator(device, method):
    A = sparsa.from_scipy(a, device)
    for operator in (A, sparsa.prepare(A), a, sla.aslinearoperator(a)):
        x, info = method(operator, b)
        assert (type(x), info) == (np.ndarray, 0)
        assert_solves(x)
    found = method(A, sparsa.asarray(1j * b, device), M=sparsa.block_jacobi(A, 4))
    assert (found.converged, found.x.device, found.x.dtype) == (True, device, np.complex128)
    assert_solves(found.x, rhs=1j * b)
    true_residual = np.linalg.norm(1j * b - a @ np.asarray(found.x)) / np.linalg.norm(b)
    assert found.residual == pytest.approx(true_residual, abs=1e-14)


def test_functions_get_vectors_like_b_and_may_keep_them(device):
    A, kept = sparsa.from_scipy(a, device), []
    found = sparsa.bicgstab(A, b, M=lambda r: kept.append(r) or sla.spsolve(a, r))
    assert found.iterations == 1
    assert type(kept[0]) is np.ndarray
    np.testing.assert_allclose(kept[0] / np.linalg.norm(kept[0]), b / np.linalg.norm(b))
    assert_solves(sparsa.cg(lambda x: A @ x, sparsa.asarray(b, device), M=sparsa.jacobi(A)).x)


def test_start_and_output(device):
    A, start, out = sparsa.from_scipy(a, device), sla.spsolve(a, b), b.copy()
    assert sparsa.gmres(A, b, start).iterations == 0
    assert sparsa.cg(A, out, np.ones(16, int), out=out).x is out
    assert_solves(out)


def test_unsorted_input(device):
    unsorted = sp.csc_array(([1.0, 4, 3, 1], [1, 0, 1, 0], [0, 2, 4]))
    np.testing.assert_allclose(sparsa.cg(sparsa.from_scipy(unsorted, device), [6, 7]).x, [1, 2])
    assert (list(unsorted.indices), unsorted.has_sorted_indices) == ([1, 0, 1, 0], False)
    assert list(unsorted.data) == [1, 4, 3, 1]


def test_least_squares(device):
    tall = sp.vstack([a, sp.eye_array(16)])
    x = sparsa.lsqr(sparsa.from_scipy(tall, device), np.ones(32), rtol=1e-12).x
    np.testing.assert_allclose(x, np.linalg.lstsq(tall.toarray(), np.ones(32))[0])


def test_runs_that_end_early(device):
    A, seen = sparsa.from_scipy(a, device), []
    assert tuple(sparsa.cg(A, b, maxiter=2))[1] == 2
    assert tuple(sparsa.cg(A, b * np.nan))[1] == -1
    assert sparsa.cg(A, b, callback=lambda now: now.iterations < 3).status == "stopped"
    found = sparsa.cg(A, b, callback=seen.append)
    assert found.converged
    assert [now.iterations for now in seen][:3] == [1, 2, 3]
    for failing in ({"callback": lambda _: 1 / 0}, {"M": lambda _: 1 / 0}):
        with pytest.raises(ZeroDivisionError):
            sparsa.cg(A, b, **failing)


@pytest.mark.parametrize(("which", "part"), [("largest", slice(-3, None)), ("SA", slice(3))])
def test_eigsh(device, which, part):
    skew = 1j * sp.triu(a, 1)
    hermitian = a + skew + skew.T.conj()
    for operator in (sparsa.from_scipy(hermitian, device), sla.aslinearoperator(hermitian)):
        w, v = sparsa.eigsh(operator, 3, which=which)
        np.testing.assert_allclose(w, np.linalg.eigvalsh(hermitian.toarray())[part])
        np.testing.assert_allclose(hermitian @ v, v * w, atol=1e-7)


def test_unpacking_unconverged_eigenpairs_warns():
    found = sparsa.eigsh(sparsa.from_scipy(laplacian(40), "cpu"), 2, maxiter=40)
    with pytest.warns(RuntimeWarning, match="iteration_limit"):
        _, _ = found


@pytest.mark.parametrize(
    "run",
    [
        lambda A, n: sparsa.cg(A, np.ones(n), maxiter=10**6),
        lambda A, n: sparsa.eigsh(A, 1, which="smallest", maxiter=10**6),
    ],
)
def test_ctrl_c(device, run):
    """Each would go on for hundreds of thousands of iterations."""
    if "emulated" in device.model:
        pytest.skip("too large for the emulator")
    n = 10**6
    line = sp.diags_array([-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(n, n))
    A = sparsa.from_scipy(line, device)
    before = device.memory_in_use
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    press = threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT))
    try:
        press.start()
        with pytest.raises(KeyboardInterrupt):
            run(A, n)
    finally:
        press.cancel()
        signal.signal(signal.SIGINT, handler)
    assert device.memory_in_use <= before + 2**20
    assert (A @ np.ones(n)).sum() == 2


def test_vector_steps(device):
    x, y = elements((9,), "complex64"), elements((9,), "complex128")[::-1].copy()
    assert_same(sparsa.vdot(sparsa.asarray(x, device), y), np.vdot(x, y))
    assert_same(sparsa.axpy(2j, x, sparsa.asarray(y.copy(), device)), y + 2j * x)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: sparsa.cg(a[:3], b[:3]), ValueError, "square"),
        (lambda: sparsa.cg(a, b[:3]), ValueError, "3"),
        (lambda: sparsa.cg(a, b, b[:3]), ValueError, r"\(3,\)"),
        (lambda: sparsa.cg(a, b, rtol=-1), ValueError, "rtol"),
        (lambda: sparsa.cg(a.toarray(), b), TypeError, "or a function, not ndarray"),
        (lambda: sparsa.cg(lambda x: x[1:], b), ValueError, "operator gave shape"),
        (lambda: sparsa.cg(lambda x: 1j * x, b), TypeError, "real numbers"),
        (lambda: sparsa.lsqr(lambda x: x, b), ValueError, "adjoint"),
        (lambda: sparsa.eigsh(a, which="LM"), ValueError, "'largest' or 'smallest'"),
        (lambda: sparsa.jacobi(sp.csr_array((2, 2))), ValueError, "row"),
    ],
)
def test_refusals(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_habits_from_scipy(device):
    a = laplacian(4)
    A = sparsa.from_scipy(a, device)
    np.testing.assert_allclose(a @ sparsa.cg(A, np.ones((16, 1)))[0], np.ones(16), atol=1e-6)
    np.testing.assert_allclose(sparsa.eigsh(A, 1)[0], np.linalg.eigvalsh(a.toarray())[-1:])
