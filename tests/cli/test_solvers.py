"""solve and eigs."""

import json
import re

import numpy as np
import pytest
import scipy.sparse as sp
import scipy.sparse.linalg as spla
from matrices import file_of, load, random_dense, random_sparse, real_matrices, save


def path_laplacian(size):
    return sp.diags_array([-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(size, size), format="csr")


def dominant(size, dtype=float, hermitian=False):
    a = random_sparse(size, size, dtype)
    a = a + a.conj().T if hermitian else a
    return sp.csr_array(a + sp.diags_array(1 + 2 * abs(a).sum(axis=1)))


def residual(a, b, x):
    return np.linalg.norm(b - a @ x) / np.linalg.norm(b)


def unconverged(sparsa, *arguments):
    done = sparsa.run(*arguments, "--json")
    report = json.loads(done.stdout)
    assert (done.returncode, report["converged"]) == (3, False)
    assert done.stderr.startswith("sparsa: not converged: ")
    return report


@pytest.mark.parametrize("method", ["cg", "gmres", "bicgstab", "lsqr"])
@pytest.mark.parametrize(("name", "dtype"), [("f32", "f4"), ("c128", "c16")])
def test_each_method(sparsa, device, method, name, dtype):
    a, b = dominant(20, dtype, hermitian=method == "cg"), random_dense(20, dtype)
    flags = ["--method", method, "--type", name, "--device", device, "-o", "x.npy"]
    report = sparsa.json("solve", save("a.mtx", a), save("b.npy", b), *flags)
    x, rtol = load("x.npy"), {"f32": 1e-5, "c128": 1e-8}[name]
    assert (report["converged"], report["method"], x.dtype) == (True, method, dtype)
    assert report["device"].startswith(device)
    assert report["residual"] <= rtol
    assert report["residual"] == pytest.approx(residual(a, b, x), abs=rtol / 20)
    np.testing.assert_allclose(x, np.linalg.solve(a.toarray(), b), atol=10 * rtol * abs(x).max())


@pytest.mark.parametrize(
    ("rows", "method", "preconditioner"),
    [
        ([[4, 1], [1, 3]], "cg", "jacobi"),
        ([[-4, 1j], [-1j, -3]], "cg", "jacobi"),
        ([[4, 1j], [1j, 3]], "gmres", "jacobi"),
        ([[1e20, 1], [2, 3]], "gmres", "jacobi"),
        ([[0, 1], [1, 3]], "gmres", "none"),
        ([[1, 3, 0], [3, 2, 1], [0, 1, 1]], "gmres", "jacobi"),  # cg finds it indefinite.
        ([[1, 0], [1, 1], [1, 4]], "lsqr", "none"),
        ([[1, 2, 2]], "lsqr", "none"),
    ],
)
def test_the_method_follows_the_matrix(sparsa, rows, method, preconditioner):
    a = 1.0 * np.array(rows)
    report = sparsa.json("solve", save("a.mtx", sp.csr_array(a)), "-o", "x.npy")
    assert (report["method"], report["preconditioner"]) == (method, preconditioner)
    ones = np.ones(len(a))
    expected = np.linalg.pinv(a) @ ones if method == "lsqr" else np.linalg.solve(a, ones)
    np.testing.assert_allclose(load("x.npy"), expected, atol=1e-7)


def test_a_method_that_is_stuck_gives_way(sparsa):
    """The eigenvalues are on a circle around zero, where GMRES gains nothing before a restart."""
    shift = sp.csr_array(np.roll(np.eye(100), 1, axis=1))
    text = sparsa("solve", save("a.mtx", shift), save("b.npy", np.eye(100)[0]), "-o", "x.npy")
    assert "lsqr; also tried gmres (stagnated)" in text
    np.testing.assert_allclose(load("x.npy"), np.eye(100)[1], atol=1e-12)


def test_the_flags_reach_the_solver(sparsa):
    solve = ["solve", save("a.mtx", path_laplacian(60))]

    def iterations(*flags):
        return sparsa.json(*solve, *flags)["iterations"]

    assert iterations() == iterations("--repeat", 2) == 30
    assert iterations("--rtol", 0.9) < 30
    assert iterations("--preconditioner", "block-jacobi", "--block-size", 60) == 1
    assert iterations("--method", "gmres", "--restart", 20) > iterations("--method", "gmres") == 30
    report = unconverged(sparsa, *solve, "--max-iterations", 7, "-o", "x.npy")
    assert (report["status"], report["iterations"]) == ("iteration_limit", 7)
    assert report["residual"] == pytest.approx(
        residual(path_laplacian(60), np.ones(60), load("x.npy"))
    )


def test_trouble_exits_with_3(sparsa):
    singular = save("a.mtx", sp.csr_array([[1.0, 1.0], [0.0, 0.0]]))
    assert unconverged(sparsa, "solve", singular)["residual"] == pytest.approx(0.5**0.5)
    poisoned = save("a.npz", sp.diags_array([1.0, np.nan], format="csr"))
    assert unconverged(sparsa, "solve", poisoned)["status"] == "not_finite"
    long = save("a.npz", path_laplacian(500))
    assert unconverged(sparsa, "eigs", long, "--max-iterations", 10)["iterations"] == 10


def test_what_does_not_fit_is_refused(sparsa):
    square, wide = save("a.mtx", dominant(3)), save("w.mtx", random_sparse(3, 4))
    assert "b.npy is 4 x 1" in sparsa.refusal("solve", square, save("b.npy", np.ones(4)))
    assert "needs a square matrix" in sparsa.refusal("solve", wide, "--method", "cg")
    assert "no/x.npy: cannot write" in sparsa.refusal("solve", "absent", "-o", "no/x.npy")
    assert "not square" in sparsa.refusal("eigs", wide)
    assert "not Hermitian" in sparsa.refusal("eigs", save("u.mtx", sp.csr_array([[1, 2], [0, 1]])))
    assert "NaN" in sparsa.refusal("eigs", save("n.npz", sp.csr_array([[np.nan]])))
    assert "does not have 3" in sparsa.refusal("eigs", save("s.mtx", sp.eye(2)), "-k", 3)


@pytest.mark.parametrize("command", ["solve", "eigs"])
def test_a_terminal_sees_the_residual(sparsa, command):
    name = save("a.npz", path_laplacian(200_000))
    shown = sparsa.on_terminal(command, name, "--device", "cpu", until=b"residual ")
    assert re.search(rb"%, iteration \d+, residual \d", shown)


def check_pairs(sparsa, name, a, expected, *flags):
    report = sparsa.json("eigs", name, "-k", len(expected), "-o", "v.npy", *flags)
    v, scale = load("v.npy"), spla.norm(a, 1)
    np.testing.assert_allclose(report["values"], expected, rtol=0, atol=1e-10 * scale)
    residuals = np.linalg.norm(a @ v - v * report["values"], axis=0)
    np.testing.assert_allclose(report["residuals"], residuals, rtol=0, atol=1e-14 * scale)
    assert residuals.max() <= 1e-10 * scale
    np.testing.assert_allclose(v.conj().T @ v, np.eye(len(expected)), atol=1e-10)


@pytest.mark.parametrize("dtype", [float, complex])
def test_eigs_goes_by_algebraic_value(sparsa, device, dtype):
    a = random_sparse(24, 24, dtype)
    a = -(a + a.conj().T)
    values, name = np.linalg.eigvalsh(a.toarray()), save("a.mtx", a)
    check_pairs(sparsa, name, a, values[::-1][:3], "--device", device)
    check_pairs(sparsa, name, a, values[:2], "--device", device, "--which", "smallest")


def test_eigs_asks_no_more_of_a_small_matrix_than_it_has(sparsa):
    name = save("a.mtx", sp.csr_array([[2.0, 1.0], [1.0, 2.0]]))
    assert sparsa.json("eigs", name)["values"] == pytest.approx([3, 1])
    assert re.search(r"eigenvalue 2 +1 +residual", sparsa("eigs", name))


@real_matrices("shallow_water1", "bcsstk16", "poisson3Da", "wang4", "conf6_0-4x4-30")
def test_solve_on_real_matrices(sparsa, device, row):
    a = load(file_of(row))
    expected = random_dense(a.shape[1], a.dtype)
    b = a @ expected
    flags = ["--rtol", 1e-11, "--device", device, "-o", "x.npy"]
    report = sparsa.json("solve", file_of(row), save("b.npy", b), *flags)
    assert report["residual"] == pytest.approx(residual(a, b, load("x.npy")), rel=0.01)
    assert report["residual"] <= 1e-11
    assert np.linalg.norm(load("x.npy") - expected) <= 1e-5 * np.linalg.norm(expected)


@real_matrices("lp_maros_r7")
def test_least_squares_on_real_matrices(sparsa, device, row):
    a = load(file_of(row))
    flags = ["--rtol", 1e-12, "--device", device, "-o", "x.npy"]
    for matrix in (a, a.T.tocsr()):
        sparsa("solve", save("a.npz", matrix), *flags)
        b = np.ones(matrix.shape[0])
        expected = spla.lsqr(matrix, b, atol=1e-14, btol=1e-14, conlim=0)[0]
        assert np.linalg.norm(load("x.npy") - expected) <= 1e-6 * np.linalg.norm(expected)


@real_matrices("bcsstk16", "email-Enron", "pubmed")
def test_eigs_on_real_matrices(sparsa, device, row):
    a = load(file_of(row))
    expected = np.sort(spla.eigsh(a, 4, which="LA")[0])[::-1]
    check_pairs(sparsa, file_of(row), a, expected, "--device", device)
